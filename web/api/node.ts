import { readFile } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import type { Port } from "../engine/engine.ts";
import type { NodeContent } from "../engine/node-worker.ts";
import { createAPI } from "./api.ts";
import { walk } from "./node-files.ts";

function spawn(): Port<NodeContent> {
  // The options of this process, such as a test runner's or --input-type, are not for the worker.
  const worker = new Worker(new URL("./node-worker.js", import.meta.url), { execArgv: [] });
  let listener: Parameters<Port<NodeContent>["listen"]>[0] = () => {};
  worker.on("message", (message) => listener(message));
  worker.on("error", (error) => listener({ crash: error.message, lastRead: undefined }));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    listen(next) {
      listener = next;
    },
    terminate: () => void worker.terminate(),
    setAwaited: (awaited) => (awaited ? worker.ref() : worker.unref()),
  };
}

export { pack } from "./node-pack.ts";

export const { symbolicate, lookup } = createAPI<NodeContent>({
  compile: async () => WebAssembly.compile(await readFile(new URL("./engine.wasm", import.meta.url))),
  spawn,
  walk,
  hold: async (blob) => new Uint8Array(await blob.arrayBuffer()),
});
