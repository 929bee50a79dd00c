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

/** The content of a zlib stream, which another thread inflates. */
export interface Inflated {
  read(range: Range): Promise<void>;
  close(): void;
}

export interface Reader<Content> {
  /** Fails with an error whose message is for the user. */
  read(content: Content, range: Range): void | Promise<void>;
  inflate?(module: WebAssembly.Module, content: Content, from: number, to: number): Inflated | undefined;
  /** No more will be read until the next request. */
  rest?(): void;
}

export interface Host extends Pick<Reader<number>, "read"> {
  progress?(progress: Progress): void;
  /** Takes an answer's bytes as they are written, in place of the outcome. They are valid only during the call. */
  take?(bytes: Uint8Array): void;
  /** The engine calls these only once it has been told that it has helpers. */
  helpers?: {
    /** Returns a number under which the inflated range can be read as a file, or 0. */
    inflate(file: number, from: number, to: number): number;
    offer(ticket: number, request: string): void;
    collect(ticket: number, wait: boolean): Promise<Collected>;
  };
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
      if (host.take) return host.take(bytes(pointer, size));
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
    inflate: (file: number, from: number, to: number) => host.helpers?.inflate(file, from, to) ?? 0,
    offer: (ticket: number, pointer: number, size: number) => host.helpers?.offer(ticket, text(pointer, size)),
    collect(ticket: number, wait: number) {
      awaited = async () => {
        const collected = (await host.helpers?.collect(ticket, wait !== 0)) ?? "yours";
        if (typeof collected === "string") return collected === "pending" ? -1 : 0;
        waiting = collected;
        return waiting.length;
      };
    },
    progress(stage: number, stageSize: number, name: number, nameSize: number, done: number, total: number) {
      host.progress?.({ stage: text(stage, stageSize) as Progress["stage"], name: text(name, nameSize), done, total });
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
