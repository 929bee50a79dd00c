// The command line runs the same cases, in profile/internal/analyze/compare_test.go.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Analysis, shapeProfile } from "../model/analysis.ts";
import { changes, compare, diffTree } from "../model/diff.ts";
import { funcName } from "../model/funcs.ts";
import { isNoise } from "../model/noise.ts";
import { pairFuncs, resolvePairedSteps } from "../model/pairing.ts";
import { ownName, withoutCloneSuffix, withoutLambdas } from "../model/spelling.ts";
import { analyse, profileOf, step } from "./profile.ts";

const table = (name) => JSON.parse(readFileSync(new URL(`../../../testdata/${name}`, import.meta.url), "utf8"));
const { cases, clones, ownNames } = table("pairing.json");

/** The names in the table hold two characters that mean something else to `profileOf`. */
function profileOfStacks(stacks) {
  const disguised = (stack) => stack.replaceAll(">", "›").replaceAll("#", "♯");
  const profile = profileOf(Object.entries(stacks).map(([stack, weight]) => ({ stack: disguised(stack), weight })));
  return { ...profile, string: (id) => profile.string(id).replaceAll("›", ">").replaceAll("♯", "#") };
}

function rowsOf(comparison) {
  return changes(comparison).map((row) => {
    const { profile, func, home } = comparison.pairing.funcs[row.key];
    const name = funcName(profile, func) + (home && ` [in ${home}]`);
    return [name, row.selfAfter - row.selfBefore, row.totalAfter - row.totalBefore];
  });
}

for (const { name, normalize = false, rows, ...sides } of cases) {
  test(name, () => {
    const [before, after] = [sides.before, sides.after].map(profileOfStacks);
    assert.deepEqual(rowsOf(compare(analyse(before), analyse(after), pairFuncs(before, after), normalize)), rows);
  });
}

test("a compiler's suffix for a clone is dropped, and nothing else", () => {
  assert.deepEqual(Object.keys(clones).map(withoutCloneSuffix), Object.values(clones));
});

test("a function's own name is the same however it is qualified", () => {
  const own = (name) => ownName(withoutLambdas(name)[0])[0];
  assert.deepEqual(Object.keys(ownNames).map(own), Object.values(ownNames));
});

test("Focus and Hide act on both sides of a pair, and on a row that only the baseline has", () => {
  const before = profileOfStacks({ "app!main;app!f.part.0": 5, "app!main;app!f": 1, "app!main;old!g": 2 });
  const after = profileOfStacks({ "app!main;app!f": 4, "app!main;app!g": 7 });
  const pairing = pairFuncs(before, after);
  const narrowed = (...steps) => {
    const [older, newer] = Object.entries({ before, after }).map(([side, profile]) => {
      const shapes = shapeProfile(profile, steps, false, resolvePairedSteps(pairing, side, steps));
      return new Analysis(shapes, { metric: 0, threads: [], range: null });
    });
    return rowsOf(compare(older, newer, pairing, false)).join(" ");
  };
  assert.equal(narrowed(step(after, "focus", "f")), "f,-2,-2");
  assert.equal(narrowed(step(before, "hide", "f.part.0")), "g,7,7 main,-2,3 g,-2,-2");
  assert.equal(narrowed(step(before, "focus", "g")), "g,-2,-2");
});

test("a nameless address pairs only within one build", () => {
  const built = (id) => {
    const profile = profileOf(["app!?+0x10"]);
    return { ...profile, modules: profile.modules.map((module) => ({ ...module, id: module.name && id })) };
  };
  const pairs = (id) => pairFuncs(built("ab12"), built(id)).before[1] === 1;
  assert.deepEqual(["AB12", "", "cd34"].map(pairs), [true, true, false]);
});

for (const { name, metrics, metric, normalize = false, noise, real, ...sides } of table("noise.json").cases) {
  test(name, () => {
    const [before, after] = [sides.before, sides.after].map(({ f, g = [] }) => {
      const profile = {
        ...profileOf(["app!f", "app!g"]),
        metrics: metrics.map(([name, unit]) => ({ name, unit })),
        weights: (at) => Float64Array.of(f[at], g[at] ?? 0),
      };
      const slice = { metric: metrics.findIndex(([name]) => name === metric), threads: [], range: null };
      return new Analysis(shapeProfile(profile, [], false), slice);
    });
    const comparison = compare(before, after, pairFuncs(before.profile, after.profile), normalize);
    const key = comparison.pairing.after[1];
    const row = changes(comparison).find((row) => row.key === key);
    const box = diffTree(comparison, false, false)
      .children()
      .find(({ func }) => func === key);
    for (const got of [row.selfNoise, row.totalNoise, box.noise]) {
      assert.ok(Math.abs(got - noise) <= noise / 1000, `${got} is not ${noise}`);
    }
    assert.equal(isNoise(row.selfAfter - row.selfBefore, row.selfNoise), !real);
  });
}
