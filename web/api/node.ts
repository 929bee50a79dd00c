import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import type { Port } from "../engine/engine.ts";
import type { NodeContent } from "../engine/node-worker.ts";
import { createAPI, type Found } from "./api.ts";

function spawn(): Port<NodeContent> {
  // The options of this process, such as a test runner's or --input-type, are not for the worker.
  const worker = new Worker(new URL("./node-worker.js", import.meta.url), { execArgv: [] });
  let listener: Parameters<Port<NodeContent>["listen"]>[0] = () => {};
  worker.on("message", (message) => listener(message));
  worker.on("error", (error) => listener({ crash: error.message, lastRead: undefined }));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    listen(next) {
      listener = next;
    },
    terminate: () => void worker.terminate(),
    setAwaited: (awaited) => (awaited ? worker.ref() : worker.unref()),
  };
}

async function walk(given: string | URL, signal: AbortSignal | undefined): Promise<Found<NodeContent>[]> {
  const files: Found<NodeContent>[] = [];
  const visited = new Set<string>();
  const visit = async (path: string, inFolder: boolean) => {
    signal?.throwIfAborted();
    // A dangling link in a folder is no reason to fail.
    const info = await (inFolder ? stat(path).catch(() => undefined) : stat(path));
    if (info?.isFile()) {
      files.push({ name: path.replaceAll(sep, "/"), size: info.size, inFolder, content: resolve(path) });
    } else if (info?.isDirectory()) {
      const real = await realpath(path);
      if (visited.has(real)) return;
      visited.add(real);
      for (const name of (await readdir(path)).sort()) if (name !== ".git") await visit(join(path, name), true);
    } else if (!inFolder) {
      throw new Error(`${path} is neither a file nor a folder. Read it, and give {name, data}.`);
    }
  };
  await visit(given instanceof URL ? fileURLToPath(given) : given, false);
  return files;
}

export const { symbolicate, lookup } = createAPI<NodeContent>({
  compile: async () => WebAssembly.compile(await readFile(new URL("./engine.wasm", import.meta.url))),
  spawn,
  walk,
  hold: async (blob) => new Uint8Array(await blob.arrayBuffer()),
});
