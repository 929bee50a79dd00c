// The files that a path stands for. cmd/symdrop/folders.go has the same rules.
import { readdir, realpath, stat } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { getSystemErrorMap } from "node:util";
import type { NodeContent } from "../engine/node-worker.ts";
import type { Found, Walk } from "./api.ts";

const slashed = (path: string) => path.replaceAll(sep, "/");

function fileAt(path: string, size: number, inFolder: boolean): Found<NodeContent> {
  return { name: slashed(path), size, inFolder, content: resolve(path) };
}

export async function walk(given: string | URL, control: Walk): Promise<Found<NodeContent>[]> {
  const path = given instanceof URL ? fileURLToPath(given) : given;
  const info = await stat(path);
  if (info.isFile()) return [fileAt(path, info.size, false)];
  if (info.isDirectory()) return filesUnder(path, control);
  throw new Error(`${path} is neither a file nor a folder. Read it, and give {name, data}.`);
}

async function filesUnder(root: string, { signal, warn }: Walk) {
  const files: Found<NodeContent>[] = [];
  const visited = new Set<string>();
  const links: string[] = [];

  const cannotRead = (path: string) => (error: NodeJS.ErrnoException) => {
    const reason = getSystemErrorMap().get(error.errno ?? 0)?.[1];
    warn(`${slashed(path)}: it cannot be read, and is left out: ${reason ?? error.message}`);
    return undefined;
  };

  async function visit(folder: string, realFolder: string) {
    if (visited.has(realFolder)) return;
    visited.add(realFolder);
    const entries = (await readdir(folder, { withFileTypes: true }).catch(cannotRead(folder))) ?? [];
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      signal?.throwIfAborted();
      if (entry.name === ".git") continue;
      const path = join(folder, entry.name);
      const info = await stat(path).catch(cannotRead(path));
      if (info?.isFile()) files.push(fileAt(path, info.size, true));
      else if (info?.isDirectory() && entry.isSymbolicLink()) links.push(path);
      else if (info?.isDirectory()) await visit(path, join(realFolder, entry.name));
    }
  }

  const realRoot = await realpath(root);
  await visit(root, realRoot);
  // Links come last, so that a file which has a path without them is known by that one.
  for (const link of links) {
    const target = await realpath(link);
    if (target !== realRoot && realRoot.startsWith(join(target, sep))) {
      warn(`${slashed(link)}: it is a link to a folder above, and is not followed`);
    } else {
      await visit(link, target);
    }
  }
  return files;
}
