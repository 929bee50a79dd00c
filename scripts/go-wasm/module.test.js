import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { cacheDir } from "../lib/paths.js";
import { buildWasm } from "../lib/wasm.js";
import { edit } from "./edit/edit.js";
import { findModule } from "./edit/function-table.js";
import { findSection, sectionId } from "./edit/sections.js";
import { readSegments } from "./edit/segments.js";
import { goVersionOf, limitMemory } from "./module.js";
import { goVersion, nodeArguments } from "./toolchain.js";

const program = `package main

func main() {
	println(len(make([]byte, 64<<20)))
	panic("the end")
}`;

const [source, wasm] = ["main.go", "main.wasm"].map((name) => join(cacheDir("module-test"), name));
writeFileSync(source, program);
execFileSync("go", ["build", "-trimpath", "-o", wasm, source], { env: { ...process.env, GOOS: "js", GOARCH: "wasm" } });
const linked = readFileSync(wasm);

function stderrOf(bytes) {
  writeFileSync(`${wasm}.edited`, bytes);
  return spawnSync(process.execPath, [...nodeArguments, `${wasm}.edited`], { encoding: "utf8", env: {} }).stderr;
}

test("an edited program is smaller gzipped, has the same memory outside the table of buckets, and keeps its stack traces", () => {
  const edited = edit(linked);
  assert.ok(gzipSync(edited).length < gzipSync(linked).length);
  const memoryOf = (bytes) => readSegments(findSection(bytes, sectionId.data).content);
  const [before, after] = [memoryOf(linked), memoryOf(edited)];
  // In the runtime's moduledata these are findfunctab, minpc and maxpc. A bucket has 20 bytes for 4,096 counters.
  const [start, lowest, highest] = [19, 20, 21].map((word) => before.readUInt32LE(findModule(before) + 8 * word));
  const withoutBuckets = (memory) => memory.fill(0, start, start + 20 * Math.floor((highest - lowest) / 4096));
  assert.ok(withoutBuckets(after).equals(withoutBuckets(before)));
  assert.match(stderrOf(edited), /^67108864\npanic: the end.*main\.main\(\)\n.*main\.go:5/s);
});

test("a program with limited memory runs out of it", () => {
  assert.match(stderrOf(limitMemory(linked, 32 << 20)), /out of memory/);
});

test("a program tells the Go version that linked it", () => {
  assert.equal(goVersionOf(linked), goVersion);
});

test("SYMDROP_WASM_EDIT decides whether the build ships the linker's own output", async (t) => {
  t.after(() => delete process.env.SYMDROP_WASM_EDIT);
  const built = async (choice) => {
    process.env.SYMDROP_WASM_EDIT = choice;
    await buildWasm(source, join(cacheDir("module-test"), "switched.wasm"));
    return readFileSync(join(cacheDir("module-test"), "switched.wasm"));
  };
  const [on, off] = [await built("on"), await built("off")];
  const plain = readFileSync(join(cacheDir("build"), "switched.wasm"));
  assert.ok(off.equals(plain));
  assert.ok(on.equals(edit(plain)));
  await assert.rejects(built("no"), /must be "on" or "off"/);
});
