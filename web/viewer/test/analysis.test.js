import assert from "node:assert/strict";
import { test } from "node:test";
import { callSitesOf, labelsOf, linesOf } from "../model/detail.ts";
import { findFunc, funcName, lineLabel, refTo } from "../model/funcs.ts";
import { byGroup, byModule } from "../model/groups.ts";
import { findMatches, searchPattern } from "../model/search.ts";
import { costsByLine } from "../model/source.ts";
import { analyse, funcNamed, functionsOf, profileOf, spelled, step } from "./profile.ts";

const program = profileOf([
  { stack: "app!main@m.c:1;app!run@m.c:5>app!step@s.h:2", weight: 4 },
  { stack: "app!main@m.c:1;app!run@m.c:6;libc!sort;app!less@m.c:9", weight: 2 },
  { stack: "app!main@m.c:2;app!run@m.c:6;libc!sort", weight: 3 },
  { stack: "", weight: 1 },
]);
const shares = (list) => list.map(({ key, weight }) => `${lineLabel(program, key)} ${weight}`);

test("inlined code counts as its holder, or as itself", () => {
  const rest = { main: "0/9", sort: "3/5", less: "2/2", "(no stack)": "1/1" };
  assert.deepEqual(functionsOf(analyse(program)), { ...rest, run: "4/9" });
  assert.deepEqual(functionsOf(analyse(program, { inlines: true })), { ...rest, run: "0/9", step: "4/4" });
});

test("a line's self is the innermost line's, however inlined code counts", () => {
  for (const inlines of [false, true]) {
    const lines = spelled(analyse(program, { inlines }).lines(), (site) => lineLabel(program, site));
    assert.deepEqual([lines["s.h:2"], lines["m.c:5"], lines["m.c:6"]], ["4/4", "0/4", "0/5"]);
  }
});

test("a line counts once across the instances of a template", () => {
  const profile = profileOf(["f[int]@t.h:3", "f[long]@t.h:3;f[int]@t.h:3"]);
  assert.deepEqual(
    spelled(analyse(profile).lines(), (site) => lineLabel(profile, site)),
    { "t.h:3": "2/2" },
  );
});

test("hiding gives a cost to the nearest caller, and loses none", () => {
  for (const hide of [
    step(program, "hide", "sort"),
    { kind: "hideModule", module: "libc" },
    { kind: "onlyModule", module: "app" },
  ]) {
    const analysis = analyse(program, { steps: [hide] });
    assert.deepEqual(functionsOf(analysis), { run: "7/9", less: "2/2", main: "0/9", "(no stack)": "1/1" });
    assert.equal(spelled(analysis.lines(), (site) => lineLabel(program, site))["m.c:6"], "3/5");
  }
});

test("hiding a function hides the lines that are folded into it", () => {
  const lines = spelled(analyse(program, { steps: [step(program, "hide", "run")] }).lines(), (site) =>
    lineLabel(program, site),
  );
  assert.deepEqual([lines["m.c:1"], lines["s.h:2"]], ["4/6", undefined]);
});

test("each focus keeps what lies under the one before", () => {
  const profile = profileOf(["a;b;c", "b;a", "b;c", "a;x;b"]);
  const [a, b] = [step(profile, "focus", "a"), step(profile, "focus", "b")];
  assert.deepEqual(functionsOf(analyse(profile, { steps: [b] })), { c: "2/2", b: "1/4", a: "1/1" });
  assert.deepEqual(functionsOf(analyse(profile, { steps: [a, b] })), { b: "1/2", c: "1/1" });
});

test("threads and a half-open range choose the samples", () => {
  const profile = profileOf([0, 1, 2, 3].map((time) => ({ stack: `f${time}`, time, thread: time % 2 })));
  assert.deepEqual(Object.keys(functionsOf(analyse(profile, { range: [1, 3] }))), ["f1", "f2"]);
  assert.deepEqual(Object.keys(functionsOf(analyse(profile, { range: [1, 3], threads: [1] }))), ["f1"]);
});

test("self and total equal a plain count over random recursive stacks", () => {
  let seed = 7;
  const below = (bound) => {
    seed = (seed * 48271) % 2147483647;
    return seed % bound;
  };
  const stacks = Array.from({ length: 300 }, () => Array.from({ length: 1 + below(8) }, () => "abcde"[below(5)]));
  const count = (keep) => stacks.filter(keep).length;
  const expected = [..."abcde"].map((name) => [
    name,
    `${count((s) => s.at(-1) === name)}/${count((s) => s.includes(name))}`,
  ]);
  assert.deepEqual(
    functionsOf(analyse(profileOf(stacks.map((stack) => stack.join(";"))))),
    Object.fromEntries(expected),
  );
});

