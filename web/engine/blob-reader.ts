// Reads ranges of dropped files. Each request to the browser costs a millisecond or more, and blocks
// until all of it has come. A stream is filled by another process while the engine works, so
// wherever the engine reads onwards it gets one, in any number of places at once.
import type { Range, Reader } from "./instance.ts";

/** A stream reads up to 2 MB ahead, so few are kept open. */
const maxCursors = 8;
/** Passing over this much of a stream is quicker than opening another. */
const maxSkip = 1 << 20;
/** A read of this size is seldom the last. */
const large = 256 << 10;

/** Each piece comes in the buffer of the one before, since a browser lets a hundred MB of garbage lie. */
function open(blob: Blob): ReadableStreamBYOBReader {
  const stream = blob.stream();
  try {
    return stream.getReader({ mode: "byob" });
  } catch {
    // Where files are not byte streams, the plain reader ignores the buffer and brings its own.
    return stream.getReader() as unknown as ReadableStreamBYOBReader;
  }
}

/** A place in a file where a read ended. */
class Cursor {
  readonly blob: Blob;
  position: number;
  #stream: ReadableStreamBYOBReader | undefined;
  #piece = new Uint8Array();
  #used = 0;

  constructor(blob: Blob, position: number) {
    this.blob = blob;
    this.position = position;
  }

  async read({ offset, size, target }: Range, streaming: boolean): Promise<void> {
    const end = offset + size;
    if (!this.#stream) {
      this.position = offset;
      if (streaming) {
        this.#stream = open(this.blob.slice(offset));
        this.#piece = new Uint8Array(large).subarray(0, 0);
        this.#used = 0;
      }
    }
    while (this.position < end) {
      if (this.#used === this.#piece.length) await this.#nextPiece(end);
      const count = Math.min(this.#piece.length - this.#used, (this.position < offset ? offset : end) - this.position);
      if (this.position >= offset) {
        target().set(this.#piece.subarray(this.#used, this.#used + count), this.position - offset);
      }
      this.#used += count;
      this.position += count;
    }
  }

  async #nextPiece(end: number): Promise<void> {
    const piece = this.#stream
      ? (await this.#stream.read(new Uint8Array(this.#piece.buffer))).value
      : new Uint8Array(await this.blob.slice(this.position, end).arrayBuffer());
    if (!piece?.length) throw new RangeError("The file is shorter than it was.");
    [this.#piece, this.#used] = [piece, 0];
  }

  close(): void {
    this.#stream?.cancel().catch(() => {});
  }
}

export class BlobReader implements Reader<Blob> {
  /** The most recently used first. */
  #cursors: Cursor[] = [];

  async read(blob: Blob, range: Range): Promise<void> {
    const gap = ({ position }: Cursor) => range.offset - position;
    const [behind] = this.#cursors
      .filter((cursor) => cursor.blob === blob && gap(cursor) >= 0 && gap(cursor) <= maxSkip)
      .sort((a, b) => gap(a) - gap(b));
    const cursor = behind ?? new Cursor(blob, range.offset);
    this.#cursors = [cursor, ...this.#cursors.filter((other) => other !== cursor)];
    for (const oldest of this.#cursors.splice(maxCursors)) oldest.close();
    try {
      await cursor.read(range, behind !== undefined || range.size >= large);
    } catch {
      this.rest();
      throw new Error("the file has changed, moved or become unreadable since it was added: add it again");
    }
  }

  /** The browser checks that a file is unchanged only as it opens a stream, so none outlives a request. */
  rest(): void {
    for (const cursor of this.#cursors.splice(0)) cursor.close();
  }
}
