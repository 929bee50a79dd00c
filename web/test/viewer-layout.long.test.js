// Many processes, small windows, and the marks of doubt in each view.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { makeCore, needsCores } from "../../scripts/lib/cores.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { assertAccessible } from "./accessibility.js";
import { download, drop, scratch, showTab, written } from "./helpers.js";
import {
  DEMO,
  openReport,
  openViewer,
  press,
  rowsOf,
  saved,
  savedRows,
  shows,
  symdrop,
  tooltipAt,
} from "./viewer-helpers.js";

const SMALL = { width: 900, height: 600 };
const heights = (page, selector) =>
  page.locator(selector).evaluateAll((all) => all.map(({ clientHeight }) => clientHeight));

test("a parallel build divides by program and by process as perf report does, and the graph keeps the room", async (t) => {
  const truth = readFileSync(corpus("perf-make/truth-pid.txt"), "utf8");
  const processes = Array.from(truth.matchAll(/(\d+) +(\d+):(\S+)/g), ([, count, pid, name]) => ({ count, pid, name }));
  const page = await openViewer(t, ["perf-make/perf.data"]);
  await showTab(page, "Flame graph");
  const boxes = async (pattern) => (await saved(page, "Save Flame graph as SVG")).match(pattern);

  await page.getByRole("button", { name: "By process" }).click();
  for (const direction of ["Bottom-up", "Top-down"]) {
    await page.getByRole("button", { name: direction }).click();
    assert.deepEqual(
      (await boxes(/(?<=<title>)\w+ \(\d+\): \d+/g)).sort(),
      processes.map(({ count, pid, name }) => `${name} (${pid}): ${count}`).sort(),
    );
  }
  await page.getByRole("button", { name: "By program" }).click();
  assert.deepEqual((await boxes(/(?<=<title>)(cc1|as|cc|make): \d+/g)).sort(), [
    "as: 17",
    "cc1: 354",
    "cc: 7",
    "make: 2",
  ]);

  assert.equal(await page.locator(".track .track-label").first().textContent(), "cc1 (19142) 35");
  assert.ok((await heights(page, ".graph"))[0] > 0.6 * 800);
  await page.setViewportSize(SMALL);
  await shows(async () => (await heights(page, ".graph"))[0] > 0.6 * 600, true);
  await page.getByRole("button", { name: "Show more of the timeline" }).click();
  assert.ok((await heights(page, ".tracks"))[0] > 10 * 24);
  await assertAccessible(page);
});

test("each thread's box holds its own calls, and follows a focus", async (t) => {
  const page = await openViewer(t, DEMO);
  await showTab(page, "Flame graph");
  await page.getByRole("button", { name: "By thread" }).click();
  assert.match(await tooltipAt(page, 1, 0.1), /^geom worker \(\d+\): \d+/);
  await press(page, "f");
  const svg = await saved(page, "Save Flame graph as SVG");
  const counts = (pattern) => svg.match(pattern).map(Number).sort();
  const ofThreads = counts(/(?<=<title>[^<]+ \(\d+\): )\d+/g);
  assert.deepEqual(counts(/(?<=<title>geom::potential[^<]+: )\d+/g), ofThreads);
  assert.equal(
    ofThreads.reduce((a, b) => a + b),
    195,
  );
});

test("at 900 by 600 every table shows several rows, and PageDown moves down in any window", async (t) => {
  const page = await openViewer(t, DEMO, { viewport: SMALL });
  for (const tab of ["Call tree", "Callers", "Source", "Hot spots"]) {
    await showTab(page, tab);
    for (const height of await heights(page, ".table")) assert.ok(height >= 6 * 24, `${tab}: ${height} px`);
  }
  const table = page.getByRole("grid", { name: "Hot functions" });
  const position = async () => Number(await table.locator("[aria-selected=true]").getAttribute("aria-rowindex"));
  await table.press("Home");
  await table.press("PageDown");
  const after = await position();
  assert.ok(after >= 6, `row ${after}`);
  await table.evaluate(({ parentElement }) => parentElement.style.setProperty("max-height", "30px"));
  await table.press("PageDown");
  assert.equal(await position(), after + 1);
});

