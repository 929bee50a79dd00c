// The entry of the Cloudflare Worker. scripts/build-edge.js puts Go's wasm_exec.js before it.

import { createApp } from "./app.ts";
import module from "./worker.wasm";

export default createApp(module);
