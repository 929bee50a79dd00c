// The command as WebAssembly must print what the native one prints, on large real files too.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { workload } from "../scripts/bench/workloads.js";
import { assertSameAsNative } from "../scripts/lib/differential.js";
import { findProgram } from "../scripts/lib/paths.js";

const missing = ["apt-get", "readelf"].find((tool) => !findProgram(tool));
const skip = missing ? `${missing} is not installed` : false;
const count = 40_000;

for (const name of ["py", "libstdcxx"]) {
  test(`${count} addresses and every symbol of ${name}`, { skip }, async () => {
    const { path, addressFile } = workload(name, count);
    const { stdout } = await assertSameAsNative(["lookup", "--json", "-e", path], readFileSync(addressFile, "utf8"));
    const answers = stdout.trimEnd().split("\n");
    assert.equal(answers.length, count);
    assert.ok(answers.filter((answer) => JSON.parse(answer).frames[0]?.line).length > 0.9 * count);

    const symbols = await assertSameAsNative(["--no-system", "--dump-syms", "--all", path]);
    assert.ok(symbols.stdout.split("\n").length > 5000);
  });
}
