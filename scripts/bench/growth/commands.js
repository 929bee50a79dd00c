// Synthetic work for the commands that do more than resolve one input.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { addressOf, hex, lines, list, namesFunctions, save, top } from "./workload.js";

/** @typedef {import("./workload.js").Workload} Workload */

const tools = ["clang", "ld.lld"];

/** Builds a library whose code starts at addressOf(0), with a row of its line table for each instruction. */
function assembled(/** @type {string} */ dir, /** @type {string} */ code) {
  const [object, library] = [join(dir, "work.o"), join(dir, "libwork.so")];
  execFileSync("clang", ["--target=x86_64-linux", "-g", "-c", "-o", object, save(dir, "work.s", code)]);
  execFileSync("ld.lld", ["-shared", "-z", "separate-code", "-o", library, object]);
  return library;
}

const define = (/** @type {string} */ name, /** @type {string} */ body) =>
  `.type ${name},@function\n${name}:\n${body}\nret\n.size ${name},.-${name}`;

/**
 * @param {string} name
 * @param {string} command words between spaces
 * @param {(func: number) => string} request
 * @returns {Workload}
 */
const standIn = (name, command, request) => ({
  name,
  count: 20_000,
  unit: "requests",
  tools,
  make(count, dir) {
    const code = lines(count, (i) => `${define(`work${i}`, "nop")}\n.skip 46`);
    // A stride that shares no factor with the count visits every function, in no useful order.
    const requests = lines(count, (i) => request((i * 7919) % count));
    const args = [...command.split(" "), "-e", assembled(dir, code)];
    return { args, stdin: save(dir, "requests", requests), check: namesFunctions(count) };
  },
});

/** One function of short loops, each of which has a sample. @type {Workload["make"]} */
function hugeFunction(count, dir) {
  const library = assembled(
    dir,
    define(
      "work0",
      lines(count / 2, () => "1: dec %eax\njnz 1b"),
    ),
  );
  const base = 0x7f00_0000_0000;
  const mapping = `demo 1/1 1.000000: PERF_RECORD_MMAP2 1/1: [0x${hex(base)}(0x${hex((2 * count + 4096) & ~4095)}) @ 0x1000 08:01 1 1]: r-xp /lib/libwork.so\n`;
  const samples = lines(
    count / 2,
    (i) => `demo 1/1 2.000000: 1 cycles: ${hex(base + 4 * i).padStart(16)} [unknown] (/lib/libwork.so)`,
  );
  return {
    args: ["annotate", "--json", "--no-system", "work0", save(dir, "perf.txt", mapping + samples), library],
    check: (output) => assert.equal(JSON.parse(output)[0].instructions.length, count + 1),
  };
}

/** Each recording has functions in common with the others, and some of its own. @type {Workload["make"]} */
function merged(count, dir) {
  const stacks = (/** @type {number} */ run) => lines(50, (i) => `main;work${i};work${50 + 5 * run + (i % 5)} 1`);
  return top(["--merge", ...list(count, (run) => save(dir, `${run}.folded`, stacks(run)))], 50 * count);
}

const address = (/** @type {number} */ func) => `0x${hex(addressOf(func))}`;

/** @type {Workload[]} */
export const commands = [
  standIn("as llvm-symbolizer", "llvm-symbolizer", address),
  standIn("as addr2line", "addr2line -f", address),
  standIn("as addr2line, by symbol", "addr2line -f", (func) => `work${func}+0`),
  { name: "annotate, one huge function", count: 20_000, unit: "instructions", tools, make: hugeFunction },
  { name: "top --merge", count: 300, unit: "recordings", make: merged },
];
