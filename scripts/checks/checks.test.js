// The test runners, on synthetic tests that pass, skip and fail.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { goTest } from "./go-test.js";
import { nodeTest } from "./node-test.js";
import { describeSkips, isForMissingTool } from "./skips.js";

const cwd = mkdtempSync(join(tmpdir(), "symdrop-"));
after(() => rmSync(cwd, { recursive: true }));

test("Go's skips are gathered, and its failures and crashes are shown", async () => {
  writeFileSync(join(cwd, "go.mod"), "module sample\n");
  writeFileSync(
    join(cwd, "sample_test.go"),
    `package sample
    import ("os"; "testing")
    func TestPasses(t *testing.T) { t.Log("quiet") }
    func TestSkips(t *testing.T) { t.Run("inner", func(t *testing.T) { t.Log("first"); t.Skip("dwz is not installed") }) }
    func TestFails(t *testing.T) { t.Error("wrong name") }
    func TestDies(t *testing.T) { t.Log("last words"); os.Exit(3) }`,
  );
  const skips = [];
  let printed = "";
  const run = (...args) =>
    goTest(
      ["-vet=off", ...args],
      { cwd },
      (skip) => skips.push(skip),
      (text) => {
        printed += text;
      },
    );
  await run("-run=Passes|Skips");
  assert.deepEqual(skips, [{ test: "sample: TestSkips/inner", reason: "dwz is not installed" }]);
  assert.match(printed, /^ok\s+sample\s+\S+\n$/);
  await assert.rejects(run());
  assert.match(printed, /wrong name.*last words/s);
});

test("Node's skips are gathered, and its failures fail", () => {
  const head = `import { test } from "node:test";`;
  writeFileSync(
    join(cwd, "skips.test.mjs"),
    `${head} test("runs", () => {}); test("early", { skip: "one" }); test("late", (t) => t.skip("two"));`,
  );
  writeFileSync(join(cwd, "fails.test.mjs"), `${head} test("fails", () => { throw new Error(); });`);
  const options = { cwd, stdio: "ignore", env: { ...process.env, NODE_TEST_CONTEXT: undefined } };
  const skips = [];
  nodeTest(["skips.test.mjs"], options, (skip) => skips.push(skip));
  assert.equal(describeSkips(skips), "Skipped, because\n  one\n      early\n  two\n      late");
  assert.throws(() => nodeTest(["fails.test.mjs"], options, () => {}), /failed/);
});

test("a missing tool is told from another project's absent file", () => {
  assert.ok(isForMissingTool({ reason: "llvm-symbolizer is not installed" }));
  assert.ok(!isForMissingTool({ reason: "public/a.pb belongs to another project and is not here" }));
});
