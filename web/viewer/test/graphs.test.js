import assert from "node:assert/strict";
import { test } from "node:test";
import { buildChart, layoutChart } from "../model/chart.ts";
import { baselineSlice, changes, compare, diffTree } from "../model/diff.ts";
import { layoutFlame, neighbourBox, pan, zoomAbout } from "../model/flame.ts";
import { funcName } from "../model/funcs.ts";
import { neighbours } from "../model/neighbours.ts";
import { pairFuncs } from "../model/pairing.ts";
import { chooseThreads, groupTracks, histogram } from "../model/timeline.ts";
import { callTree, findHeaviest } from "../model/tree.ts";
import { analyse, funcNamed, outline, profileOf } from "./profile.ts";

const viewport = { zoom: [0, 1], width: 100, firstRow: 0, lastRow: 50 };
const treeOf = (profile, { inverted = false, collapse = false, ...options } = {}) =>
  callTree(analyse(profile, options).byFunction(collapse), inverted);
const spell = (boxes, name) =>
  boxes.map((box) => `${box.row} ${name(box.item)} ${box.from.toFixed(2)}-${box.to.toFixed(2)}`).sort();

test("a tree merges the lines of a function, heaviest first, from either end", () => {
  const profile = profileOf(["a@f:1;c", "a@f:2;b>c", "a@f:3;b", "c"]);
  assert.equal(outline(profile, treeOf(profile)), "a 3 (b 2, c 1), c 1");
  assert.equal(outline(profile, treeOf(profile, { inlines: true })), "a 3 (b 2 (>c 1), c 1), c 1");
  assert.equal(outline(profile, treeOf(profile, { inverted: true })), "c 2 (a 1), b 2 (a 2)");
});

test("collapsing shows a function once on a stack, through direct and indirect recursion", () => {
  const profile = profileOf(["m;f;f;f;g", "m;f;h;f;g", "m;f;h"]);
  assert.equal(outline(profile, treeOf(profile, { collapse: true })), "m 3 (f 3 (g 2, h 1))");
});

test("under recursion a sample counts once for each distinct call, from either end", () => {
  const profile = profileOf([
    { stack: "main;eval", weight: 10 },
    { stack: "main;eval;apply;eval;lookup", weight: 60 },
    { stack: "main;eval;apply;eval;apply;builtin", weight: 30 },
  ]);
  const around = (name) => neighbours(analyse(profile).byFunction(), funcNamed(profile, name));
  const direct = (root) => root.children().map(({ func, total }) => `${funcName(profile, func)} ${total}`);
  const { callers, callees } = around("eval");
  assert.deepEqual([callers.total, outline(profile, callers)], [100, "main 100, apply 90 (eval 90 (main 90))"]);
  assert.deepEqual([callees.total, callees.self, direct(callees)], [100, 10, ["apply 90", "lookup 60"]]);
  assert.deepEqual(direct(callees.children()[0]), ["eval 90", "builtin 30"]);
  assert.deepEqual(direct(around("apply").callers), ["eval 90"]);
});

test("a selected function is found on its heaviest stack", () => {
  const profile = profileOf(["a;x", "a", "a", "b;x", "b;x"]);
  const weighed = analyse(profile).byFunction();
  const node = findHeaviest(callTree(weighed, false), weighed, false, funcNamed(profile, "x"));
  assert.equal(funcName(profile, node.parent.func), "b");
});

test("a flame graph joins what is too narrow, and opens it when zoomed", () => {
  const profile = profileOf([{ stack: "a;b", weight: 60 }, { stack: "a", weight: 38 }, "c", "d"]);
  const name = (node) => (node ? funcName(profile, node.func) : "narrow");
  const boxes = (change) => spell(layoutFlame(treeOf(profile), { ...viewport, firstRow: 1, ...change }), name);
  assert.deepEqual(boxes({}), ["1 a 0.00-0.98", "1 narrow 0.98-1.00", "2 b 0.00-0.60"]);
  assert.deepEqual(boxes({ zoom: [0.98, 1] }), ["1 c 0.98-0.99", "1 d 0.99-1.00"]);
});

test("a stack 10,000 deep is laid out only where it is seen", () => {
  const profile = profileOf([Array.from({ length: 10_000 }, (_, depth) => `f${depth % 7}`).join(";")]);
  for (const inverted of [false, true]) {
    const boxes = layoutFlame(treeOf(profile, { inverted }), { ...viewport, firstRow: 9998, lastRow: 10_030 });
    assert.deepEqual(
      boxes.map(({ row }) => row),
      [9998, 9999, 10_000],
    );
  }
});

