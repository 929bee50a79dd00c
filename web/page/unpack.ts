// The page's data is gzipped, and then written in base64.

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  // Where a browser has it, this is twenty times faster than the loop.
  const native = (Uint8Array as { fromBase64?(text: string): Uint8Array<ArrayBuffer> }).fromBase64;
  if (native) return native(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** `produce` passes on the text in pieces of whole base64 groups, and then an empty one. */
export function unpack(produce: (take: (piece: string) => void) => void, type = "text/plain"): Response {
  const packed = new ReadableStream<BufferSource>({
    start: (stream) => produce((piece) => (piece ? stream.enqueue(fromBase64(piece)) : stream.close())),
  });
  return new Response(packed.pipeThrough(new DecompressionStream("gzip")), { headers: { "Content-Type": type } });
}
