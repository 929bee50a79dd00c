import assert from "node:assert/strict";
import { test } from "node:test";
import { toCSV } from "../model/csv.ts";
import { labelsFor, shorten, splitParameters } from "../model/names.ts";
import { matchSource, sourceLines } from "../model/source.ts";
import { describeWeight, formatInstant, formatWeight, signed, ticks } from "../model/units.ts";
import { FIRST_VIEW, parseView } from "../model/view.ts";

test("a long name loses its deepest brackets first", () => {
  const name = "void std::sort<It<int*, std::vector<int>>, Less>(It<int*, std::vector<int>>, Less) (.isra.0)";
  assert.equal(shorten(name, 100), name);
  assert.equal(shorten(name, 60), "void std::sort<It<…>, Less>(It<…>, Less) (.isra.0)");
  assert.equal(shorten(name, 20), "void std::sort<…>(…) (.isra.0)");
  assert.deepEqual(labelsFor(name).slice(1), [
    "std::sort<It<int*, std::vector<int>>, Less>",
    "std::sort<…>",
    "sort<…>",
  ]);
});

test("operators, anonymous namespaces and Rust's traits keep their brackets", () => {
  assert.deepEqual(splitParameters("A::operator()(int) const"), ["A::operator()", "(int) const"]);
  assert.equal(shorten("operator<<(std::ostream&, Vec<int>)", 10), "operator<<(…)");
  assert.equal(shorten("(anonymous namespace)::f(long, long)", 10), "(anonymous namespace)::f(…)");
  assert.equal(
    shorten("<books::Page<u8, 64> as books::Digest>::digest", 10),
    "<books::Page<…> as books::Digest>::digest",
  );
});

test("names of other languages are never shortened", () => {
  for (const name of [
    "Integer>>benchFib",
    "math:<",
    "main.(*Tree).walk",
    "(garbage collector)",
    "JS:*fill (work.js:3)",
  ]) {
    assert.deepEqual([shorten(name, 3), labelsFor(name)], [name, [name]]);
  }
});

test("weights have their units", () => {
  const spell = (value, unit) => formatWeight(value, { name: "", unit });
  assert.deepEqual(
    [
      spell(1234567, "count"),
      spell(1.12e9, "nanoseconds"),
      spell(999_900, "microseconds"),
      spell(4242648, "bytes"),
      spell(-512, "bytes"),
    ],
    ["1,234,567", "1.12 s", "1.00 s", "4.05 MiB", "-512 B"],
  );
  assert.equal(describeWeight(1, { name: "samples", unit: "count" }), "1 sample");
  assert.deepEqual(
    [3, -3, 0].map((change) => signed(change, String)),
    ["+3", "−3", "0"],
  );
});

test("a ruler has round steps, and enough decimals to tell them apart", () => {
  const { values, step } = ticks(1195, 1262, 4);
  assert.deepEqual(
    values.map((value) => formatInstant(value, step)),
    ["1.20 s", "1.22 s", "1.24 s", "1.26 s"],
  );
  assert.deepEqual(ticks(5, 5, 4).values, []);
});

test("CSV quotes what needs it, and defuses formulas but not negative numbers", () => {
  const row = ['f(a, "b")', "=1+1", "-[NSView draw]", "@x", " +1", -3];
  assert.equal(toCSV([row]), `"f(a, ""b"")",'=1+1,'-[NSView draw],'@x,' +1,-3\r\n`);
});

test("a source file matches by its longest run of whole trailing parts", () => {
  const files = ["app/src/util.c", "app/test/util.c", "old/test/util.c", "app/myutil.c"].map((path) => ({ path }));
  const match = (path) => matchSource(path, files).best.map((file) => file.path);
  assert.deepEqual(match("/build/out/../src/./util.c"), ["app/src/util.c"]);
  assert.deepEqual(match("C:\\Work\\SRC\\Util.c"), ["app/src/util.c"]);
  assert.deepEqual(match("/build/test/util.c"), ["app/test/util.c", "old/test/util.c"]);
  assert.deepEqual(match("/build/til.c"), []);
  assert.equal(matchSource("/usr/include/myutil.c", files).byNameOnly, true);
});

test("source is read with any line ending, a byte-order mark or as UTF-16", () => {
  for (const bytes of [
    Buffer.from("ä\n\nb\n"),
    Buffer.from("\ufeffä\r\n\r\nb"),
    Buffer.from("\ufeffä\r\n\r\nb", "utf16le"),
  ]) {
    assert.deepEqual(sourceLines(bytes), ["ä", "", "b"]);
  }
});

test("a saved view keeps what is sound and drops the rest", () => {
  const saved = { tab: "flame", range: [1, 2], zoom: [1, 0], steps: [{ kind: "focus" }], threads: "all", later: 1 };
  assert.deepEqual(parseView(JSON.stringify(saved)), { ...FIRST_VIEW, tab: "flame", range: [1, 2] });
  for (const json of ["", "null", "{"]) assert.deepEqual(parseView(json), FIRST_VIEW);
});
