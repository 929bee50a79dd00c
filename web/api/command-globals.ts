// What Go's wasm runtime, and the *_js.go files of cmd/symdrop, expect to find among the globals.
import fs from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { isatty } from "node:tty";
import { workerData } from "node:worker_threads";

type Callback = (error: unknown, result?: unknown) => void;

const pause = new Int32Array(new SharedArrayBuffer(4));

/**
 * Go waits for each call anyway, so the synchronous form spares it a trip through the thread pool.
 * A pipe that another process left non-blocking is waited for.
 */
function immediate(call: (...parameters: never[]) => unknown) {
  return (...parameters: unknown[]) => {
    const callback = parameters.pop() as Callback;
    for (;;) {
      let result: unknown;
      try {
        result = call(...(parameters as never[]));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return callback(error);
        Atomics.wait(pause, 0, 0, 2);
        continue;
      }
      return callback(null, result);
    }
  };
}

const frequent = ["open", "close", "read", "write", "stat", "lstat", "fstat", "readdir"] as const;

Object.assign(globalThis, {
  fs: { ...fs, ...Object.fromEntries(frequent.map((name) => [name, immediate(fs[`${name}Sync`])])) },
  path,
  symdropHost: {
    arguments: process.argv.slice(2),
    environment: Object.entries({ TMPDIR: tmpdir(), ...process.env }),
    isTerminal: isatty,
    removeAtExit: (draft: string) => (workerData as MessagePort).postMessage(draft),
  },
});
