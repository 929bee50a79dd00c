// A synthetic profile in each format.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { corpus } from "../../lib/corpus.js";
import { perfData } from "../perf-inputs.js";
import { syntheticStacks } from "../synthetic-stacks.js";
import { samplerBuffer } from "../vm-inputs.js";
import {
  addressOf,
  functionsIn,
  hex,
  lines,
  list,
  nmListing,
  save,
  stackOf,
  symdrop,
  top,
  u32,
  u64,
} from "./workload.js";

/** @typedef {import("./workload.js").Workload} Workload */

const namesOf = (/** @type {number} */ sample) => stackOf(sample).map((func) => `work${func}`);
const folded = (/** @type {number} */ count) => lines(count, (i) => `${namesOf(i).join(";")} 1`);

/** Where the library of a profile with addresses was loaded, and its addresses for a sample, leaf first. */
const base = 0x1000_0000;
const leafFirst = (/** @type {number} */ i) =>
  stackOf(i)
    .map((func) => base + addressOf(func) + 4)
    .reverse();
const memoryMap = `${hex(base)}-${hex(2 * base)} r-xp 00000000 08:01 1 /lib/libwork.so\n`;

/**
 * A format that write gives whole. An nm listing lies beside it, for those that hold addresses.
 * @param {string} name
 * @param {number} count
 * @param {(count: number) => string | Uint8Array} write
 * @returns {Workload}
 */
function written(name, count, write, weight = 1) {
  return {
    name,
    count,
    unit: "samples",
    make: (n, dir) =>
      top([save(dir, "profile.txt", write(n)), save(dir, "libwork.so.nm", nmListing(functionsIn(n)))], weight * n),
  };
}

/**
 * A format that the command itself writes, from folded stacks.
 * @param {string} name
 * @param {string} format
 * @param {(text: string) => Uint8Array} [rewrite]
 * @returns {Workload}
 */
function exported(name, format, rewrite) {
  return {
    name,
    count: 100_000,
    unit: "samples",
    make(count, dir) {
      const path = join(dir, "profile");
      execFileSync(symdrop, [save(dir, "a.folded", distinct(count)), "--format", format, "-o", path], {
        stdio: "pipe",
      });
      if (rewrite) save(dir, "profile", rewrite(readFileSync(path, "utf8")));
      return top([path], count);
    },
  };
}

/** No two of these stacks are alike, so no writer can merge them. */
const distinct = (/** @type {number} */ count) => lines(count, (i) => `${namesOf(i).join(";")};work${i % 8} 1`);

/** @param {number} count */
function geckoOf2012(count) {
  const libs = JSON.stringify([{ start: base, end: 2 * base, offset: 0, name: "/lib/libwork.so" }]);
  const frames = (/** @type {number} */ i) =>
    leafFirst(i)
      .map((address) => ({ location: `0x${hex(address)}` }))
      .reverse();
  const samples = list(count, (time) => ({ frames: frames(time), time }));
  return JSON.stringify({ libs, meta: { version: 2, interval: 1 }, threads: [{ samples }] });
}

/** @param {number} count */
function rawGecko(count) {
  const functions = functionsIn(count);
  const table = (/** @type {object} */ schema, /** @type {unknown[]} */ data) => ({ schema, data });
  const thread = {
    samples: table(
      { stack: 0, time: 1 },
      list(count, (i) => [i, i]),
    ),
    stackTable: table(
      { prefix: 0, frame: 1 },
      list(count, (i) => [i > 0 ? i >> 1 : null, i % functions]),
    ),
    frameTable: table(
      { location: 0 },
      list(functions, (i) => [i]),
    ),
    stringTable: list(functions, (i) => `0x${hex(base + addressOf(i) + 4)}`),
  };
  const libs = [{ start: base, end: 2 * base, offset: 0, name: "libwork.so" }];
  return JSON.stringify({ libs, meta: { version: 27, interval: 1, stackwalk: 1 }, threads: [thread] });
}

/** @param {number} count */
function eventedSpeedscope(count) {
  const frames = list(functionsIn(count), (i) => ({ name: `work${i}` }));
  const events = list(2 * count, (i) => ({ type: "OC"[i % 2], at: (i + 1) >> 1, frame: i >> 4 }));
  return JSON.stringify({ shared: { frames }, profiles: [{ type: "evented", unit: "none", events }] });
}

/** A sampling period of a microsecond makes each sample weigh 1,000 in the default metric. */
function gperftoolsCPU(/** @type {number} */ count) {
  const words = [[0, 3, 0, 1, 0], ...list(count, (i) => [1, 7, ...leafFirst(i)]), [0, 1, 0]].flat();
  return Buffer.concat([u64(words), Buffer.from(memoryMap)]);
}

const spelled = (/** @type {number} */ sample) =>
  leafFirst(sample)
    .map((address) => `0x${hex(address)}`)
    .join(" ");

/** @param {number} count */
function heapProfile(count) {
  const records = lines(count, (i) => `1: 1 [1: 1] @ ${spelled(i)}`);
  return `heap profile: 1: 1 [1: 1] @ heapprofile\n${records}\nMAPPED_LIBRARIES:\n${memoryMap}`;
}

