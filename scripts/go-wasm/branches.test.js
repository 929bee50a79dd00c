import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cacheDir, root } from "../lib/paths.js";
import { edit } from "./edit/edit.js";

// Each function is left and entered again in the middle, in another kind of control flow.
const program = `package main

import ("iter"; "os"; "runtime"; "strconv")

func tangle(n int) (sum int) {
	if n%2 == 0 { goto middle }
top:
	sum += n
	runtime.Gosched()
middle:
	sum = sum*3 % 1009
	if n--; n%5 == 0 { runtime.Gosched(); sum++ }
	if n > 0 { goto top }
	return sum
}

func nested(to chan<- int) {
	defer close(to)
outer:
	for i := range 9 {
		for j := range 9 {
			switch (i*j + i) % 8 {
			case 0: continue outer
			case 1: to <- i
			case 2, 3: to <- j; fallthrough
			case 4: runtime.GC()
			case 5: if i > 7 { break outer }
			case 6: for k := range j { to <- k }
			}
		}
	}
}

func recovering(n int) (sum int) {
	defer func() { if recover() != nil { sum = -sum } }()
	for i := range n {
		defer func() { sum = 2*sum + i; runtime.Gosched() }()
		sum += 100 / (4 - i)
	}
	return sum
}

// With one defer and a panic at its end, it is resumed in code that no jump or call leads to.
func failing(n int) (result int) {
	defer func() { result += recover().(int) }()
	for i := range n { result += i }
	panic(n)
}

// A recovered panic must not cancel Goexit, so the runtime resumes that in place of this function.
func exiting(n int, to chan<- int) {
	defer func() { to <- n }()
	defer func() { for range n { n += recoverNil() }; recover() }()
	defer panic(0)
	runtime.Goexit()
}

func recoverNil() (sum int) {
	defer func() { recover() }()
	for p := new(*int); ; p = nil { if sum++; *p != nil { return -1 } }
}

func deep(n int) (sum int) {
	for i := 0; i < 2 && n > 0; i++ { if sum += n; i == 0 { sum += deep(n - 1) } }
	return sum
}

func main() {
	say := func(n int) { os.Stdout.WriteString(strconv.Itoa(n) + " ") }
	for n := range 12 { say(tangle(n)); say(recovering(n)); say(failing(n)) }
	numbers := make(chan int)
	go exiting(3, numbers)
	say(<-numbers)
	go nested(numbers)
	next, _ := iter.Pull(func(yield func(int) bool) { for n := range numbers { yield(n) } })
	for n, more := next(); more; n, more = next() { say(n) }
	say(deep(1500))
}`;

test("a program with rewritten branches prints what its native build prints", () => {
  const [source, wasm] = ["main.go", "main.wasm"].map((name) => join(cacheDir("branches-test"), name));
  writeFileSync(source, program);
  const env = { ...process.env, GOOS: "js", GOARCH: "wasm" };
  execFileSync("go", ["build", "-trimpath", "-o", wasm, source], { env });
  assert.ok(!edit(readFileSync(wasm)).equals(readFileSync(wasm)));

  const printed = (command, ...args) =>
    execFileSync(command, args, { encoding: "utf8", env: { ...process.env, SYMDROP_WASM_EDIT: "on" } });
  const native = printed("go", "run", source);
  assert.match(native, /^(-?\d+ ){50,}$/);
  assert.equal(printed(process.execPath, join(root, "scripts/go-wasm/run.js"), wasm), native);
});
