import { browserPort } from "../engine/browser-port.ts";
import { createAPI } from "./api.ts";

export const { symbolicate, lookup } = createAPI<Blob>({
  async compile() {
    const response = await fetch(new URL("./engine.wasm", import.meta.url));
    if (!response.ok) throw new Error(`symdrop's engine is not at ${response.url}: status ${response.status}.`);
    // Streaming would be refused from a server that does not know wasm's media type.
    return WebAssembly.compile(await response.arrayBuffer());
  },
  spawn: browserPort,
  walk(path) {
    throw new TypeError(`A browser cannot open ${path} by name. Give a File, or fetch it and give {name, data}.`);
  },
  hold: (blob) => blob,
});

export async function pack(): Promise<never> {
  throw new Error("A pack is made where the symbol files are: use this package in Node, or `symdrop pack`.");
}
