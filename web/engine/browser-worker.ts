// The engine's worker in a browser. It is bundled as a classic script: module workers do not start from file://.
import { serve } from "./worker.ts";

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

/** Each piece of a read exists twice for a moment, so a large read is made in pieces. */
const maxPiece = 8 << 20;

const reader = new FileReaderSync();

function readPiece(blob: Blob, start: number, size: number): Uint8Array<ArrayBuffer> {
  try {
    const piece = new Uint8Array(reader.readAsArrayBuffer(blob.slice(start, start + size)));
    if (piece.length === size) return piece;
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
  throw new Error("the file has changed, moved or become unreadable since it was added: add it again");
}

function read(blob: Blob, offset: number, target: Uint8Array): void {
  for (let done = 0; done < target.length; done += maxPiece) {
    // Each piece is left as garbage. That is what makes the browser collect, and so free its own copy too.
    target.set(readPiece(blob, offset + done, Math.min(maxPiece, target.length - done)), done);
  }
}

const handle = serve<Blob>((message, transfer = []) => postMessage(message, { transfer }), read);
addEventListener("message", (event) => handle(event.data));
