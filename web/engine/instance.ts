// The JavaScript side of wasm/engine/main.go.
import "go:wasm_exec";
import type { Collected } from "./helpers.ts";
import { reserve } from "./memory.ts";
import type { Progress } from "./protocol.ts";

/** Bytes of a file that the engine waits for. */
export interface Range {
  offset: number;
  size: number;
  /** Where they go. Ask again after each wait, since the engine's memory may have moved. */
  target(): Uint8Array;
}

export interface Reader<Content> {
  /** Fails with an error whose message is for the user. */
  read(content: Content, range: Range): void | Promise<void>;
  /** No more will be read until the next request. */
  rest?(): void;
}

export interface Host extends Reader<number> {
  progress(progress: Progress): void;
  offer(ticket: number, request: string): void;
  collect(ticket: number, wait: boolean): Promise<Collected>;
}

interface Exports {
  mem: WebAssembly.Memory;
  handle(size: number): number;
  proceed(size: number): number;
  tuneCollector(): void;
}

/** An answer in pieces, since an export may be larger than any one buffer, or the engine's refusal. */
export type Outcome = { chunks: Uint8Array<ArrayBuffer>[] } | { refusal: string };

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** Either method fails when the engine dies, and then neither may be called again. */
export interface Instance {
  answer(request: string): Promise<Outcome>;
  /** Does what can wait until an answer has been passed on. */
  rest(): void;
}

/** Starts the engine in this thread. */
export function instantiate(module: WebAssembly.Module, host: Host): Instance {
  let waiting = new Uint8Array();
  let outcome: Outcome = { chunks: [] };
  /** How much of an answer of known size is still to be filled. */
  let room = 0;
  /** Does what the engine has stopped for, and returns the argument of proceed. */
  let awaited: () => Promise<number>;
  // Pointers above 2 GiB arrive negative, and the buffer changes whenever memory grows.
  const bytes = (pointer: number, size: number) => new Uint8Array(mem.buffer, pointer >>> 0, size >>> 0);
  const text = (pointer: number, size: number) => decoder.decode(bytes(pointer, size));
  const putText = (text: string) => {
    waiting = encoder.encode(text);
    return waiting.length;
  };

  const symdrop = {
    takeText: (pointer: number) => bytes(pointer, waiting.length).set(waiting),
    expect(size: number) {
      outcome = { chunks: [new Uint8Array(size)] };
      room = size;
    },
    reply(pointer: number, size: number) {
      if (!("chunks" in outcome)) return;
      if (room === 0) outcome.chunks.push(bytes(pointer, size).slice());
      else outcome.chunks[0].set(bytes(pointer, size), outcome.chunks[0].length - room);
      room = Math.max(0, room - size);
    },
    fail(pointer: number, size: number) {
      outcome = { refusal: text(pointer, size) };
    },
    read(file: number, offset: number, pointer: number, size: number) {
      awaited = async () => {
        try {
          await host.read(file, { offset, size: size >>> 0, target: () => bytes(pointer, size) });
          return 0;
        } catch (error) {
          return putText((error instanceof Error && error.message) || "the file cannot be read");
        }
      };
    },
    offer: (ticket: number, pointer: number, size: number) => host.offer(ticket, text(pointer, size)),
    collect(ticket: number, wait: number) {
      awaited = async () => {
        const collected = await host.collect(ticket, wait !== 0);
        if (typeof collected === "string") return collected === "pending" ? -1 : 0;
        waiting = collected;
        return waiting.length;
      };
    },
    progress(stage: number, stageSize: number, name: number, nameSize: number, done: number, total: number) {
      host.progress({ stage: text(stage, stageSize) as Progress["stage"], name: text(name, nameSize), done, total });
    },
  };

  const go = throwingRuntime();
  const instance = new WebAssembly.Instance(module, { ...go.importObject, symdrop });
  const { mem, handle, proceed, tuneCollector } = instance.exports as unknown as Exports;
  reserve(mem);
  void go.run(instance);

  return {
    async answer(request) {
      [outcome, room] = [{ chunks: [] }, 0];
      for (let answered = handle(putText(request)); !answered; ) answered = proceed(await awaited());
      return outcome;
    },
    rest: tuneCollector,
  };
}

/** Go prints why it dies and then exits. This runtime turns the two into an exception. */
function throwingRuntime(): Go {
  let printed = "";
  (globalThis as unknown as { fs: { writeSync(fd: number, data: Uint8Array): number } }).fs.writeSync = (_, data) => {
    printed += decoder.decode(data);
    return data.length;
  };
  const go = new Go();
  go.exit = (code) => {
    throw new Error(/^(?:fatal error|panic): (.*)/m.exec(printed)?.[1] ?? `exit status ${code}`);
  };
  return go;
}