/** A sampling period of one byte leaves allocations of 64 bytes unscaled. */
function jemalloc(/** @type {number} */ count) {
  const records = lines(count, (i) => `@ ${spelled(i)}\n  t*: 1: 64 [0: 0]\n  t0: 1: 64 [0: 0]`);
  return `heap_v2/1\n  t*: ${count}: ${64 * count} [0: 0]\n${records}\nMAPPED_LIBRARIES:\n${memoryMap}`;
}

/** A JsonSlabs container, with a slab for each array of 32-bit integers in the JSON. */
function inSlabs(/** @type {string} */ json) {
  const [int32, text] = [4, 10];
  /** @type {Buffer[]} */
  const slabs = [];
  const root = JSON.stringify(JSON.parse(json), (_, value) =>
    Array.isArray(value) && value.length > 0 && value.every((n) => n === (n | 0))
      ? { $s: slabs.push(u32(value)) - 1 }
      : value,
  );
  const last = slabs.push(Buffer.from(root)) - 1;
  let end = 20 + 12 * slabs.length;
  const table = slabs.flatMap(({ length }, i) => {
    end += length;
    return [i === last ? text : int32, end - length, length];
  });
  return Buffer.concat([
    Buffer.from("\xdc\xdfJSLB\x01\x00", "latin1"),
    u32([1, slabs.length, last, ...table]),
    ...slabs,
  ]);
}

/** A Chrome trace whose profile comes in chunks of a hundred samples, each with ten new nodes. */
function chromeTrace(/** @type {number} */ count) {
  const event = (/** @type {string} */ name, /** @type {object} */ data) => ({
    name,
    cat: "v8.cpu_profiler",
    ph: "P",
    id: "0x1",
    pid: 1,
    tid: 1,
    ts: 1,
    args: { data },
  });
  const node = (/** @type {number} */ id) => ({
    id,
    parent: id >> 1 || undefined,
    callFrame: { functionName: `work${id}` },
  });
  const chunks = list(count / 100, (chunk) => {
    const nodes = list(10, (i) => node(10 * chunk + i + 1));
    const cpuProfile = { nodes, samples: list(100, (i) => 10 * chunk + 2 + (i % 9)) };
    return event("ProfileChunk", { cpuProfile, timeDeltas: list(100, () => 1000) });
  });
  return JSON.stringify({ traceEvents: [event("Profile", { startTime: 1 }), ...chunks] });
}

/** @param {number} count */
function perfScript(count) {
  const frame = (/** @type {number} */ func) =>
    `\t${hex(addressOf(func)).padStart(16)} work${func} (/lib/libother.so)\n`;
  return lines(
    count,
    (i) => `demo 1 ${(1 + i / 1000).toFixed(6)}: 1 cycles:\n${stackOf(i).reverse().map(frame).join("")}`,
  );
}

/** @param {number} count */
function cog(count) {
  const at = (/** @type {number} */ method) => `0x${hex(base + addressOf(method))}`;
  const entries = list(functionsIn(count), (i) => ({
    kind: "method",
    class: "A",
    selector: `work${i}`,
    address: at(i),
  }));
  return JSON.stringify({
    format: "cog-profile",
    version: 1,
    wordSize: 8,
    modules: [{ name: "vm", address: "0x1000", size: "0x1000" }],
    codeZone: { start: at(0), end: at(entries.length), entries },
    samples: list(count, (i) => [at(i >> 3), 1]),
  });
}

/** @type {Workload[]} */
export const profiles = [
  {
    name: "perf.data",
    count: 200_000,
    unit: "samples",
    make: (count) => top([perfData(count, count / 10), corpus("program/debug/gcc")], count, /::/),
  },
  written("perf script", 30_000, perfScript),
  written("Gecko, 2012", 30_000, geckoOf2012),
  written("Gecko, raw", 100_000, rawGecko),
  exported("Gecko, processed", "firefox"),
  exported("Gecko, .jslb", "firefox", inSlabs),
  written("Gecko, text", 50_000, (count) => lines(count, (i) => `s-${namesOf(i).join("\nc-")}`)),
  exported("pprof", "pprof"),
  written("gperftools, CPU", 100_000, gperftoolsCPU, 1000),
  written("gperftools, heap", 50_000, heapProfile),
  written("jemalloc", 50_000, jemalloc, 64),
  written("Chrome trace", 100_000, chromeTrace),
  {
    name: "V8",
    count: 100_000,
    unit: "samples",
    make: (count) => top([syntheticStacks(count, count / 20)], count),
  },
  exported("speedscope, sampled", "speedscope"),
  written("speedscope, evented", 100_000, eventedSpeedscope),
  written("folded", 100_000, folded),
  written("Cog", 100_000, cog),
  {
    name: "Tamarin buffer",
    count: 200,
    unit: "copies",
    make: (n, dir) =>
      top([save(dir, "buffer", samplerBuffer(n)), corpus("avm/controlflow-recursive.names.tsv")], 0, /:/),
  },
  exported("saved report", "html"),
];
