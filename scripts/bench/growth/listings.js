// Synthetic symbol files that need no compiler. One function in ten is asked for.
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { factorImage, factorRecording } from "../vm-inputs.js";
import { addressOf, hex, lines, list, lookup, nmListing, save, symdrop, top, u32, u64 } from "./workload.js";

/** @typedef {import("./workload.js").Workload} Workload */

const jit = 0x7f00_0000_0000;
const asked = (/** @type {number} */ count, base = 0) => list(count / 10, (i) => base + addressOf(10 * i) + 4);

/** A Breakpad file in which each function has four lines and an inlined call. */
export function breakpad(/** @type {number} */ count, name = "libwork.so", id = 1) {
  const functions = lines(count, (i) => {
    const rows = list(4, (row) => `${hex(addressOf(i) + 12 * row)} c ${row + 1} 0`).join("\n");
    return `FUNC ${hex(addressOf(i))} 30 0 work${i}\nINLINE 0 7 0 0 ${hex(addressOf(i))} c\n${rows}`;
  });
  return `MODULE Linux x86_64 ${hex(id, 32)}0 ${name}\nFILE 0 work.c\nINLINE_ORIGIN 0 inlined_work\n${functions}`;
}

/** Writes the index of a symbol file, and returns its path. */
export function indexed(/** @type {string} */ path) {
  const folder = `${path}.index`;
  execFileSync(symdrop, ["index", "-o", folder, path], { stdio: "pipe" });
  return join(folder, ...readdirSync(folder));
}

/**
 * @param {string} name
 * @param {string} file
 * @param {(count: number) => string | Uint8Array} write
 * @returns {Workload}
 */
const listing = (name, file, write, base = 0) => ({
  name,
  count: 100_000,
  unit: "functions",
  make: (count, dir) => lookup(save(dir, file, write(count)), asked(count, base)),
});

/** @type {Workload["make"]} */
function tamarinNames(count, dir) {
  const records = asked(count).map((address) => [1, 0, 0x55555555, 1, address - 4, 0, 1, 0]);
  const names = lines(count, (i) => `method\t${hex(addressOf(i))}\twork${i}`);
  const buffer = u32(records.flat());
  return top([save(dir, "buffer", buffer), save(dir, "a.names.tsv", names), "--set", "pointer-size=4"], records.length);
}

/** A JIT dump of an x86-64 process, whose records have no code. */
function jitDump(/** @type {number} */ count) {
  const header = u32([0x4a695444, 1, 40, 62, 0, 1, 0, 0, 0, 0]);
  const loads = list(count, (i) => {
    const name = Buffer.from(`work${i}\0`);
    const fields = [(56 + name.length) * 2 ** 32, i + 1, 0, 0, jit + addressOf(i), 0x30, i];
    return [u64(fields), name];
  });
  return Buffer.concat([header, ...loads.flat()]);
}

/** @type {Workload[]} */
export const listings = [
  listing("nm listing", "libwork.so.nm", nmListing),
  listing("Breakpad", "libwork.so.sym", breakpad),
  {
    name: "symbol index",
    count: 30_000,
    unit: "functions",
    make: (count, dir) => lookup(indexed(save(dir, "libwork.so.sym", breakpad(count))), list(count, addressOf)),
  },
  {
    name: "pack",
    count: 30_000,
    unit: "functions",
    make(count, dir) {
      const [zip, addresses] = [join(dir, "a.zip"), lines(count, (i) => `0x${hex(addressOf(i))}`)];
      const files = [save(dir, "addresses.txt", addresses), save(dir, "libwork.so.sym", breakpad(count))];
      execFileSync(symdrop, ["pack", "-o", zip, ...files], { stdio: "pipe" });
      return lookup(zip, list(count, addressOf));
    },
  },
  listing("JIT map", "perf-1.map", (n) => lines(n, (i) => `${hex(jit + addressOf(i))} 30 work${i}`), jit),
  listing("JIT dump", "jit-1.dump", jitDump, jit),
  listing("kallsyms", "kallsyms", (n) => lines(n, (i) => `${hex(0xc000_0000 + addressOf(i))} t work${i}`), 0xc000_0000),
  listing(
    "Factor word table",
    "a.words.tsv",
    (n) => lines(n, (i) => `${hex(jit + addressOf(i))}\t${hex(jit + addressOf(i + 1))}\tdemo\twork${i}`),
    jit,
  ),
  {
    name: "Factor image",
    count: 1,
    unit: "copy",
    make: (count, dir) => top([factorRecording(dir), save(dir, "demo.image", factorImage(count))], 0, /^math:<$/),
  },
  { name: "Tamarin names", count: 100_000, unit: "methods", make: tamarinNames },
];
