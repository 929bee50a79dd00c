// Run with `node --test docs/examples/symbolicate.test.js`, after `npm install`.
// In your own project, point the paths at what your build and your profiler wrote.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { symbolicate } from "symdrop";

const corpus = new URL("../../testdata/corpus/", import.meta.url);
const symbols = [new URL("program/debug/gcc", corpus)];

test("the crash is in the check that we expect", async (t) => {
  // This could as well be the stderr of a child process.
  const stderr = await readFile(new URL("glibc-backtrace/gcc.txt", corpus), "utf8");
  const crash = await symbolicate([{ name: "stderr", data: stderr }], { symbols, signal: t.signal });
  t.after(() => crash.close());

  const backtrace = new TextDecoder().decode(await crash.export("text"));
  assert.match(backtrace, /demo::check\(int\).*main\.cpp:63/);
});

test("geom::potential stays within its budget", async (t) => {
  const profile = await symbolicate([new URL("perf-gcc/perf.data", corpus)], { symbols, signal: t.signal });
  t.after(() => profile.close());

  // With the wrong symbols no function has the name, and every budget would seem to be met.
  const library = profile.modules.find((module) => module.name === "libgeom.so");
  assert.equal(library.status, "matched", library.hint);

  const { total, rows } = await profile.top();
  const share = rows.find((row) => row.function.startsWith("geom::potential")).self / total;
  assert.ok(share < 0.4, `it takes ${(100 * share).toFixed(1)}% of the samples`);
});
