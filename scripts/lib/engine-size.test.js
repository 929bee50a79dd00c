import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { buildPage } from "../build.js";
import { getsEdit } from "../go-wasm/record.js";
import { engineSizeLimit, gzipEngine } from "./engine-size.js";
import { root } from "./paths.js";

test("the engine stays within its download size", async (t) => {
  await buildPage();
  const engine = readFileSync(join(root, "dist", "engine.wasm"));
  if (!getsEdit(engine)) return t.skip("this is Go's plain build, which is larger");
  const { length } = gzipEngine(engine);
  assert.ok(length <= engineSizeLimit, `It has ${length} bytes. docs/wasm-build.md says how to make it smaller.`);
});
