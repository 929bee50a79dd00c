// Synthetic crash text in each dialect: many stacks of ten frames, with a listing that names them.
import { addressOf, hex, lines, list, nmListing, save, top } from "./workload.js";

const base = 0x5555_0000_0000;
const depth = 10;
const offsetOf = (/** @type {number} */ frame) => addressOf(frame) + 4;

/**
 * @param {(number: number, offset: number) => string} spell
 * @returns {(count: number) => string}
 */
const stacks = (spell) => (count) =>
  lines(count, (i) => `${i % depth === 0 ? `\nThread ${i / depth}:\n` : ""}${spell(i % depth, offsetOf(i))}`);

const uuid = "0123456789abcdef0123456789abcdef";
const apple = stacks((number, offset) => `${number}   work  \t0x${hex(base + offset, 16)} 0x${hex(base)} + ${offset}`);

/** @param {number} count */
function ips(count) {
  const frames = (/** @type {number} */ thread) =>
    list(depth, (i) => ({ imageOffset: offsetOf(depth * thread + i), imageIndex: 0 }));
  const threads = list(count / depth, (id) => ({ id, frames: frames(id) }));
  const usedImages = [{ base, size: 2 ** 28, uuid, name: "work" }];
  return `{"bug_type":"309"}\n${JSON.stringify({ procName: "work", threads, usedImages })}`;
}

/** @type {Record<string, (count: number) => string>} */
const dialects = {
  "glibc backtraces": stacks((_, offset) => `./work(+0x${hex(offset)})[0x${hex(base + offset)}]`),
  "sanitizer report": stacks(
    (number, offset) => `    #${number} 0x${hex(base + offset)}  (/bin/work+0x${hex(offset)})`,
  ),
  "Android tombstone": stacks((number, offset) => `      #0${number} pc ${hex(offset, 16)}  /system/bin/work`),
  "Apple crash report": (count) =>
    `${apple(count)}\nBinary Images:\n0x${hex(base)} - 0x${hex(base + 2 ** 28)} work arm64  <${uuid}> /bin/work\n`,
  "Apple .ips": ips,
  "list of addresses": (count) => lines(count, (i) => `0x${hex(offsetOf(i))}`),
};

/** @type {import("./workload.js").Workload[]} */
export const crashes = Object.entries(dialects).map(([name, write]) => ({
  name,
  count: 10_000,
  unit: "frames",
  make: (count, dir) => top([save(dir, "crash.txt", write(count)), save(dir, "work.nm", nmListing(count))]),
}));
