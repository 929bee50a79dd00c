// What the generators of growth.bench.js share. Every synthetic function has "work" in its name.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheDir } from "../../lib/paths.js";

/**
 * @typedef {object} Run
 * @property {string[]} args
 * @property {string} [stdin] a path
 * @property {(output: string) => void} check throws unless the output shows that the work was done
 */

/**
 * @typedef {object} Workload
 * @property {string} name
 * @property {number} count how many of unit the smaller input has
 * @property {string} unit
 * @property {string[]} [tools] the programs that make runs
 * @property {(count: number, dir: string) => Run} make
 */

export const symdrop = join(cacheDir("bench"), "symdrop");

/**
 * @template T
 * @param {number} count
 * @param {(i: number) => T} item
 */
export const list = (count, item) => Array.from({ length: count }, (_, i) => item(i));

/**
 * @param {number} count
 * @param {(i: number) => string} line
 */
export const lines = (count, line) => `${list(count, line).join("\n")}\n`;

export const hex = (/** @type {number} */ value, digits = 0) => value.toString(16).padStart(digits, "0");

/** Where a synthetic function starts. Each has 48 bytes. */
export const addressOf = (/** @type {number} */ func) => 0x1000 + 48 * func;

/**
 * The functions of a sample, root first. Stacks and functions both grow with the samples.
 * @param {number} sample
 */
export const stackOf = (sample) => [0, ...[13, 11, 9, 7, 5, 3].map((shift) => 1 + (sample >> shift))];

/** How many functions the stacks of this many samples have. */
export const functionsIn = (/** @type {number} */ samples) => 2 + (samples >> 3);

/**
 * Writes a file, and returns its path.
 * @param {string} dir
 * @param {string} name
 * @param {string | Uint8Array} content
 */
export function save(dir, name, content) {
  const path = join(dir, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/**
 * Ranks the profile among these files. Its weight must be total, and its hottest function named.
 * @param {string[]} paths
 * @param {number} [total]
 * @returns {Run}
 */
export function top(paths, total, name = /work/) {
  return {
    args: ["top", "--json", "--no-system", "-n", "1", ...paths],
    check(output) {
      const ranking = JSON.parse(output);
      assert.match(ranking.rows[0].function, name);
      if (total) assert.equal(ranking.total, total);
    },
  };
}

/**
 * Prints the crash among these files as text, in which so many frames must have names.
 * @param {string[]} paths
 * @param {number} named
 * @returns {Run}
 */
export const printed = (paths, named, name = /\bwork\d/g) => ({
  args: ["--no-system", ...paths],
  check: namesFunctions(named, name),
});

/** @returns {Run["check"]} */
export function namesFunctions(/** @type {number} */ count, name = /\bwork\d/g) {
  return (output) => assert.equal(output.match(name)?.length, count, output.slice(0, 1000));
}

/** Little-endian numbers of 32 or 64 bits. */
export const u32 = (/** @type {number[]} */ values) => Buffer.from(Uint32Array.from(values).buffer);
export const u64 = (/** @type {number[]} */ values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);

/**
 * Looks addresses up in a symbol file, which must name them all.
 * @param {string} path
 * @param {number[]} addresses
 * @returns {Run}
 */
export function lookup(path, addresses) {
  return {
    args: ["lookup", "--json", "--no-system", "-e", path],
    stdin: save(dirname(path), "addresses", addresses.map((address) => `0x${hex(address)}\n`).join("")),
    check: (output) => assert.equal(output.match(/^.*"function":"[^"]*work/gm)?.length, addresses.length),
  };
}

/** An nm listing of this many functions. */
export const nmListing = (/** @type {number} */ count) =>
  lines(count + 1, (i) => `${hex(addressOf(i), 16)} T work${i}`);