test("arrow keys lead to the nearest box, and zooms stay inside the graph", () => {
  const profile = profileOf(["a;b", "a;b", "a;c", "d"]);
  const boxes = layoutFlame(treeOf(profile), viewport);
  const walk = (...directions) => directions.reduce((box, direction) => neighbourBox(boxes, box, direction), boxes[0]);
  assert.equal(funcName(profile, walk("down", "down", "right").item.func), "c");
  assert.equal(funcName(profile, walk("down", "right", "left").item.func), "a");
  assert.equal(walk("down", "right", "down"), undefined);
  assert.deepEqual(
    [zoomAbout([0, 1], 0.5, 1), zoomAbout([0.5, 1], 9, 0), pan([0.25, 0.75], 2)],
    [
      [0.5, 1],
      [0, 1],
      [0.5, 1],
    ],
  );
});

test("a chart joins a call's samples, and parts them at a pause or another caller", () => {
  const profile = profileOf(
    [
      [0, "a@f:1;x"],
      [1, "a@f:2;x"],
      [2, "b;x"],
      [9, "b"],
    ].map(([time, stack]) => ({ time, stack })),
  );
  const analysis = analyse(profile);
  const chart = buildChart(profile, analysis.byFunction().calls, analysis.slice);
  const boxes = (firstRow) =>
    spell(layoutChart(chart, { ...viewport, firstRow }).slice(1), ({ node }) =>
      funcName(profile, chart.calls.func[node]),
    );
  assert.deepEqual(boxes(0), ["1 a 0.00-0.20", "1 b 0.20-0.30", "1 b 0.90-1.00", "2 x 0.00-0.20", "2 x 0.20-0.30"]);
  assert.deepEqual(boxes(2), ["2 x 0.00-0.20", "2 x 0.20-0.30"]);
});

test("a chart with no times goes by weight", () => {
  const profile = profileOf([{ stack: "a", weight: 3 }, "b"]);
  const analysis = analyse(profile);
  const chart = buildChart(profile, analysis.byFunction().calls, analysis.slice);
  assert.deepEqual(
    layoutChart(chart, viewport).map(({ to }) => to),
    [1, 0.75, 1],
  );
});

test("tracks go by process, busiest first, and keep their weight", () => {
  const profile = profileOf([0, 0, 0, 1, 1, 2, 2, 2].map((thread, time) => ({ stack: "f", thread, time })));
  for (const [thread, pid] of [10, 20, 20].entries()) profile.threads[thread].pid = pid;
  assert.deepEqual(
    groupTracks(profile, 0).map(({ tracks }) => tracks.map(({ label }) => label)),
    [["t2", "t1"], ["t0"]],
  );
  assert.deepEqual([...histogram(profile, 0, 1, 4)], [0, 1, 1, 0]);
  const clicks = [
    chooseThreads([], [1], false),
    chooseThreads([1], [1], false),
    chooseThreads([1], [2], true),
    chooseThreads([1, 2], [1], true),
  ];
  assert.deepEqual(clicks, [[1], [], [1, 2], [2]]);
});

test("a comparison pairs functions by name, and keeps those that came or went", () => {
  const before = profileOf(["m;gone", "m;both"]);
  const after = profileOf(["m;both", "m;both", "m;both", "m;new"]);
  const pairing = pairFuncs(before, after);
  const name = (key) => funcName(pairing.funcs[key].profile, pairing.funcs[key].func);
  const compared = (normalised) => compare(analyse(before), analyse(after), pairing, normalised);
  const table = (normalised) =>
    changes(compared(normalised)).map((row) => `${name(row.key)} ${row.selfBefore} ${row.selfAfter}`);
  assert.deepEqual(table(false), ["both 1 3", "new 0 1", "gone 1 0", "m 0 0"]);
  assert.deepEqual(table(true), ["gone 2 0", "both 2 3", "new 0 1", "m 0 0"]);
  const [m] = diffTree(compared(true), false, false).children();
  assert.deepEqual(
    m.children().map((node) => `${name(node.func)} ${node.before} ${node.after}`),
    ["both 2 3", "gone 2 0", "new 0 1"],
  );
});

test("a baseline without the metric or the thread is refused with the reason", () => {
  const [one, two] = [profileOf(["f"]), profileOf([{ stack: "f", thread: 1 }])];
  assert.match(baselineSlice(one, two, { metric: 0, threads: [1] }), /no thread/);
  one.metrics = [{ name: "cpu", unit: "nanoseconds" }];
  assert.match(baselineSlice(one, two, { metric: 0, threads: [] }), /no metric “samples”. It has “cpu”/);
});
