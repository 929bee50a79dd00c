// A worker of its own inflates ceph's 76 MB of compressed units. The native command, which has none, is the reference.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { workload, writeProfile } from "../../scripts/bench/workloads.js";
import { nativeCommand } from "../../scripts/lib/native.js";
import { download, drop, openPage, written } from "./helpers.js";

const folded = (...files) =>
  execFileSync(nativeCommand(), ["--no-system", "--format", "folded", ...files], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
    stdio: "pipe",
  });

/** Also counts the workers that start while the symbols are read. */
async function foldedInPage(t, cores, profile, symbols) {
  const page = await openPage(t);
  await page.addInitScript((value) => Object.defineProperty(navigator, "hardwareConcurrency", { value }), cores);
  await page.reload();
  await drop(page, profile);
  let workers = 0;
  page.on("worker", () => workers++);
  await drop(page, symbols);
  return { text: (await download(page, /^Folded/)).bytes.toString(), workers };
}

test("a large compressed section gives one result with and without an inflater, whole or damaged", async (t) => {
  const work = workload("ceph", 300);
  const profile = written(t, "profile.json", readFileSync(writeProfile(work)));
  const damaged = written(t, "ceph", readFileSync(work.path).fill(0xff, 30e6, 31e6));
  const wanted = [work.path, damaged].map((symbols) => [symbols, folded(profile, symbols)]);
  assert.notEqual(wanted[0][1], wanted[1][1]);
  for (const [symbols, want] of wanted) {
    for (const cores of [1, 2]) {
      const { text, workers } = await foldedInPage(t, cores, profile, symbols);
      assert.ok(text === want, `${symbols} with ${cores} cores`);
      assert.equal(workers > 0, cores > 1);
    }
  }
});
