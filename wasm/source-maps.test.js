// A large real source map, that of our own page, held to Node's reader in the native and the WebAssembly command.
import assert from "node:assert/strict";
import { SourceMap } from "node:module";
import { basename } from "node:path";
import { test } from "node:test";
import { assertSameAsNative } from "../scripts/lib/differential.js";
import { bundle } from "../scripts/lib/wasm.js";
import { written } from "../web/test/helpers.js";

test("every call in a minified bundle gets the place that Node gives it, and a function", async (t) => {
  const { script } = await bundle("web/page/main.tsx", { minify: true, sourcemap: "inline", format: "esm" });
  const [code, inline] = script.split("//# sourceMappingURL=data:application/json;base64,");
  const reference = new SourceMap(JSON.parse(Buffer.from(inline, "base64")));
  const calls = code
    .split("\n")
    .flatMap((text, line) => [...text.matchAll(/[\w$]+\(/g)].map(({ index }) => reference.findEntry(line, index)))
    .filter((entry) => entry.originalSource);
  assert.ok(calls.length > 2000, `only ${calls.length} calls`);

  const frames = calls.map(
    (call) => `    at minified (/page.js:${call.generatedLine + 1}:${call.generatedColumn + 1})\n`,
  );
  const trace = written(t, "trace.txt", `Error\n${frames.join("")}`);
  const { stdout } = await assertSameAsNative(["--no-system", trace, written(t, "page.js", script)]);
  // The made-up name is not the script's, which casts doubt on every frame.
  const lines = stdout.replaceAll(" [guessed]", "").trim().split("\n").slice(1);
  assert.deepEqual(
    lines.map((line) => line.match(/([^/]+:\d+:\d+)\)?$/)[1]),
    calls.map((call) => `${basename(call.originalSource)}:${call.originalLine + 1}:${call.originalColumn + 1}`),
  );
  const unnamed = lines.filter((line) => line.includes("at minified"));
  assert.ok(unnamed.length < lines.length / 100, unnamed.join("\n"));
});