test("a report fits a phone, with room for the names", async (t) => {
  const page = await openViewer(t, DEMO);
  const { name, bytes } = await download(page, "HTML report");
  const report = await openReport(t, written(t, name, bytes), { viewport: { width: 375, height: 667 } });
  for (const tab of await report.getByRole("tab").all()) {
    await tab.click();
    assert.equal(await report.evaluate(() => document.documentElement.scrollWidth), 375, await tab.innerText());
    for (const height of await heights(report, ".table, .graph")) assert.ok(height >= 8 * 24, `${height} px`);
  }
  await showTab(report, "Hot spots");
  const hottest = report.getByRole("grid", { name: "Hot functions" }).getByRole("row", { name: /potential/ });
  assert.match(await hottest.innerText(), /34\.0%/);
  assert.ok((await hottest.locator(".func-name").boundingBox()).width > 220);
  await assertAccessible(report);
});

test("a crash marks the frames that the command line says the frame pointer gave", needsCores, async (t) => {
  const [core, program] = makeCore(scratch(t), "symtab/internal/variables/testdata/kinds.c.txt");
  execFileSync("objcopy", ["--only-keep-debug", program, `${program}.debug`]);
  const printed = symdrop(core, `${program}.debug`).match(/(?<=#)\d+(?= .*frames above it may be missing)/g);
  assert.equal(printed[0], "1");
  const page = await openViewer(t, [core, `${program}.debug`]);
  const marked = () => page.locator(".call", { hasText: "may be missing" }).locator(".number").allInnerTexts();
  assert.deepEqual(await marked(), printed);
  await drop(page, program);
  await shows(marked, []);
});

/** Opens a profile with a baseline that has the same names, and no doubt about them. */
async function openCompared(t, files, baseline) {
  const page = await openViewer(t, [written(t, "sure.folded", baseline)]);
  await drop(page, ...files);
  await page.getByLabel("Profile", { exact: true }).selectOption({ label: files[0].split("/").at(-1) });
  await showTab(page, "Compare");
  await page.getByLabel("Baseline").selectOption({ label: "sure.folded" });
  await page.getByRole("button", { name: "Absolute" }).click();
  return page;
}

test("a guessed name is marked in Compare and Time order", async (t) => {
  const page = await openCompared(t, ["traps/guessed/profile.txt", "traps/guessed/solver.debug"], "relax_grid 200\n");
  assert.match(await page.getByRole("row", { name: /relax_grid/ }).innerText(), /200\s+211.*guessed/s);
  assert.equal((await savedRows(page, "Changes")).find((row) => row.Function === "relax_grid").Guessed, "yes");
  assert.match(await saved(page, "Save Differential flame graph as SVG"), /relax_grid, guessed.*>\? relax_grid</);
  await showTab(page, "Time order");
  assert.match(await saved(page, "Save Time order as SVG"), /relax_grid, guessed/);
});

test("functions that the linker folded are marked in Compare and Time order", async (t) => {
  const page = await openCompared(t, ["traps/icf/perf.data", "traps/icf/packer.debug"], "deflate_block 100\n");
  const both = /checksum_(header|payload)\s+\[?or checksum_(?!\1)/;
  assert.equal((await rowsOf(page, "Changes"))[0][2], "343");
  assert.match(await page.getByRole("row", { name: /checksum_/ }).innerText(), both);
  assert.match((await savedRows(page, "Changes"))[0].Also, /^checksum_/);
  assert.match(await saved(page, "Save Differential flame graph as SVG"), both);
  await showTab(page, "Time order");
  assert.match(await saved(page, "Save Time order as SVG"), both);
});

test("a long crash text is all there, and only what is in sight is laid out", async (t) => {
  const addresses = Array.from({ length: 10_000 }, (_, at) => `0x${(0x1200 + (at % 300)).toString(16)}\n`);
  const files = [written(t, "synthetic.txt", addresses.join("")), corpus(DEMO[2])];
  const page = await openViewer(t, files);
  const text = page.locator("pre.crash");
  const whole = await text.textContent();
  assert.ok(whole === symdrop(...files), "the command line prints another text");
  await shows(async () => (await text.innerText()).startsWith(whole.slice(0, 100)), true);
  assert.ok((await text.innerText()).length < whole.length / 4);
  await text.evaluate((pre) => pre.scrollTo(0, pre.scrollHeight));
  await shows(async () => (await text.innerText()).trimEnd().endsWith(whole.trimEnd().slice(-100)), true);
});
