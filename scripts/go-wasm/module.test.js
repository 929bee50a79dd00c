import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { cacheDir } from "../lib/paths.js";
import { limitMemory, shrink } from "./module.js";

// Growing a stack, collecting garbage and recovering all read the tables that are kept.
const program = `package main

import ("os"; "runtime")

func deep(n int, kept *[]int) int {
	if n == 0 { runtime.GC(); return (*kept)[1] }
	next := []int{n}
	return deep(n-1, &next) + (*kept)[0]
}

func report(what string) { println(what, recover().(error).Error()) }

func main() {
	if len(os.Args) > 1 { println(len(make([]byte, 64<<20))) }
	func() {
		defer report("recovered:")
		deep(2000, &[]int{0})
	}()
	panic("the end")
}`;

test("a shrunk program runs as before, and a limited one runs out of memory", () => {
  const [source, wasm] = ["main.go", "main.wasm"].map((name) => join(cacheDir("shrink-test"), name));
  writeFileSync(source, program);
  execFileSync("go", ["build", "-trimpath", "-o", wasm, source], {
    env: { ...process.env, GOOS: "js", GOARCH: "wasm" },
  });
  const runner = join(
    execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim(),
    "lib",
    "wasm",
    "wasm_exec_node.js",
  );
  const run = (bytes, ...args) => {
    writeFileSync(`${wasm}.edited`, bytes);
    return spawnSync(process.execPath, [runner, `${wasm}.edited`, ...args], { encoding: "utf8", env: {} }).stderr;
  };

  const whole = readFileSync(wasm);
  assert.match(run(whole, "allocate"), /^67108864\n.*main\.main\(\)\n.*main\.go:19/s);
  const shrunk = shrink(whole);
  assert.ok(gzipSync(shrunk).length < 0.88 * gzipSync(whole).length);
  assert.match(run(shrunk), /^recovered: .*index out of range.*panic: the end.*main\.main\(\)\n\s*\?:0/s);
  assert.match(run(limitMemory(shrunk, 32 << 20), "allocate"), /out of memory/);
});
