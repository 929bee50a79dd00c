// A second engine, in a worker of its own, inflates one large zlib stream while the first decodes what has come.
// A few buffers go back and forth between the two, which bounds how far ahead the inflater gets.
// The browser's DecompressionStream is slower, and leaves all that it inflates lying as garbage.
import { BlobReader } from "./blob-reader.ts";
import { type Host, type Inflated, instantiate, type Range } from "./instance.ts";
import type { Inflate } from "./protocol.ts";

/** Together they hold about the largest unit of a C++ program. */
const [bufferSize, bufferCount] = [512 << 10, 20];

/** browser-port.ts puts the text of this worker's script here. */
declare const ownScript: string;
let scriptURL: string | undefined;

interface Order {
  module: WebAssembly.Module;
  packed: Blob;
}

type Piece = Uint8Array<ArrayBuffer>;

/** Returns the function that waits for a port's next message. An empty piece follows the failure of `worker`. */
function inbox(port: MessagePort, worker?: Worker): () => Promise<Piece> {
  const messages = new ReadableStream<Piece>({
    start(queue) {
      port.onmessage = ({ data }) => queue.enqueue(data);
      worker?.addEventListener("error", (event) => {
        event.preventDefault(); // The page would take it for the engine's death.
        queue.enqueue(new Uint8Array());
      });
    },
  }).getReader();
  return async () => (await messages.read()).value as Piece;
}

/** The engine's side. Reads must ascend. */
export class InflatedApart implements Inflated {
  readonly #order: Order;
  #running: { worker: Worker; port: MessagePort; next(): Promise<Piece> } | undefined;
  #piece = new Uint8Array();
  #pieceStart = 0;

  constructor(order: Order) {
    this.#order = order;
  }

  async read({ offset, size, target }: Range): Promise<void> {
    for (let at = offset; at < offset + size; ) {
      while (at >= this.#pieceStart + this.#piece.length) await this.#nextPiece();
      const part = this.#piece.subarray(at - this.#pieceStart, offset + size - this.#pieceStart);
      target().set(part, at - offset);
      at += part.length;
    }
  }

  async #nextPiece(): Promise<void> {
    if (!this.#running) {
      scriptURL ??= URL.createObjectURL(new Blob([ownScript], { type: "text/javascript" }));
      const [worker, { port1: port, port2 }] = [new Worker(scriptURL), new MessageChannel()];
      worker.postMessage(this.#order, [port2]);
      this.#running = { worker, port, next: inbox(port, worker) };
    } else {
      this.#pieceStart += this.#piece.length;
      this.#running.port.postMessage(this.#piece, [this.#piece.buffer]);
    }
    this.#piece = await this.#running.next();
    if (this.#piece.length === 0) throw new Error("the stream was not inflated this far");
  }

  /** A later read starts the stream again. */
  close(): void {
    this.#running?.worker.terminate();
    this.#running?.port.close();
    [this.#running, this.#piece, this.#pieceStart] = [undefined, new Uint8Array(), 0];
  }
}

/** The inflater's side. An empty piece is its last word, after the stream's end and after damage alike. */
export async function inflateInto(port: MessagePort, { module, packed }: Order): Promise<void> {
  const [reader, returned] = [new BlobReader(), inbox(port)];
  const spare: ArrayBuffer[] = [];
  let [piece, filled, sent] = [new Uint8Array(bufferSize), 0, 0];
  const send = () => {
    port.postMessage(piece.subarray(0, filled), [piece.buffer]);
    [piece, filled, sent] = [new Uint8Array(spare.pop() ?? new ArrayBuffer(bufferSize)), 0, sent + 1];
  };
  const host: Host = {
    // The engine stops only to read, so that is where it waits for its buffers to come back.
    async read(_, range) {
      for (; sent >= bufferCount; sent--) spare.push((await returned()).buffer);
      await reader.read(packed, range);
    },
    take(bytes) {
      for (let at = 0; at < bytes.length; ) {
        const part = bytes.subarray(at, at + bufferSize - filled);
        piece.set(part, filled);
        [at, filled] = [at + part.length, filled + part.length];
        if (filled === bufferSize) send();
      }
    },
  };
  try {
    const request: Inflate = { op: "inflate", files: [{ id: 1, name: "", size: packed.size, inFolder: false }] };
    await instantiate(module, host).answer(JSON.stringify(request));
    send();
  } finally {
    port.postMessage(new Uint8Array());
  }
}
