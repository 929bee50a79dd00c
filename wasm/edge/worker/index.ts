// The entry of the Cloudflare Worker.

import { createApp } from "./app.ts";
import module from "./worker.wasm";

export default createApp(module);
