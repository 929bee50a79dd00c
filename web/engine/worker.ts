// What a worker does, in a browser and in Node alike. The two differ only in how they read a file.
import type { Collected } from "./helpers.ts";
import { type Inflated, type Instance, instantiate, type Outcome, type Range, type Reader } from "./instance.ts";
import type { Progress } from "./protocol.ts";

export type ToWorker<Content> =
  /** `busy` says that heavy work comes at once. */
  | { module: WebAssembly.Module; busy?: boolean }
  | { request: string; contents?: ReadonlyMap<number, Content> }
  | { collected: Collected };

export type FromWorker =
  /** A job for the helpers, and then the call for what became of it. Both bear its ticket. */
  | { offer: number; request: string }
  | { collect: number; wait: boolean }
  | { progress: Progress }
  | { unreadable: number; reason: string }
  | { outcome: Outcome }
  | { crash: string; lastRead: number | undefined };

/** The scanning of files is reported no more often than this, in milliseconds. */
const scanningInterval = 50;
/** Inflated streams are read as files, under numbers that no file has. */
const firstStream = 1 << 30;

/** Returns the handler of a worker's messages. The first brings the module; each request gets one outcome. */
export function serve<Content>(
  post: (message: FromWorker, transfer?: ArrayBuffer[]) => void,
  reader: Reader<Content>,
): (message: ToWorker<Content>) => Promise<void> {
  const contents = new Map<number, Content>();
  const streams = new Map<number, Inflated>();
  let module: WebAssembly.Module;
  let engine: Instance;
  let lastRead: number | undefined;
  let lastProgress = 0;
  let onCollected: (collected: Collected) => void;

  const helpers = {
    offer: (ticket: number, request: string) => post({ offer: ticket, request }),
    collect: (ticket: number, wait: boolean) =>
      new Promise<Collected>((resolve) => {
        onCollected = resolve;
        post({ collect: ticket, wait });
      }),
    inflate(file: number, from: number, to: number) {
      const stream = reader.inflate?.(module, contents.get(file) as Content, from, to);
      if (!stream) return 0;
      const number = firstStream + streams.size;
      streams.set(number, stream);
      return number;
    },
  };
  const host = {
    helpers,
    async read(file: number, range: Range) {
      if (streams.has(file)) return streams.get(file)?.read(range);
      lastRead = file;
      try {
        await reader.read(contents.get(file) as Content, range);
      } catch (error) {
        post({ unreadable: file, reason: (error as Error).message });
        throw error;
      }
    },
    progress(progress: Progress) {
      const now = performance.now();
      // One module may take most of the time, so its name is never held back.
      if (progress.stage === "scanning" && progress.done > 0 && now - lastProgress < scanningInterval) return;
      lastProgress = now;
      post({ progress });
    },
  };

  return async (message) => {
    try {
      if ("module" in message) {
        module = message.module;
        engine = instantiate(module, host);
        if (message.busy) engine.rest();
        return;
      }
      if ("collected" in message) return onCollected(message.collected);
      for (const [file, content] of message.contents ?? []) contents.set(file, content);
      lastRead = undefined;
      const outcome = await engine.answer(message.request);
      post({ outcome }, "chunks" in outcome ? outcome.chunks.map((chunk) => chunk.buffer) : []);
      for (const stream of streams.values()) stream.close();
      reader.rest?.();
      engine.rest();
    } catch (error) {
      post({ crash: error instanceof Error ? error.message : String(error), lastRead });
    }
  };
}
