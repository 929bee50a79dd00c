// The worker that inflates and compiles the engine, while the page is still parsing the rest of it.
import { unpack } from "./unpack.ts";

const engine = unpack((take) => addEventListener("message", ({ data }) => take(data)), "application/wasm");
WebAssembly.compileStreaming(engine).then((module) => postMessage(module), reportError);
