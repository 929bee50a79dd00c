import { accessSync, constants, mkdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/**
 * A git-ignored folder for generated files, made if it is absent.
 * @param {...string} parts
 */
export function cacheDir(...parts) {
  const dir = join(root, ".cache", ...parts);
  mkdirSync(dir, { recursive: true });
  return dir;
}

/**
 * The first of these programs that is on PATH.
 * @param {...string} names
 */
export function findProgram(...names) {
  const dirs = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => dirs.map((dir) => join(dir, name))).find(isExecutable);
}

/** @param {string} path */
export function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
