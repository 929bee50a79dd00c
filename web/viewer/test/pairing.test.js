// The command line runs the same cases, in cmd/symdrop/top_pairing_test.go.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { changes, compare, pairFuncs } from "../model/diff.ts";
import { funcName } from "../model/funcs.ts";
import { withoutCloneSuffix } from "../model/names.ts";
import { analyse, profileOf } from "./profile.ts";

const { cases, clones } = JSON.parse(readFileSync(new URL("../../../testdata/pairing.json", import.meta.url), "utf8"));
const profileOfStacks = (stacks) => profileOf(Object.entries(stacks).map(([stack, weight]) => ({ stack, weight })));

for (const { name, normalize = false, rows, ...sides } of cases) {
  test(name, () => {
    const [before, after] = [sides.before, sides.after].map(profileOfStacks);
    const pairing = pairFuncs(before, after);
    const got = changes(compare(analyse(before), analyse(after), pairing, normalize)).map((row) => {
      const { profile, func, home } = pairing.funcs[row.key];
      return [
        funcName(profile, func) + (home && ` [in ${home}]`),
        row.selfAfter - row.selfBefore,
        row.totalAfter - row.totalBefore,
      ];
    });
    assert.deepEqual(got, rows);
  });
}

test("a compiler's suffix for a clone is dropped, and nothing else", () => {
  assert.deepEqual(Object.keys(clones).map(withoutCloneSuffix), Object.values(clones));
});
