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

function unpack(block: Element | null, type = "text/plain"): Response {
  const packed = new Response(fromBase64(block?.textContent ?? "")).body as ReadableStream<BufferSource>;
  return new Response(packed.pipeThrough(new DecompressionStream("gzip")), { headers: { "Content-Type": type } });
}

export async function compileEngine(): Promise<WebAssembly.Module> {
  const block = document.getElementById("engine");
  block?.remove();
  return WebAssembly.compileStreaming(unpack(block, "application/wasm"));
}

export function reportTemplate(): Promise<string> {
  return unpack(document.getElementById("report-template")).text();
}

export async function example(): Promise<Walk> {
  const blocks = [...document.querySelectorAll<HTMLElement>("[data-example]")];
  const files = blocks.map(async (block) => {
    const path = block.dataset.example as string;
    return { path, file: new File([await unpack(block).arrayBuffer()], path, { lastModified: 0 }) };
  });
  return { files: await Promise.all(files), unreadable: [] };
}
