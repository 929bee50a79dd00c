// The JavaScript side of wasm/engine/main.go.
import "go:wasm_exec";
import { reserve } from "./memory.ts";
import type { Progress } from "./protocol.ts";

export interface Host {
  /** Fills target from a file, or throws an error whose message is for the user. */
  read(file: number, offset: number, target: Uint8Array): void;
  progress(progress: Progress): void;
}

/** An answer in pieces, since an export may be larger than any one buffer, or the engine's refusal. */
export type Outcome = { chunks: Uint8Array<ArrayBuffer>[] } | { refusal: string };

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/**
 * Starts the engine in this thread and returns the function that answers a request.
 * That function throws when the engine dies, and must not be called again.
 */
export function instantiate(module: WebAssembly.Module, host: Host): (request: string) => Outcome {
  let waiting = new Uint8Array();
  let outcome: Outcome = { chunks: [] };
  // Pointers above 2 GiB arrive negative, and the buffer changes whenever memory grows.
  const bytes = (pointer: number, size: number) => new Uint8Array(memory.buffer, pointer >>> 0, size >>> 0);
  const text = (pointer: number, size: number) => decoder.decode(bytes(pointer, size));
  const takeWaiting = (pointer: number) => bytes(pointer, waiting.length).set(waiting);

  const symdrop = {
    takeRequest: takeWaiting,
    takeReadError: takeWaiting,
    reply(pointer: number, size: number) {
      if ("chunks" in outcome) outcome.chunks.push(bytes(pointer, size).slice());
    },
    fail(pointer: number, size: number) {
      outcome = { refusal: text(pointer, size) };
    },
    read(file: number, offset: number, pointer: number, size: number): number {
      try {
        host.read(file, offset, bytes(pointer, size));
        return 0;
      } catch (error) {
        waiting = encoder.encode((error instanceof Error && error.message) || "the file cannot be read");
        return waiting.length;
      }
    },
    progress(stage: number, stageSize: number, name: number, nameSize: number, done: number, total: number) {
      host.progress({ stage: text(stage, stageSize) as Progress["stage"], name: text(name, nameSize), done, total });
    },
  };

  const go = throwingRuntime();
  const instance = new WebAssembly.Instance(module, { ...go.importObject, symdrop });
  const { mem: memory, handle } = instance.exports as { mem: WebAssembly.Memory; handle(size: number): void };
  reserve(memory);
  void go.run(instance);

  return (request) => {
    waiting = encoder.encode(request);
    outcome = { chunks: [] };
    handle(waiting.length);
    return outcome;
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
