import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { download, drop, openPage } from "./helpers.js";

const recording = "perf-variants/gcc-dwarf.perf.data";
const libraries = ["libc.so.6", "libstdc++.so.6.0.30"].map((name) => `/usr/lib/x86_64-linux-gnu/${name}`);
const buildIDs = ["f87f3a7b85ecfce76226e7540bdc6dff59f799d7", "289ee39f8c07bd4fa48102dfeeb7e6f9c76158b4"];
const asRecorded = libraries.every(
  (path, i) => existsSync(path) && readFileSync(path).includes(Buffer.from(buildIDs[i] ?? "", "hex")),
);

/**
 * The frames of each sample in the page, root first.
 * @param {import("playwright-core").Page} page
 */
async function stacks(page) {
  const lines = (await download(page, /folded/i)).bytes.toString().trim().split("\n");
  return lines.flatMap((line) => {
    const at = line.lastIndexOf(" ");
    return Array.from({ length: Number(line.slice(at)) }, () => line.slice(0, at).split(";"));
  });
}

test("raw stacks are unwound further as binaries are dropped", async (t) => {
  const page = await openPage(t);
  await drop(page, recording, "program/bin/gcc");
  const partial = await stacks(page);
  assert.equal(partial.length, 113);
  assert.ok(partial.every(([root]) => root?.startsWith("[callers unknown: needs lib")));

  if (!asRecorded) return t.diagnostic("The rest needs the libc and libstdc++ of Debian 12 that were recorded.");
  await drop(page, ...libraries);
  const samples = corpusBytes("perf-variants/gcc-dwarf.script-mmap.txt").toString().trim().split("\n\n");
  const depthsByPerf = samples.map((sample) => sample.match(/^\t/gm)?.length);
  assert.deepEqual((await stacks(page)).map((frames) => frames.length).sort(), depthsByPerf.sort());
});
