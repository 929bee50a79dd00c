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
import { download, drop, openPage } from "../web/test/helpers.js";

const profile = corpus("samply-import/samply-gcc.json.gz");
const symbols = ["demo.debug", "libgeom.so.debug"].map((name) => corpus(`program/debug/gcc/${name}`));
const files = [profile, ...symbols];

/** @param {...string} command */
function foldedBy(...command) {
  const [program, ...args] = [...command, "--no-system", "--format", "folded", "-o", "-", ...files];
  return execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });
}

async function foldedByAPI() {
  await buildAPI();
  const { symbolicate } = await import(pathToFileURL(join(root, "dist", "node.js")).href);
  const result = await symbolicate(files);
  const folded = await result.export("folded");
  await result.close();
  return Buffer.from(folded).toString();
}

async function foldedByPage(t) {
  const page = await openPage(t);
  await drop(page, ...files);
  return (await download(page, /folded/i)).bytes.toString();
}

/** Returns the worker's answers: with the symbol files in the request, and from its store. */
async function foldedByWorker(t) {
  const worker = await startWorker(await buildEdge(await buildPage()), { vars: { WRITE_TOKEN: "secret" } });
  t.after(worker.stop);
  const post = async (body) =>
    (await fetch(`${worker.url}/symbolicate?format=folded`, { method: "POST", body })).text();
  const form = new FormData();
  for (const path of files) form.append("file", new Blob([readFileSync(path)]), basename(path));
  const sent = await post(form);
  for (const path of symbols) {
    const upload = { method: "PUT", body: readFileSync(path), headers: { Authorization: "Bearer secret" } };
    assert.match(await (await fetch(`${worker.url}/symbols`, upload)).text(), /"stored":\["/);
  }
  return { sent, stored: await post(readFileSync(profile)) };
}

test("native, Node, browser and edge give the same answer", async (t) => {
  const native = foldedBy(nativeCommand());

  // These are perf's own figures for the recording.
  const samplesIn = (name) =>
    native.split("\n").reduce((sum, line) => sum + (line.includes(name) ? Number(line.split(" ").at(-1)) : 0), 0);
  assert.deepEqual([samplesIn(" "), samplesIn("geom::potential")], [574, 195]);

  assert.equal(foldedBy(process.execPath, await buildCommand()), native, "the command under Node");
  assert.equal(await foldedByAPI(), native, "the API under Node");
  assert.equal(await foldedByPage(t), native, "the page in Chromium");
  const { sent, stored } = await foldedByWorker(t);
  assert.equal(sent, native, "the worker, with the symbol files");
  assert.equal(stored, native, "the worker, from its store");
});
