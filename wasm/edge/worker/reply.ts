// A request's response. It outlasts Go: when a request starts again, a streamed body goes on where it stopped.

import type { Bytes } from "./body.ts";

/** Adds bytes to a 32-bit FNV-1a hash. */
function hashed(hash: number, bytes: Bytes): number {
  let sum = hash;
  for (let at = 0; at < bytes.length; at++) sum = Math.imul(sum ^ bytes[at], 0x01000193);
  return sum;
}

const nothing = { size: 0, hash: 0x811c9dc5 };

export class Reply {
  /** The response, as soon as its head is known. */
  readonly response: Promise<Response>;
  #respond: (response: Response) => void = () => {};
  #stream?: WritableStreamDefaultWriter<Uint8Array>;
  /** What the client has been sent, and what the current run of the handler has written. */
  #sent = nothing;
  #written = nothing;

  constructor() {
    this.response = new Promise((resolve) => {
      this.#respond = resolve;
    });
  }

  /** Sends a whole response. If another is partly sent, that is broken off, so that no client takes it for whole. */
  send(response: Response): void {
    this.end(false);
    this.#respond(response);
  }

  /** Sends the head of a body that write will supply from its start, unless an earlier run has sent one. */
  begin(head: ResponseInit): void {
    this.#written = nothing;
    if (this.#stream) return;
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    this.#stream = writable.getWriter();
    this.#respond(new Response(readable, head));
  }

  async write(bytes: Bytes): Promise<void> {
    const repeated = bytes.subarray(0, this.#sent.size - this.#written.size);
    this.#note(repeated);
    if (this.#written.size < this.#sent.size) return;
    if (this.#written.hash !== this.#sent.hash) throw new Error("the answer changed while it was being sent");
    const rest = bytes.subarray(repeated.length);
    this.#note(rest);
    this.#sent = this.#written;
    if (rest.length > 0) await this.#stream?.write(rest);
  }

  #note(bytes: Bytes): void {
    this.#written = { size: this.#written.size + bytes.length, hash: hashed(this.#written.hash, bytes) };
  }

  end(complete: boolean): void {
    const whole = complete && this.#written.size === this.#sent.size;
    const closing = whole ? this.#stream?.close() : this.#stream?.abort(new Error("the response is incomplete"));
    closing?.catch(() => {}); // The client has gone.
  }
}
