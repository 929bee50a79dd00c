import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { root } from "./paths.js";

/**
 * Where a file or folder of testdata/corpus lies. Large files are stored with .gz added to
 * their names, which the product reads as they are.
 * @param {string} name
 */
export function corpus(name) {
  const path = join(root, "testdata", "corpus", name);
  return existsSync(path) ? path : `${path}.gz`;
}

/**
 * The content of a corpus file, less the compression that only its storing added.
 * @param {string} name
 */
export function corpusBytes(name) {
  const path = corpus(name);
  return path.endsWith(".gz") && !name.endsWith(".gz") ? gunzipSync(readFileSync(path)) : readFileSync(path);
}
