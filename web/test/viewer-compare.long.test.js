// The figures are those of perf-gcc/truth.json and perf-lld/truth.json, and of perf report with --tid and --time.
import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { corpus } from "../../scripts/lib/corpus.js";
import { download, drop, scratch, showTab } from "./helpers.js";
import { DEMO, openReport, openViewer, press, rowsOf, selectRow, shown, shows, symdrop } from "./viewer-helpers.js";

const GCC = ["perf-gcc/perf.data", DEMO[1], DEMO[2]];
const topOf = (...flags) => JSON.parse(symdrop("top", "--json", "-n", "0", ...flags, ...GCC.map(corpus)));

async function compareWith(page) {
  await showTab(page, "Compare");
  await page.getByLabel("Baseline", { exact: true }).selectOption({ index: 1 });
  await page.getByRole("button", { name: "Absolute" }).click();
}

test("Compare pairs GCC's names with Clang's, narrows both sides, and marks noise", async (t) => {
  const lld = join(scratch(t), "lld.perf.data");
  cpSync(corpus("perf-lld/perf.data"), lld);
  const page = await openViewer(t, GCC);
  await drop(page, lld, "program/debug/lld/demo.debug", "program/debug/lld/libgeom.so.debug");
  await compareWith(page);
  const named = (text) => async () =>
    (await rowsOf(page, "Changes")).filter((row) => row[4].includes(text)).map((row) => row.slice(0, 4));
  await shows(named("__introsort_loop"), [["−5", "40", "35", "−5"]]);

  await selectRow(page, "Changes", /crunch/);
  await press(page, "f");
  await shows(named(""), [["−9", "126", "117", "−9"]]);
  assert.equal(await page.locator("td .noise").count(), 2);
  await page.getByRole("button", { name: "Whole profile" }).click();
  await selectRow(page, "Changes", /crunch/);
  await press(page, "h");
  await shows(named("crunch"), []);

  await page.getByRole("button", { name: "Whole profile" }).click();
  await page.getByLabel("Show inlined functions").check();
  await page.getByRole("searchbox").fill("inv_len");
  await shows(named("inv_len"), [["−2", "20", "18", "−16"]]);
  assert.deepEqual(await page.locator("td .fell").allTextContents(), ["−16"]);
});

test("a profile does not differ from its own folded export", async (t) => {
  const folded = join(scratch(t), "own.folded");
  symdrop(...GCC.map(corpus), "-o", folded);
  const page = await openViewer(t, [folded]);
  await drop(page, ...GCC);
  await compareWith(page);
  await page.getByText("one side lists them as calls").waitFor();
  assert.deepEqual((await rowsOf(page, "Changes"))[0].slice(0, 4), ["0", "159", "159", "0"]);
});

test("My code has the command line's figures, in every view and in a saved report", async (t) => {
  const page = await openViewer(t, GCC);
  await page.getByLabel("My code", { exact: true }).check();
  const pattern = page.getByLabel("Pattern of my code");
  assert.equal(await pattern.inputValue(), "^src/");
  const selves = (on, table) => async () => (await rowsOf(on, table)).slice(0, 6).map(([self]) => Number(self));
  const expected = (...flags) =>
    topOf(...flags)
      .rows.slice(0, 6)
      .map(({ self }) => self);
  await shows(selves(page, "Hot lines"), expected("--mine", "^src/", "--by", "line"));
  await shows(selves(page, "Hot functions"), expected("--mine", "^src/", "--no-inline"));
  assert.ok((await rowsOf(page, "Hot lines")).some((row) => row[0] === "48" && row.join().includes("main.cpp:34")));
  for (const tab of [
    "Flame graph",
    "Time order",
    "Call tree",
    "Callers",
    "Source",
    "Instructions",
    "Modules",
    "Hot spots",
  ]) {
    await showTab(page, tab);
    assert.doesNotMatch(await page.getByRole("tabpanel").innerText(), /introsort|No samples/);
  }

  await pattern.fill("(");
  await pattern.press("Enter");
  await page.getByText("broken regexp").waitFor();
  await pattern.fill("libgeom");
  await pattern.press("Enter");
  await shows(selves(page, "Hot functions"), [574 - 321, 195, 126]);
  await page.getByLabel("Add a module to my code").selectOption("demo");
  const both = expected("--mine", "libgeom|^demo$", "--no-inline");
  await shows(selves(page, "Hot functions"), both);

  const path = join(scratch(t), "mine.html");
  writeFileSync(path, (await download(page, /HTML report/)).bytes);
  await shows(selves(await openReport(t, path), "Hot functions"), both);
});

test("a thread and a range of time have the same figures as on the command line", async (t) => {
  const page = await openViewer(t, GCC);
  await page.getByRole("button", { name: /geom worker/ }).click();
  await shows(shown(page), "339 samples (59.1%)");
  await page.getByRole("slider", { name: "Start of the range" }).press("PageUp");
  await page.getByRole("slider", { name: "End of the range" }).press("PageDown");
  // perf script has samples from 1027.392658972 to 1028.078050082, and the timeline ends one interval later.
  const length = 1028.078050082 - 1027.392658972 + 0.002004008;
  const { total } = topOf("--thread", "10029", "--time", `${0.1 * length}-${0.9 * length}`);
  assert.ok(total > 200 && total < 339);
  await shows(async () => Number.parseInt(await shown(page)(), 10), total);
});

test("a call under recursion counts as in pprof -peek, and Search finds what is inlined", async (t) => {
  const folded = join(scratch(t), "eval.folded");
  writeFileSync(folded, "main;eval 10\nmain;eval;apply;eval;lookup 60\nmain;eval;apply;eval;apply;builtin 30\n");
  const recursive = await openViewer(t, [folded]);
  await selectRow(recursive, "Hot functions", /eval/);
  const calledFrom = recursive.getByRole("list", { name: "Called from" }).getByRole("listitem");
  await shows(async () => (await calledFrom.allTextContents()).map((text) => text.trim()), ["main 100", "apply 90"]);

  const page = await openViewer(t, GCC);
  const matched = () => page.getByRole("status", { name: "Matched" }).textContent();
  for (const [query, expected] of Object.entries({
    inv_len: "35 (6.1%)",
    "geom.h": "16 (2.8%)",
    "geom.cpp:19": "182 (31.7%)",
    "/(/": "broken regexp",
  })) {
    await page.getByRole("searchbox").fill(query);
    await shows(matched, expected);
  }
});
