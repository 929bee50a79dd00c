// A request's body. It is received before Go starts on it, so that a slow client holds no place in Go,
// and it is kept, so that the request can start again if Go dies.

import type { Deadline } from "./deadline.ts";

export type Bytes = Uint8Array<ArrayBuffer>;

export const maxBodyBytes = 16 << 20;

export class Body {
  /** The Content-Length, or else Infinity. */
  readonly statedBytes: number;
  readonly #reader?: ReadableStreamDefaultReader<Uint8Array>;
  readonly #deadline: Deadline;
  #buffer: Bytes = new Uint8Array();
  #size = 0;

  constructor(request: Request, deadline: Deadline) {
    this.statedBytes = request.body ? Number(request.headers.get("Content-Length") ?? Infinity) : 0;
    this.#reader = request.body?.getReader();
    this.#deadline = deadline;
  }

  get received(): Bytes {
    return this.#buffer.subarray(0, this.#size);
  }

  /** Receives until the body ends or has passed limit, and reports whether it has ended. */
  async receive(limit: number): Promise<boolean> {
    while (this.#size <= limit) {
      const piece = this.#reader && (await this.#deadline.limit(this.#reader.read())).value;
      if (!piece) {
        if (this.#size < this.statedBytes && this.statedBytes < Infinity) throw new Error("the body was cut short");
        return true;
      }
      const size = this.#size + piece.length;
      if (size > this.#buffer.length) {
        const wanted = this.statedBytes < Infinity ? this.statedBytes : 2 * size;
        const grown = new Uint8Array(Math.max(size, Math.min(wanted, limit)));
        grown.set(this.received);
        this.#buffer = grown;
      }
      this.#buffer.set(piece, this.#size);
      this.#size = size;
    }
    return false;
  }
}
