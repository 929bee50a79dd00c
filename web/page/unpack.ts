// The page's data is gzipped, and then written in base64.
import { fromBase64 } from "../viewer/model/base64.ts";

/** `produce` passes on the text in pieces of whole base64 groups, and then an empty one. */
export function unpack(produce: (take: (piece: string) => void) => void, type = "text/plain"): Response {
  const packed = new ReadableStream<BufferSource>({
    start: (stream) => produce((piece) => (piece ? stream.enqueue(fromBase64(piece)) : stream.close())),
  });
  return new Response(packed.pipeThrough(new DecompressionStream("gzip")), { headers: { "Content-Type": type } });
}
