// The data that scripts/build-page.js puts in the page: blocks of base64, gzipped.
import type { Walk } from "./dropped.ts";

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  // Where a browser has it, this is twenty times faster than the loop.
  const native = (Uint8Array as { fromBase64?(text: string): Uint8Array<ArrayBuffer> }).fromBase64;
  if (native) return native(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** The blocks follow the script, so that the page is drawn and takes files while they are still being parsed. */
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

/** In pieces of this many characters, the start of the engine is compiled while the rest is inflated. */
const pieceSize = 128 << 10;

function unpack(block: Element | null, type = "text/plain"): Response {
  const text = block?.textContent ?? "";
  let at = 0;
  const packed = new ReadableStream<BufferSource>({
    pull(stream) {
      if (at < text.length) stream.enqueue(fromBase64(text.slice(at, at + pieceSize)));
      else stream.close();
      at += pieceSize;
    },
  });
  return new Response(packed.pipeThrough(new DecompressionStream("gzip")), { headers: { "Content-Type": type } });
}

export async function compileEngine(): Promise<WebAssembly.Module> {
  await parsed;
  const block = document.getElementById("engine");
  block?.remove();
  return WebAssembly.compileStreaming(unpack(block, "application/wasm"));
}

export async function reportTemplate(): Promise<string> {
  await parsed;
  return unpack(document.getElementById("report-template")).text();
}

export async function example(): Promise<Walk> {
  await parsed;
  const blocks = [...document.querySelectorAll<HTMLElement>("[data-example]")];
  const files = blocks.map(async (block) => {
    const path = block.dataset.example as string;
    return { path, file: new File([await unpack(block).arrayBuffer()], path, { lastModified: 0 }), isExample: true };
  });
  return { files: await Promise.all(files), unreadable: [] };
}
