import assert from "node:assert/strict";
import { test } from "node:test";
import { buildAPI } from "../../scripts/build.js";
import { makeCore, needsCores } from "../../scripts/lib/cores.js";
import { scratch } from "../test/helpers.js";
import { symdrop } from "../test/viewer-helpers.js";

await buildAPI();
const { symbolicate } = await import("symdrop");

test(
  "a core's variables are exported only on request, and as the native command prints them",
  needsCores,
  async (t) => {
    const [core, program] = makeCore(scratch(t), "symtab/internal/variables/testdata/kinds.c.txt");
    const result = await symbolicate([core, program]);
    t.after(() => result.close());
    const exported = async (format, locals) => new TextDecoder().decode(await result.export(format, { locals }));

    const { reason, threads } = JSON.parse(await exported("json", true));
    assert.equal(reason, "SIGSEGV");
    assert.deepEqual(threads[0].frames[0].variables[0], { name: "depth", type: "int", value: "10" });
    for (const format of ["text", "json"]) {
      assert.equal(await exported(format, true), symdrop("--format", format, "--locals", core, program));
      assert.match(await exported(format, true), /-5000000000/);
      assert.doesNotMatch(await exported(format), /-5000000000/);
    }
  },
);
