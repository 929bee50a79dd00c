// Synthetic inputs that are large in one direction other than their samples or functions.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { breakpad } from "./listings.js";
import { hex, lines, list, save, top } from "./workload.js";

/** @typedef {import("./workload.js").Workload} Workload */

const startOf = (/** @type {number} */ module) => 0x7f00_0000_0000 + module * 0x10_0000;
const library = (/** @type {number} */ module) => `lib${module}.so`;

/** Lines of perf script. */
const mmap = (/** @type {number} */ pid, /** @type {number} */ module, path = `/lib/${library(module)}`) =>
  `demo ${pid}/${pid} 1.000000: PERF_RECORD_MMAP2 ${pid}/${pid}: [0x${hex(startOf(module))}(0x10000) @ 0 08:01 1 1]: r-xp ${path}`;
const sample = (
  /** @type {number} */ pid,
  /** @type {number} */ module,
  tid = pid,
  place = `work (/lib/${library(module)})`,
) => `demo ${pid}/${tid} 2.000000: 1 cycles: ${hex(startOf(module) + 0x1004).padStart(16)} ${place}`;

/** A recording of one process with a sample in each of its libraries, which only their files can name. */
const unnamedModules = (/** @type {number} */ count) =>
  lines(count, (i) => mmap(1, i)) + lines(count, (i) => sample(1, i, 1, `[unknown] (/lib/${library(i)})`));

/**
 * Writes a symbol file for each library into a folder, and returns the recording and the folder.
 * @param {number} count
 * @param {string} dir
 */
function modulesWithFiles(count, dir, padding = "") {
  for (let i = 0; i < count; i++) save(dir, `symbols/${library(i)}.sym`, breakpad(2, library(i), i + 1) + padding);
  return [save(dir, "perf.txt", unnamedModules(count)), join(dir, "symbols")];
}

/**
 * @param {string} name
 * @param {number} count
 * @param {string[]} command packs the folder "symbols" as "archive.NAME"
 * @returns {Workload}
 */
const archived = (name, count, [tool = "", ...args], padding = "") => ({
  name: `members of a ${name}`,
  count,
  unit: "files",
  tools: [tool],
  make(count, dir) {
    const [recording = ""] = modulesWithFiles(count, dir, padding);
    execFileSync(tool, [...args, `archive.${name}`, "symbols"], { cwd: dir });
    return top([recording, join(dir, `archive.${name}`)], count);
  },
});

/** @type {Workload["make"]} */
function jitMaps(count, dir) {
  for (let pid = 1; pid <= count; pid++) save(dir, `maps/perf-${pid}.map`, `${hex(startOf(0))} 10000 work${pid}\n`);
  const recording = lines(count, (i) => sample(i + 1, 0, i + 1, `[unknown] (/tmp/perf-${i + 1}.map)`));
  return top([save(dir, "perf.txt", recording), join(dir, "maps")], count);
}

/** @type {Workload["make"]} */
function memoryMap(count, dir) {
  const map = lines(
    count,
    (i) => `${hex(startOf(i))}-${hex(startOf(i) + 0x10000)} r-xp 00000000 08:01 1 /lib/${library(i)}`,
  );
  const stacks = lines(count, (i) => `work;0x${hex(startOf(i) + 0x1004)} 1`);
  return top([save(dir, "a.folded", stacks), save(dir, "maps", map)], count, /lib\d+\.so/);
}

/** @type {Workload["make"]} */
function symbolStore(count, dir) {
  for (let id = 1; id <= count; id++) save(dir, `store/${id}/${library(0)}.sym`, breakpad(2, library(0), id));
  const libs = [{ start: 0x10000, end: 0x20000, name: library(0), breakpadId: `${hex(1, 32)}0` }];
  const profile = { libs, meta: { version: 2 }, threads: [{ samples: [{ frames: [{ location: "0x11004" }] }] }] };
  return top([save(dir, "profile.json", JSON.stringify(profile)), join(dir, "store")], 1);
}

/** @type {Workload["make"]} */
function buildsWithNoID(count, dir) {
  symbolStore(count, dir);
  return top([save(dir, "perf.txt", unnamedModules(1)), join(dir, "store")], 1, /^lib0\.so\+/);
}

/**
 * @param {string} name
 * @param {number} count
 * @param {(count: number) => string} write
 * @returns {Workload}
 */
const recorded = (name, count, write) => ({
  name: `${name} in a recording`,
  count,
  unit: name,
  make: (count, dir) => top([save(dir, "perf.txt", write(count))], count),
});

/** @type {Workload[]} */
export const shapes = [
  recorded("threads", 20_000, (count) => lines(count, (i) => sample(1, 0, i + 1))),
  recorded("processes", 2000, (count) =>
    lines(count, (i) => `${lines(10, (module) => mmap(i + 1, module))}${sample(i + 1, 0)}`),
  ),
  recorded("mappings", 10_000, (count) =>
    lines(count, (i) => `${mmap(1, i, "/lib/lib0.so")}\n${sample(1, i, 1, "work (/lib/lib0.so)")}`),
  ),
  recorded("modules", 5000, (count) => lines(count, (i) => `${mmap(1, i)}\n${sample(1, i)}`)),
  { name: "lines of a memory map", count: 5000, unit: "modules", make: memoryMap },
  { name: "processes with JIT maps", count: 200, unit: "files", make: jitMaps },
  {
    name: "modules with files",
    count: 2000,
    unit: "files",
    make: (count, dir) => top(modulesWithFiles(count, dir), count),
  },
  { name: "builds of one module, by id", count: 2000, unit: "files", make: symbolStore },
  { name: "builds of one module, no id", count: 2000, unit: "files", make: buildsWithNoID },
  archived("zip", 1000, ["zip", "-qr"]),
  archived("tar", 2000, ["tar", "cf"]),
  archived("tar.bz2", 1000, ["tar", "cjf"]),
  // Together these are more than is kept of an archive while it is scanned.
  archived("tar.gz", 50, ["tar", "czf"], "STACK CFI 1000 .cfa: $rsp 8 +\n".repeat(20_000)),
  {
    name: "deep stacks",
    count: 6000,
    unit: "frames",
    make(count, dir) {
      const stack = list(count, (i) => `work${i}`).join(";");
      return top(
        [
          save(
            dir,
            "a.folded",
            lines(20, (i) => `work${i};${stack} 1`),
          ),
        ],
        20,
      );
    },
  },
];
