import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { buildAPI } from "../../scripts/build.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { nativeCommand } from "../../scripts/lib/native.js";

await buildAPI();
const { symbolicate } = await import("symdrop");

const open = async (t, files) => {
  const result = await symbolicate(files);
  t.after(result.close);
  return result;
};
const native = (...args) =>
  JSON.parse(
    execFileSync(nativeCommand(), ["annotate", "--no-system", "--json", ...args], { stdio: "pipe", maxBuffer: 1e8 }),
  );

test("WebAssembly lists the instructions that the native command does, for both CPUs", async (t) => {
  const x86 = ["perf-lld/perf.data", "program/bin/lld", "program/debug/lld"].map((name) => corpus(name));
  const result = await open(t, x86);
  assert.deepEqual(await result.annotate(/./), native(".", ...x86));
  assert.deepEqual(await result.annotate("^_start$|visit", { all: true }), native("--all", "^_start$|visit", ...x86));
  assert.deepEqual(await result.annotate("crunch", { time: [0, 0.2] }), native("--time", "0-0.2", "crunch", ...x86));
  assert.deepEqual(await result.annotate("no such function"), []);

  const arm64 = ["macho/synthetic-arm64.json", "macho/arm64/orbit"].map((name) => corpus(name));
  assert.deepEqual(await (await open(t, arm64)).annotate("."), native(".", ...arm64));
});

test("a debug file alone asks for the binary, which a saved report can take later", async (t) => {
  const debug = corpus("program/debug/gcc/libgeom.so.debug");
  const result = await open(t, [corpus("perf-gcc/perf.data"), debug]);
  const [lacking] = await result.annotate("potential");
  assert.deepEqual([lacking.self, lacking.instructions], [195, []]);
  assert.match(lacking.problem, /^Add the binary libgeom.so itself/);

  const report = { name: "report.html", data: await result.export("html") };
  for (const more of [[debug], []]) {
    const reopened = await open(t, [report, corpus("program/bin/gcc/libgeom.so"), ...more]);
    const [{ instructions }] = await reopened.annotate("crunch");
    // As `perf annotate -n` counts it.
    assert.equal(instructions.find(({ address }) => address === "0x113a").self, 64);
  }
});
