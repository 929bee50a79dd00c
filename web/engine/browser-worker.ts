// The engine's worker in a browser. It is bundled as a classic script: module workers do not start from file://.
import { BlobReader } from "./blob-reader.ts";
import { InflatedApart, inflateInto } from "./inflater.ts";
import { type Content, RemoteReader } from "./remote.ts";
import { serve } from "./worker.ts";

const [blobs, remote] = [new BlobReader(), new RemoteReader()];
const handle = serve<Content>((message, transfer = []) => postMessage(message, { transfer }), {
  read: (content, range) => (content instanceof Blob ? blobs.read(content, range) : remote.read(content, range)),
  inflate: (module, content, from, to) =>
    content instanceof Blob ? new InflatedApart({ module, packed: content.slice(from, to) }) : undefined,
  rest() {
    blobs.rest();
    remote.rest();
  },
});
// The same script serves as an inflater, whose one message comes with a port.
addEventListener("message", ({ data, ports: [port] }) => (port ? inflateInto(port, data) : handle(data)));
