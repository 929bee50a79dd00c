import assert from "node:assert/strict";
import { test } from "node:test";
import { editHash, getsEdit, readRecord, whyUnproven } from "./record.js";

/** A synthetic module that holds only the section in which Go's linker writes its version. */
function linkedBy(version) {
  const sized = (text) => String.fromCharCode(text.length) + text;
  const section = `${sized("producers")}\x01${sized("language")}\x01${sized("Go")}${sized(version)}`;
  return Buffer.from(`\0asm\x01\0\0\0\0${sized(section)}`, "latin1");
}

test("the edit has not changed since it passed Go's test programs", () => {
  assert.equal(readRecord().edit, editHash(), "Run node scripts/go-wasm/suite.js, and commit passed.json.");
});

test("a changed edit counts as unproven on every version", () => {
  const record = { ...readRecord(), edit: "another" };
  assert.match(whyUnproven(Object.keys(record.versions)[0], record), /has changed/);
});

test("a Go version outside the record gets the plain build, with one notice", (t) => {
  delete process.env.SYMDROP_WASM_EDIT;
  const { mock } = t.mock.method(console, "warn", () => {});
  assert.equal(getsEdit(linkedBy(Object.keys(readRecord().versions)[0])), true);
  assert.equal(mock.callCount(), 0);
  assert.deepEqual([getsEdit(linkedBy("go1.99.0")), getsEdit(linkedBy("go1.99.0"))], [false, false]);
  assert.equal(mock.callCount(), 1);
  assert.match(mock.calls[0].arguments[0], /plain WebAssembly.*go1\.99\.0/);
});
