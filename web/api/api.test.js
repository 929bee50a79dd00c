// The expected figures are those of testdata/corpus/README.md and its truth files.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { buildAPI } from "../../scripts/build.js";
import { launchChromium } from "../../scripts/lib/chromium.js";
import { corpus, corpusBytes } from "../../scripts/lib/corpus.js";
import { needsChromium } from "../../scripts/lib/find-chromium.js";

await buildAPI();
const { lookup, symbolicate } = await import("symdrop");

const profile = corpus("samply-import/samply-gcc.json.gz");
const symbols = ["demo.debug", "libgeom.so.debug"].map((name) => corpus(`program/debug/gcc/${name}`));
const text = (bytes) => new TextDecoder().decode(bytes);

test("guessed and folded names are marked, and a stripped binary is not the whole answer", async () => {
  const rowsOf = async (...names) => {
    const result = await symbolicate(names.map((name) => corpus(`traps/${name}`)));
    const { rows } = await result.top();
    await result.close();
    return rows;
  };
  const [guess] = await rowsOf("guessed/profile.txt", "guessed/solver.debug");
  assert.deepEqual([guess.function, guess.guessed, guess.also], ["relax_grid", true, undefined]);
  const [fold] = await rowsOf("icf/perf.data", "icf/packer.debug");
  assert.deepEqual([fold.function, ...fold.also].sort(), ["checksum_header", "checksum_payload"]);
  assert.equal(fold.guessed, undefined);

  const stripped = await symbolicate([profile, corpus("program/bin/gcc/demo")]);
  const { status, needsDebugFile } = stripped.modules.find(({ name }) => name === "demo");
  assert.deepEqual([status, needsDebugFile], ["matched", true]);
  await stripped.close();
});

test("a profile and a folder of symbols give the hot line, with progress", async () => {
  const stages = new Set();
  const result = await symbolicate([profile, pathToFileURL(corpus("program/debug"))], {
    onProgress: ({ stage }) => stages.add(stage),
  });
  assert.deepEqual([...stages], ["scanning", "reading", "resolving"]);
  assert.equal(result.modules.find(({ name }) => name === "libgeom.so").status, "matched");
  const { total, rows } = await result.top({ by: "line" });
  assert.deepEqual([total, rows[0].file.split("/").at(-1), rows[0].line, rows[0].self], [574, "geom.cpp", 19, 146]);

  const counts = text(await result.export("folded")).match(/\d+$/gm);
  assert.equal(
    counts.reduce((sum, count) => sum + Number(count), 0),
    574,
  );
  assert.match(text(await result.export("html")), /^<!doctype html>/);
  await assert.rejects(result.export("bmp"), /no format "bmp"/);

  await result.close();
  assert.equal((await result.top()).total, 574, "a closed result reads its files again");
  await result.close();
});

test("what onProgress throws rejects the call", async () => {
  const error = new Error("from the callback");
  const thrower = () => {
    throw error;
  };
  const result = await symbolicate([profile, ...symbols]);
  for (const onProgress of [thrower, () => Promise.reject(error)]) {
    await assert.rejects(symbolicate([profile, ...symbols], { onProgress }), error);
    await assert.rejects(lookup([symbols[0]], [0x1d5d], { onProgress }), error);
    await result.close(); // The next call reads the files again, and so has progress to tell.
    await assert.rejects(result.top({ onProgress }), error);
    assert.equal((await result.top()).total, 574);
  }
  await result.close();
});

test("files may be given as bytes, text or File objects, and assigned to modules", async () => {
  const result = await symbolicate(
    [
      { name: "crash.txt", data: text(corpusBytes("glibc-backtrace/gcc.txt")) },
      { name: "listing", data: corpusBytes("program/debug/gcc/demo.nm") },
      new File([corpusBytes("program/debug/gcc/libgeom.so.debug")], "libgeom.so.debug"),
      { name: "notes", data: "nothing to see" },
    ],
    { assign: { demo: "listing" } },
  );
  assert.match(text(await result.export("text")), /dump_and_exit[\s\S]*geom::visit.*geom\.cpp:28/);
  assert.match(result.warnings[0], /^notes: it is text/);
  await result.close();
});

test("lookup answers as llvm-symbolizer did, in the order asked", async () => {
  const truth = JSON.parse(text(corpusBytes("glibc-backtrace/gcc.truth.json")))
    .frames.slice(0, 2)
    .reverse();
  const { results } = await lookup([symbols[0]], [BigInt(truth[0].lookup_vaddr), truth[1].lookup_vaddr, 0]);
  assert.deepEqual(
    results.map(({ frames }) => frames.map(({ line }) => line)),
    [...truth.map((frame) => frame.inline_chain_innermost_first.map(({ line }) => line)), []],
  );
});

