// The command line as wasm under Node, beside the native one.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { buildCommand } from "../../scripts/build.js";
import { corpus, corpusBytes } from "../../scripts/lib/corpus.js";
import { nativeCommand } from "../../scripts/lib/native.js";

const dir = mkdtempSync(join(tmpdir(), "symdrop-"));
after(() => rmSync(dir, { recursive: true }));
const wasm = [process.execPath, await buildCommand()];
const native = [nativeCommand()];

const profile = corpus("samply-import/samply-gcc.json.gz");
const symbols = corpus("program/debug/gcc");

function run([program, ...first], args, options = {}) {
  const { status, stdout, stderr } = spawnSync(program, [...first, ...args], {
    cwd: dir,
    encoding: "latin1",
    ...options,
  });
  return { status, stdout, stderr };
}

function runBoth(args, options) {
  const result = run(wasm, args, options);
  assert.deepEqual(result, run(native, args, options));
  return result;
}

test("output, messages and exit codes are the same, byte for byte", () => {
  assert.equal(JSON.parse(runBoth(["top", "--json", "--no-system", profile, symbols]).stdout).total, 574);
  assert.equal(
    runBoth(["--no-system", "--format", "pprof", "-o", "-", corpus("perf-gcc/perf.data"), symbols]).status,
    0,
  );
  assert.equal(runBoth(["top", "--no-system", "--fail-above", "potential=10", profile, symbols]).status, 3);
  assert.equal(runBoth(["top"]).status, 2);
});

test("standard input is read", () => {
  const { stdout } = runBoth(["--no-system", "-", symbols], { input: corpusBytes("glibc-backtrace/gcc.txt") });
  assert.match(stdout, /main\.cpp:55/);
});

test("started as addr2line, it answers a line while stdin is still open", async () => {
  for (const [name, command] of [
    ["aarch64-linux-gnu-addr2line", wasm],
    ["addr2line.exe", native],
  ]) {
    symlinkSync(command.at(-1), join(dir, name));
    const [program, ...first] = command.with(-1, join(dir, name));
    const tool = spawn(program, [...first, "-fCspe", join(symbols, "demo.debug")]);
    const answers = createInterface(tool.stdout)[Symbol.asyncIterator]();
    try {
      tool.stdin.write("main\n");
      assert.match((await answers.next()).value, /^main at main\.cpp:\d+$/);
      tool.stdin.write(",\n");
      assert.equal((await answers.next()).value, "?? ??:0");
    } finally {
      tool.stdin.end();
    }
  }
  const input = `"${corpus("program/debug/lld/demo.debug")}" 0x314c\nabsent 0x1\nnonsense\n`;
  assert.match(runBoth(["llvm-symbolizer", "--output-style=JSON"], { input }).stdout, /stl_heap\.h/);
});

test("a file is written to a relative path", () => {
  for (const [command, name] of [
    [wasm, "wasm.json.gz"],
    [native, "native.json.gz"],
  ]) {
    assert.equal(run(command, ["--no-system", "-o", name, profile, symbols]).status, 0);
  }
  assert.deepEqual(readFileSync(join(dir, "wasm.json.gz")), readFileSync(join(dir, "native.json.gz")));
});

test("1,000 paths and a large environment get through", () => {
  const paths = Array.from({ length: 1000 }, (_, index) => join(dir, `größe-${index}.nm`));
  for (const path of paths) writeFileSync(path, "0000000000001000 T main\n0000000000001100 T other\n");
  const env = { ...process.env, PADDING: "x".repeat(20_000), PRODUCT_OUT: corpus("b2g/symbols") };
  const { stdout } = runBoth(["top", "--json", ...paths, corpus("b2g/synthetic.json")], { env });
  assert.match(stdout, /integrate/);
});

test("what needs a socket asks for the native build", () => {
  const { status, stderr } = run(wasm, ["serve"]);
  assert.equal(status, 2);
  assert.match(stderr, /native/);
});
