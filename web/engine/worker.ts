// What a worker does, in a browser and in Node alike. The two differ only in how they read a file.
import { type Instance, instantiate, type Outcome, type Range, type Reader } from "./instance.ts";
import type { Progress } from "./protocol.ts";

export type ToWorker<Content> =
  { module: WebAssembly.Module } | { request: string; contents?: ReadonlyMap<number, Content> };

export type FromWorker =
  | { progress: Progress }
  | { unreadable: number; reason: string }
  | { outcome: Outcome }
  | { crash: string; lastRead: number | undefined };

/** The scanning of files is reported no more often than this, in milliseconds. */
const scanningInterval = 50;

/** Returns the handler of a worker's messages. The first brings the module; each later one gets one outcome. */
export function serve<Content>(
  post: (message: FromWorker, transfer?: ArrayBuffer[]) => void,
  reader: Reader<Content>,
): (message: ToWorker<Content>) => Promise<void> {
  const contents = new Map<number, Content>();
  let engine: Instance;
  let lastRead: number | undefined;
  let lastProgress = 0;

  const host = {
    async read(file: number, range: Range) {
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
        engine = instantiate(message.module, host);
        return;
      }
      for (const [file, content] of message.contents ?? []) contents.set(file, content);
      lastRead = undefined;
      const outcome = await engine.answer(message.request);
      post({ outcome }, "chunks" in outcome ? outcome.chunks.map((chunk) => chunk.buffer) : []);
      reader.rest?.();
      engine.rest();
    } catch (error) {
      post({ crash: error instanceof Error ? error.message : String(error), lastRead });
    }
  };
}