test("mistakes are refused with the way out", async () => {
  await assert.rejects(symbolicate(profile), /Give the files as an array/);
  await assert.rejects(symbolicate(["no/such/file"]), { code: "ENOENT" });
  await assert.rejects(symbolicate(symbols), /None of the files is a profile/);
  await assert.rejects(symbolicate([corpus("samply-import")]), /several profiles.*"profile" option/);
  await assert.rejects(lookup(symbols, [1]), /give the files of one build/);
  await assert.rejects(lookup([symbols[0]], [2 ** 63]), /give a bigint/);
});

test("a signal stops the work, before it starts or in the middle", async () => {
  await assert.rejects(symbolicate([profile], { signal: AbortSignal.abort() }), { name: "AbortError" });
  const controller = new AbortController();
  const onProgress = () => controller.abort(new Error("enough"));
  await assert.rejects(symbolicate([profile, ...symbols], { signal: controller.signal, onProgress }), /enough/);
});

test("the same module works in a browser", needsChromium(), async (t) => {
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  // Every request is answered here, so none leaves the browser.
  await page.route("**", (route) => {
    const name = new URL(route.request().url()).pathname;
    if (name === "/") return route.fulfill({ contentType: "text/html", body: '<input type="file" multiple>' });
    const body = readFileSync(new URL(`../../dist${name}`, import.meta.url));
    return route.fulfill({ contentType: name.endsWith(".js") ? "text/javascript" : "application/octet-stream", body });
  });
  await page.goto("http://localhost/");
  await page.setInputFiles("input", [profile, ...symbols]);
  const { total, rows } = await page.evaluate(async () => {
    const { symbolicate } = await import("/browser.js");
    return (await symbolicate(document.querySelector("input").files)).top({ noInline: true });
  });
  assert.deepEqual([total, rows[0].function.split("(")[0], rows[0].self], [574, "geom::potential", 195]);
});

test("several recordings are summed, each with its own build's symbols", async () => {
  const files = ["perf-gcc/perf.data", "perf-lld/perf.data", "program/debug"].map(corpus);
  await assert.rejects(symbolicate(files), /several profiles.*"merge"/);
  const result = await symbolicate(files, { merge: true });
  const { total, rows } = await result.top({ noInline: true });
  assert.deepEqual([total, rows[0].self], [574 + 549, 195 + 194]);
  assert.match(result.warnings.join(), /different builds/);
  await result.close();
  await assert.rejects(symbolicate([files[0], corpus("go/heap.pb.gz")], { merge: true }), /measure different things/);
});

// The figures are perf report's, as in cmd/symdrop/top_filter_test.go.
test("filters, my code, a comparison and the regression gate", async () => {
  const result = await symbolicate(["perf-gcc/perf.data", "program/debug"].map(corpus), {
    base: [corpus("perf-lld/perf.data")],
  });
  const totalOf = async (filter) => (await result.top(filter)).total;
  assert.equal(await totalOf({ thread: /WORKER/gi }), 339);
  assert.equal(await totalOf({ process: "demo", thread: 10029, time: [0.1, 0.3] }), 99);
  assert.equal(await totalOf({ time: [0, Infinity] }), 574);
  await assert.rejects(totalOf({ thread: "1002" }), /There are: demo \(10027\), geom worker \(10029\)/);
  await assert.rejects(totalOf({ time: "5-6" }), /no sample lies in/);
  const mine = await result.top({ by: "line", mine: "^src/" });
  assert.equal(mine.rows.find(({ file, line }) => file === "src/main.cpp" && line === 34).self, 48);
  assert.match(mine.narrowed, /\^src\//);

  const { baseTotal, rows } = await result.compare();
  const sort = rows.find((row) => row.function.includes("__introsort_loop"));
  assert.deepEqual([baseTotal, sort.baseTotal, sort.total, sort.totalDelta < sort.totalNoise], [549, 35, 40, true]);
  assert.equal(result.base.modules.find(({ name }) => name === "demo").status, "matched");
  const verdict = async (...gate) => {
    const { failed, unmatched, baseWeight, weight } = await result.checkRegression(...gate);
    return [failed, unmatched, baseWeight, weight];
  };
  assert.deepEqual(await verdict(/crunch/, 5), [false, false, 117, 126]);
  assert.deepEqual(await verdict("::dot", 5), [true, false, 1, 15]);
  assert.deepEqual(await verdict("crunch", 5, { thread: "^demo" }), [true, true, 0, 0]);
  await assert.rejects(verdict("crunch", NaN), /percentage/);
  await result.close();
});