test("modules and groups have totals", () => {
  const profile = profileOf(["vm!run;jit!fib", "vm!run;pic!send", "vm!run", "vm!run;vm!0x?"]);
  for (const module of profile.modules.slice(2)) module.group = "generated";
  const totals = ({ keys, names }) => spelled(analyse(profile).rankFuncs(keys), (key) => names[key]);
  assert.deepEqual(totals(byModule(profile)), { vm: "2/4", jit: "1/1", pic: "1/1" });
  assert.deepEqual(totals(byGroup(profile)), { generated: "2/2", vm: "1/4", "not in any function": "1/1" });
});

test("a function divides by its lines, its callers' lines and its labels", () => {
  const run = funcNamed(program, "run");
  assert.deepEqual(shares(linesOf(analyse(program), run)), ["m.c:6 5", "s.h:2 4"]);
  assert.deepEqual(shares(callSitesOf(analyse(program), run)), ["m.c:1 6", "m.c:2 3"]);
  assert.deepEqual(labelsOf(analyse(program), run), []);
  const vm = profileOf(["run#push", "run#push", "run", "run#send;other"]);
  const labels = labelsOf(analyse(vm), funcNamed(vm, "run"));
  assert.deepEqual(
    labels.map(({ key, weight }) => `${vm.string(key)} ${weight}`),
    ["push 2", " 1"],
  );
});

test("a source file's lines include what is inlined at them", () => {
  const file = program.sites.file.find((id) => program.string(id) === "m.c");
  const costs = costsByLine(analyse(program), file);
  assert.deepEqual([costs.get(5), costs.get(9), costs.size], [{ self: 0, total: 4 }, { self: 2, total: 2 }, 5]);
});

test("a search counts a sample once, and finds inlined code, files and lines", () => {
  const found = (query) => findMatches(program, searchPattern(query), false);
  const matched = (query) => analyse(program).weightUnder(found(query).sites);
  assert.deepEqual(["SORT", "libc", "/^(less|sort)$/", "l.ss"].map(matched), [5, 5, 5, 0]);
  assert.deepEqual(["step", "s.h", "m.c:2", "/m\\.c:[59]/"].map(matched), [4, 4, 3, 6]);
  assert.equal(found("step").funcs[funcNamed(program, "run")], 1, "inlined code counts as its holder");
  assert.equal(searchPattern("a.c:1").test("a.c:19"), false);
  assert.equal(searchPattern("  "), null);
  assert.ok(searchPattern("/(/") instanceof SyntaxError);
});

test("a line is named after the instance that weighs most on it in what is shown", () => {
  const profile = profileOf(["a;f[long]@t.h:3", "b;f[int]@t.h:3", "c;f[short]@t.h:3", "c;f[short]@t.h:3"]);
  const names = (...steps) => {
    const analysis = analyse(profile, { steps });
    const sites = analysis.instancesOf(analysis.lines().order[0]);
    return sites.map((site) => funcName(profile, profile.sites.func[site]));
  };
  assert.deepEqual(names(), ["f[short]", "f[int]", "f[long]"]);
  assert.deepEqual(names(step(profile, "focus", "f[int]")), ["f[int]"]);
});

test("a line that calls a recursive function counts a sample once", () => {
  const profile = profileOf(["main@m.c:1;f@f.c:2;f@f.c:2;f@f.c:3>g@g.h:1", "main@m.c:1;f@f.c:3"]);
  const sites = callSitesOf(analyse(profile), funcNamed(profile, "f"));
  assert.deepEqual(
    sites.map(({ key, weight }) => `${lineLabel(profile, key)} ${weight}`),
    ["m.c:1 2", "f.c:2 1"],
  );
});

test("a function is not mistaken for its namesake in another build", () => {
  const both = profileOf(["app!f [in /new/a.c]", "app!f [in /new/b.c]"]);
  const one = profileOf(["app!f [from /old/b.c]"]);
  assert.deepEqual(
    [1, 2].map((func) => findFunc(one, refTo(both, func))),
    [-1, 1],
  );
  assert.equal(findFunc(both, refTo(one, 1)), 2);
});

test("a function is found again after its row has changed", () => {
  const later = profileOf(["other!less", "app!first", "app!less"]);
  const found = findFunc(later, refTo(program, funcNamed(program, "less")));
  assert.deepEqual([found, funcName(later, found)], [3, "less"]);
  assert.equal(findFunc(later, refTo(program, funcNamed(program, "sort"))), -1);
});
