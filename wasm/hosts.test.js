import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { buildAPI, buildCommand, buildPage } from "../scripts/build.js";
import { buildEdge } from "../scripts/build-edge.js";
import { corpus } from "../scripts/lib/corpus.js";
import { nativeCommand } from "../scripts/lib/native.js";
import { root } from "../scripts/lib/paths.js";
import { startWorker } from "../scripts/lib/workerd.js";
import { download, drop, openPage, written } from "../web/test/helpers.js";

function foldedBy(files, ...command) {
  const [program, ...args] = [...command, "--no-system", "--format", "folded", "-o", "-", ...files];
  return execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });
}

async function foldedByAPI(files) {
  await buildAPI();
  const { symbolicate } = await import(pathToFileURL(join(root, "dist", "node.js")).href);
  const result = await symbolicate(files);
  const folded = await result.export("folded");
  await result.close();
  return Buffer.from(folded).toString();
}

async function foldedByPage(t, files) {
  const page = await openPage(t);
  await drop(page, ...files);
  return (await download(page, /folded/i)).bytes.toString();
}

async function openWorker(t) {
  const worker = await startWorker(await buildEdge(await buildPage()), { vars: { WRITE_TOKEN: "secret" } });
  t.after(worker.stop);
  return worker;
}

async function foldedByWorker(worker, body) {
  return (await fetch(`${worker.url}/symbolicate?format=folded`, { method: "POST", body })).text();
}

/** Checks that the other hosts fold these files as the native command does. */
async function assertHostsAgree(t, worker, files, native) {
  assert.equal(foldedBy(files, process.execPath, await buildCommand()), native, "the command under Node");
  assert.equal(await foldedByAPI(files), native, "the API under Node");
  assert.equal(await foldedByPage(t, files), native, "the page in Chromium");
  const form = new FormData();
  for (const path of files) form.append("file", new Blob([readFileSync(path)]), basename(path));
  assert.equal(await foldedByWorker(worker, form), native, "the worker, with the symbol files");
}

const samplesIn = (folded, name) =>
  folded.split("\n").reduce((sum, line) => sum + (line.includes(name) ? Number(line.split(" ").at(-1)) : 0), 0);

const debugFile = (name) => corpus(`program/debug/gcc/${name}`);

test("native, Node, browser and edge give the same answer", async (t) => {
  const profile = corpus("samply-import/samply-gcc.json.gz");
  const symbols = ["demo.debug", "libgeom.so.debug"].map(debugFile);
  const native = foldedBy([profile, ...symbols], nativeCommand());
  // These are perf's own figures for the recording.
  assert.deepEqual([samplesIn(native, " "), samplesIn(native, "geom::potential")], [574, 195]);

  const worker = await openWorker(t);
  await assertHostsAgree(t, worker, [profile, ...symbols], native);
  for (const path of symbols) {
    const upload = { method: "PUT", body: readFileSync(path), headers: { Authorization: "Bearer secret" } };
    assert.match(await (await fetch(`${worker.url}/symbols`, upload)).text(), /"stored":\["/);
  }
  assert.equal(await foldedByWorker(worker, readFileSync(profile)), native, "the worker, from its store");
});

test("every host keeps names that only look mangled", async (t) => {
  // The listing is synthetic. The demangle library rejects _RNG2_seed by a panic, which it recovers from.
  const lines = ["0000000000001100 T _Reset", "0000000000001150 T _RNG2_seed", "00000000000012ec T last"];
  const listing = written(t, "libgeom.so.nm", lines.join("\n"));
  const files = [corpus("perf-gcc/perf.data"), debugFile("demo.debug"), listing];
  const native = foldedBy(files, nativeCommand());
  // _RNG2_seed stands where geom::potential is.
  assert.deepEqual([samplesIn(native, " "), samplesIn(native, ";_RNG2_seed ")], [574, 195]);
  assert.ok(samplesIn(native, ";_Reset ") > 0);
  await assertHostsAgree(t, await openWorker(t), files, native);
});
