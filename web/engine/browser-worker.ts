// The engine's worker in a browser. It is bundled as a classic script: module workers do not start from file://.
import { BlobReader } from "./blob-reader.ts";
import { serve } from "./worker.ts";

const handle = serve((message, transfer = []) => postMessage(message, { transfer }), new BlobReader());
addEventListener("message", (event) => handle(event.data));
