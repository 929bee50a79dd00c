// perf recordings with the system's own libraries and packages.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { cacheDir } from "../../scripts/lib/paths.js";
import { download, drop, openPage } from "./helpers.js";
import { demoSymbols, moduleStatus, selfCount, total } from "./page-helpers.js";

/** Debian 12's libraries, with the build IDs that the corpus recorded. */
const recordedLibraries = {
  "/usr/lib/x86_64-linux-gnu/libc.so.6": "f87f3a7b85ecfce76226e7540bdc6dff59f799d7",
  "/usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30": "289ee39f8c07bd4fa48102dfeeb7e6f9c76158b4",
};

const foldedLines = async (page) => (await download(page, /^Folded/)).bytes.toString().trim().split("\n");

/** The package that goes with the libc of the corpus's recordings, or nothing where apt cannot get it. */
function libcDebugPackage() {
  const folder = cacheDir("libc6-dbg");
  if (readdirSync(folder).length === 0) {
    spawnSync("apt-get", ["download", "libc6-dbg:amd64=2.36-9+deb12u15"], { cwd: folder, timeout: 60_000 });
  }
  return readdirSync(folder).map((name) => join(folder, name))[0];
}

test("perf.data opens with debug files alone", async (t) => {
  const page = await openPage(t);
  await drop(page, "perf-lld/perf.data", ...demoSymbols("lld", ".debug"));
  assert.equal(await total(page), "549 samples");
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 194);
  assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 142);
});

test("Debian's libc6-dbg, as downloaded, names libc's frames with their lines", async (t) => {
  const deb = libcDebugPackage();
  if (!deb) return t.skip("apt-get cannot download libc6-dbg 2.36-9+deb12u15");
  const page = await openPage(t);
  await drop(page, "perf-gcc/perf.data", deb);
  assert.equal(await moduleStatus(page, "libc.so.6"), "matched");

  const { threads } = JSON.parse(gunzipSync((await download(page, /^Firefox/)).bytes));
  const shown = threads.flatMap(({ frameTable, funcTable, stringArray }) =>
    frameTable.func.map(
      (func, row) => `${basename(stringArray[funcTable.fileName[func]] ?? "")}:${frameTable.line[row]}`,
    ),
  );
  const truth = JSON.parse(corpusBytes("perf-gcc/truth.json")).frames.filter(({ module }) => /libc\.so/.test(module));
  const places = truth.flatMap((frame) => frame.inline_chain_innermost_first);
  assert.ok(places.length > 0);
  for (const { file, line } of places) assert.ok(shown.includes(`${basename(file)}:${line}`), `${file}:${line}`);
});

test("raw stacks are unwound further as binaries are dropped, and in the end as perf unwinds them", async (t) => {
  const page = await openPage(t);
  await drop(page, "perf-variants/gcc-dwarf.perf.data", "program/bin/gcc");
  assert.equal(await total(page), "113 samples");
  for (const line of await foldedLines(page)) assert.match(line, /^\[callers unknown: needs lib/);

  const system = Object.keys(recordedLibraries);
  const isRecorded = (path) => existsSync(path) && readFileSync(path).includes(recordedLibraries[path], "hex");
  if (!system.every(isRecorded)) return t.diagnostic("The rest needs the libc and libstdc++ that were recorded.");
  await drop(page, ...system);
  // perf printed names for libc's local functions, which the stripped library lacks.
  const inLibc = /libc\.so\.6\+\w+|__libc_\w+|__memset_\w+|clone3|start_thread/g;
  const stacks = async () => (await foldedLines(page)).map((line) => line.replace(inLibc, "libc"));
  const unwound = await stacks();

  // The same files name the addresses that perf printed, so equal stacks give equal text.
  await drop(page, "perf-variants/gcc-dwarf.script-mmap.txt");
  assert.match(await page.title(), /script-mmap/);
  assert.deepEqual(unwound.sort(), (await stacks()).sort());
});
