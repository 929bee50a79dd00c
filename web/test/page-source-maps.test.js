// Minified JavaScript with its source map. The expected counts are read from the recording itself.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { download, drop, openPage, paste, scratch, showTab } from "./helpers.js";
import { moduleStatus, selfCount } from "./page-helpers.js";

const recording = "sourcemap/esbuild.min.cpuprofile";
const text = (name) => corpusBytes(`sourcemap/${name}`).toString();

/** The samples of the hottest function, which is `checkpoint` in the source. */
function hottestCount() {
  const { nodes, samples } = JSON.parse(corpusBytes(recording));
  const names = new Map(nodes.map(({ id, callFrame }) => [id, callFrame.functionName]));
  const counts = new Map();
  for (const id of samples) counts.set(names.get(id), (counts.get(names.get(id)) ?? 0) + 1);
  return Math.max(...counts.values());
}

test("a source map names a minified profile and shows its sources, which a saved report leaves out", async (t) => {
  const page = await openPage(t);
  await drop(page, recording);
  assert.equal(await selfCount(page, "Hot functions", "checkpoint"), undefined);
  await drop(page, "sourcemap/esbuild.min.js.map");
  assert.equal(await selfCount(page, "Hot functions", "checkpoint"), hottestCount());
  assert.equal(await moduleStatus(page, "esbuild.min.js"), "guessed");

  await showTab(page, "Source");
  await page.getByRole("grid", { name: "Source" }).getByText("Math.sqrt(round)").waitFor();

  const report = (await download(page, /HTML/)).bytes.toString();
  const saved = gunzipSync(Buffer.from(report.match(/id="symdrop-profile">([^<]+)</)[1], "base64"));
  assert.ok(saved.includes("checkpoint") && !saved.includes("Math.sqrt"));
});

test("a bundle in a dropped folder gives its inline map", async (t) => {
  const folder = join(scratch(t), "dist");
  mkdirSync(folder);
  const inline = `data:application/json;base64,${corpusBytes("sourcemap/esbuild.min.js.map").toString("base64")}`;
  writeFileSync(join(folder, "esbuild.min.js"), text("esbuild.min.js").replace("esbuild.min.js.map", inline));
  const page = await openPage(t);
  await drop(page, recording);
  await drop(page, folder);
  assert.equal(await selfCount(page, "Hot functions", "checkpoint"), hottestCount());
  assert.equal(await moduleStatus(page, "esbuild.min.js"), "matched");
});

test("a pasted stack trace is resolved", async (t) => {
  const page = await openPage(t);
  await paste(page, text("esbuild.min.firefox.txt"));
  await drop(page, "sourcemap/esbuild.min.js.map");
  const resolved = (await download(page, /text/i)).bytes.toString();
  assert.match(resolved, /^checkpoint@\S+prices\.js:3:33 \[guessed\]\nBasket@\S+main\.js:7:/);
});
