import type { Port } from "./engine.ts";
import type { Content } from "./remote.ts";

/** browser-worker.ts as one script, put here by the build. */
declare const WORKER_SCRIPT: string;

let workerURL: string | undefined;

/** Starts a worker from a blob, which works from file:// and from any origin's copy of this code. */
export function browserPort(): Port<Content> {
  // From file://, a worker may not use the page's blob, so it gets the text from which to start its inflaters.
  const script = () => `self.ownScript = ${JSON.stringify(WORKER_SCRIPT)};\n${WORKER_SCRIPT}`;
  workerURL ??= URL.createObjectURL(new Blob([script()], { type: "text/javascript" }));
  const worker = new Worker(workerURL);
  return {
    post: (message) => worker.postMessage(message),
    listen(listener) {
      const crash = (reason: string) => listener({ crash: reason, lastRead: undefined });
      worker.onmessage = (event) => listener(event.data);
      worker.onerror = (event) => crash(event.message || "its worker could not start");
      worker.onmessageerror = () => crash("its answer was too large for the browser");
    },
    terminate: () => worker.terminate(),
  };
}
