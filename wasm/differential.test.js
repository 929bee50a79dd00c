// The command as WebAssembly must print what the native one prints, byte for byte.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { corpus, corpusBytes } from "../scripts/lib/corpus.js";
import { assertSameAsNative } from "../scripts/lib/differential.js";
import { scratch, written } from "../web/test/helpers.js";

/** A profile of each kind, with its symbols and the format to write. */
const recordings = [
  ["perf-gcc/perf.data", "program/debug/gcc", "firefox"],
  ["perf-lld/perf-script-mmap.txt", "program/debug/lld", "speedscope"],
  ["perf-variants/gcc-zstd.perf.data", "program/bin/gcc", "folded"],
  ["samply-import/samply-lld.json.gz", "breakpad", "folded"],
  ["gperftools/cpu-lld.prof", "program/debug/lld", "pprof"],
  ["go/perf.data", "go/godemo.debug", "folded"],
  ["rust/v0/perf-script-mmap.txt", "rust/v0/books.debug", "folded"],
  ["node-jit/perf.data", "node-jit/perf-13308.map", "folded"],
  ["b2g/synthetic.json", "b2g/symbols", "syms"],
  ["macho/synthetic-arm64.json", "macho/fat", "firefox"],
  ["pe/synthetic.json", "pe/orbit.pdb", "firefox"],
  ["wasm/stripped.cpuprofile", "wasm/orbit.debug.wasm", "folded"],
  ["asan/report.txt", "program/debug/asan", "text"],
  ["sourcemap/terser.min.cpuprofile", "sourcemap/terser.min.js.map", "pprof"],
  ["sourcemap/chrome-trace.json", "sourcemap/esbuild.min.js.map", "firefox"],
  ["sourcemap/esbuild.min.safari.txt", "sourcemap/esbuild.min.js.map", "text"],
  ["traps/jemalloc/sampled.heap", "traps/jemalloc/catalog.debug", "folded"],
  ["cog/example/synthetic-64.cog.json", "cog/example", "folded"],
  ["factor/demo.perf-script.txt", "factor/demo.layout.image", "folded"],
  ["avm/controlflow-recursive.samples32.bin", "avm/controlflow-recursive.names.tsv", "folded"],
];

const symbolFiles = [
  "program/debug/gcc/libgeom.so.debug",
  "program/debug/lld/demo.debug",
  "program/debug/gcc/demo.nm",
  "rust/legacy/books.debug",
  "breakpad/libgeom.so/81A4B1421F116901405597FF7EA8A5E20/libgeom.so.sym",
  "macho/stripped/orbit.dSYM/Contents/Resources/DWARF/orbit",
  "pe/orbit.exe",
  "pe/orbit.pdb",
  "wasm/orbit.debug.wasm",
];

for (const [profile, symbols, format] of recordings) {
  test(`${profile} as ${format}`, async () => {
    const args = ["--no-system", "--format", format, "-o", "-", corpus(profile), "--symbols", corpus(symbols)];
    const { status, stdout, stderr } = await assertSameAsNative(args);
    assert.equal(status, 0, stderr);
    assert.notEqual(stdout, "");
  });
}

/** Synthetic damage, the same at each run: copies that are cut short, and copies with bytes overwritten. */
function damagedCopies(bytes, count) {
  let state = bytes.length;
  const below = (limit) => {
    state = (state * 48271) % 0x7fffffff;
    return state % limit;
  };
  return Array.from({ length: count }, (_, n) => {
    if (n % 3 === 0) return bytes.subarray(0, below(bytes.length));
    const copy = Buffer.from(bytes);
    for (let i = 0; i < 4 * n; i++) copy[below(copy.length)] = below(256);
    return copy;
  });
}

/** Writes damaged copies of corpus files, so that one run of the command meets them all. */
function damagedFiles(t, names, count) {
  const folder = scratch(t);
  return names.flatMap((name) =>
    damagedCopies(corpusBytes(name), count).map((bytes, n) => {
      const path = join(folder, `${name.replaceAll("/", "-")}.${n}`);
      writeFileSync(path, bytes);
      return path;
    }),
  );
}

test("every symbol in files of each format", async () => {
  const files = ["program", "b2g/symbols", "go/godemo.debug", "rust/v0/books.debug", ...symbolFiles].map(corpus);
  const { stdout } = await assertSameAsNative(["--no-system", "--dump-syms", "--all", ...files]);
  assert.match(stdout, /geom::potential/);
});

test("damaged symbol files", async (t) => {
  const files = damagedFiles(t, symbolFiles, 12);
  const { stdout, stderr } = await assertSameAsNative(["--no-system", "--dump-syms", "--all", ...files]);
  assert.match(stdout, /geom::potential/);
  assert.match(stderr, /damaged|cut short/);
});

test("damaged profiles", async (t) => {
  const profiles = recordings.map(([profile]) => profile);
  // A run reads only one profile, so the kinds take turns at being cut short and overwritten.
  const files = damagedFiles(t, profiles, 2).filter((_, n) => n % 4 === 0 || n % 4 === 3);
  const statuses = new Set();
  for (const file of files) {
    const args = ["top", "--no-system", "--json", file, "--symbols", corpus("program/debug/gcc")];
    statuses.add((await assertSameAsNative(args)).status);
  }
  assert.ok(statuses.has(0) && statuses.has(1), "some should be read in part, and some refused");
});

test("names that only look mangled", async (t) => {
  const lookalikes = ["_Reset", "_RAISE_SYNTAX_ERROR", "_RTC_Initialize", "_RNG2_seed", "_Zero", "___Zone", "?what"];
  const real = ["rust/v0/books.nm", "rust/legacy/books.nm", "program/debug/gcc/demo.nm", "pe/orbit.map"].flatMap(
    (name) =>
      corpusBytes(name)
        .toString()
        .match(/(?<=\s)(_[RZ]|\?)\S+/g),
  );
  const spoiled = real.flatMap((name) =>
    Array.from(name, (_, at) => [name.slice(0, at + 1), name.slice(0, at) + name.slice(at + 1)]).flat(),
  );
  const names = [...new Set([...lookalikes, ...spoiled])];
  const listing = names.map((name, n) => `${(0x1000 + 16 * n).toString(16).padStart(16, "0")} T ${name}\n`).join("");
  const { stdout } = await assertSameAsNative(["--dump-syms", "--all", written(t, "synthetic.nm", listing)]);
  for (const name of lookalikes) assert.ok(stdout.includes(` ${name}`), name);
  assert.ok(stdout.split("\n").length > names.length);
});
