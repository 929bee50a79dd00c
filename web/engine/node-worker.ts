// The engine's worker in Node.
import { closeSync, openSync, readSync } from "node:fs";
import { parentPort } from "node:worker_threads";
import type { Range } from "./instance.ts";
import { serve } from "./worker.ts";

/** A path, or the bytes themselves. */
export type NodeContent = string | Uint8Array;

// Opening for each read holds no descriptor, however many files a folder has, and reads are 64 KB or more.
function readFile(path: string, offset: number, target: Uint8Array): void {
  const descriptor = openSync(path, "r");
  try {
    for (let done = 0; done < target.length; ) {
      const count = readSync(descriptor, target, done, target.length - done, offset + done);
      if (count === 0) throw new Error("the file has become shorter since it was added");
      done += count;
    }
  } finally {
    closeSync(descriptor);
  }
}

function read(content: NodeContent, { offset, size, target }: Range): void {
  if (typeof content === "string") readFile(content, offset, target());
  else target().set(content.subarray(offset, offset + size));
}

parentPort?.on(
  "message",
  serve((message, transfer) => parentPort?.postMessage(message, transfer), { read }),
);
