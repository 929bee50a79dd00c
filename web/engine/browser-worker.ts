// The engine's worker in a browser. It is bundled as a classic script: module workers do not start from file://.
import { BlobReader } from "./blob-reader.ts";
import { type Content, RemoteReader } from "./remote.ts";
import { serve } from "./worker.ts";

const [blobs, remote] = [new BlobReader(), new RemoteReader()];
const handle = serve<Content>((message, transfer = []) => postMessage(message, { transfer }), {
  read: (content, range) => (content instanceof Blob ? blobs.read(content, range) : remote.read(content, range)),
  rest() {
    blobs.rest();
    remote.rest();
  },
});
addEventListener("message", (event) => handle(event.data));
