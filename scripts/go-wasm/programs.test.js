import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { edit } from "./edit/edit.js";
import { listPrograms, runBothWays, testFolder } from "./programs.js";
import { readRecord } from "./record.js";
import { goVersion } from "./toolchain.js";
import { withoutTracebacks } from "./tracebacks.js";

const passed = readRecord().versions[goVersion];
const skip =
  (!existsSync(testFolder) && "this Go was installed without its test folder") ||
  (!passed && `${goVersion} gets the plain build, without the edit`);
const programs = skip ? [] : listPrograms();

/** With the flag of the other builds, Go finds the standard library already compiled. */
const buildFlags = ["-trimpath"];

/** They resume functions in every way that the runtime has, and read their own stack traces. */
const quickPart = [
  "recover.go",
  "recover1.go",
  "recover2.go",
  "recover3.go",
  "deferprint.go",
  "goprint.go",
  "inline_callers.go",
  "maymorestack.go",
  "range4.go",
  "chan/select3.go",
];

test("the record counts all of Go's test programs", { skip }, () => {
  assert.equal(programs.length, passed.programs);
});

for (const name of quickPart) {
  test(`Go's test/${name} passes plain and edited`, { skip }, () => {
    const program = programs.find((program) => program.name === name);
    assert.deepEqual(runBothWays(program, edit, buildFlags), { plain: "", edited: "" });
  });
}

const stripped = (wasm) => withoutTracebacks(edit(wasm));

// They recover, also through wrappers and reflect's stubs, call methods on nil, and move and scan stacks.
for (const name of ["recover.go", "method.go", "stack.go", "stackobj.go"]) {
  test(`Go's test/${name} passes without tracebacks`, { skip }, () => {
    const program = programs.find((program) => program.name === name);
    assert.deepEqual(runBothWays(program, stripped, buildFlags), { plain: "", edited: "" });
  });
}

test("without tracebacks, a program cannot name its callers", { skip }, () => {
  const program = programs.find(({ name }) => name === "inline_callers.go");
  assert.notEqual(runBothWays(program, stripped, buildFlags).edited, "");
});

test("an edit that changes what a program prints is caught", { skip }, () => {
  const program = programs.find(({ name }) => name === "helloworld.go");
  const misspell = (wasm) => Buffer.from(wasm.toString("latin1").replaceAll("hello, world", "jello, world"), "latin1");
  const { plain, edited } = runBothWays(program, misspell, buildFlags);
  assert.equal(plain, "");
  assert.match(edited, /ended with 0 and printed:\njello, world/);
});
