// Several profiles on the page: their titles, the baseline, switching and merging.
import assert from "node:assert/strict";
import { readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { corpus } from "../../scripts/lib/corpus.js";
import { assertAccessible } from "./accessibility.js";
import { download, drop, messages, openPage, scratch, settled, showTab, written } from "./helpers.js";
import { copy, demoSymbols, press, samply, selfCount, total, verdicts } from "./page-helpers.js";
import { openTab } from "./tabs.js";
import { rowsOf, symdrop } from "./viewer-helpers.js";

const switcher = (page) => page.getByLabel("Profile", { exact: true });
const titles = (page) => switcher(page).locator("option").allInnerTexts();
const compared = (page) => page.locator(".compared").innerText();

/** Presses a button that opens the browser's picker, and picks a file or a folder. */
async function pick(page, name, path) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name }).click()]);
  await settled(page, () => chooser.setFiles(path));
}

test("a profile that is added as the baseline is the Before side, named by its command everywhere", async (t) => {
  const page = await openPage(t);
  await drop(page, "perf-gcc/perf.data", "program/debug");
  await showTab(page, "Compare");
  await pick(page, "Add another profile", corpus("perf-lld/perf.data"));
  const [gcc, lld] = ["gcc", "lld"].map((build) => `perf.data (${build}/demo 40)`);
  const assertSides = async (tab, ...sides) =>
    assert.deepEqual(
      /Before: (.*?), (\d+) samples.*After: (.*?), (\d+) samples/s.exec(await compared(tab)).slice(1),
      sides,
    );
  await assertSides(page, lld, "549", gcc, "574");
  assert.deepEqual(await titles(page), [gcc, lld]);

  await press(page, "Swap");
  await assertSides(page, gcc, "574", lld, "549");
  assert.equal(await page.title(), `${lld} – symdrop`);
  assert.equal((await download(page, /^Folded/)).name, "perf-lld-demo-40.symbolicated.folded");
  assert.ok((await download(page, /SVG/)).bytes.includes(lld));
  const { name, bytes } = await download(page, "HTML report");
  assert.equal(name, "perf-lld-demo-40.report.html");
  const saved = written(t, name, bytes);
  await assertSides(await openTab(t, pathToFileURL(saved).href), gcc, "574", lld, "549");

  const later = await openPage(t);
  await drop(later, saved);
  await assertSides(later, gcc, "574", lld, "549");
  await press(later, "Swap");
  await assertSides(later, lld, "549", gcc, "574");
});

test("on the Compare tab a dropped recording becomes the baseline, but a crash opens", async (t) => {
  const page = await openPage(t);
  await drop(page, samply);
  await showTab(page, "Compare");
  await drop(page, "perf-lld/perf.data");
  assert.match(await compared(page), /Before: perf\.data, 549 samples/);
  await settled(page, () => page.getByLabel("Baseline").selectOption(""));
  await drop(page, "glibc-backtrace/gcc.txt");
  assert.equal((await verdicts(page))["gcc.txt"], "open");
});

test("namesakes are told apart by folder, and else by date", async (t) => {
  const dir = scratch(t);
  for (const run of ["monday", "tuesday"]) copy("perf-gcc/perf.data", dir, `runs/${run}/out/perf.data`);
  const dated = [5, 6].map((day) => {
    const path = written(t, "a.folded", `main ${day}\n`);
    utimesSync(path, 0, new Date(2024, 2, day, 9, 30));
    return path;
  });
  const page = await openPage(t);
  await drop(page, samply);
  for (const path of [join(dir, "runs"), ...dated]) await drop(page, path);
  assert.deepEqual((await titles(page)).sort(), [
    "a.folded (2024-03-05 09:30:00)",
    "a.folded (2024-03-06 09:30:00)",
    "monday/out/perf.data",
    "samply-gcc.json.gz",
    "tuesday/out/perf.data",
  ]);
});

test("the view and a picked source folder outlast a switch, and the folder can be renewed", async (t) => {
  const dir = scratch(t);
  const source = copy("program/src/geom.cpp", dir, "src/geom.cpp");
  const page = await openPage(t);
  await drop(page, "perf-lld/perf.data", "program/debug");
  await drop(page, samply);
  await showTab(page, "Source");
  await pick(page, "Add a source folder", join(dir, "src"));
  const code = page.getByRole("grid", { name: "Source" });
  const lines = readFileSync(source, "utf8").split("\n");
  await code.getByText(lines[18].trim()).waitFor();

  await switcher(page).focus();
  await switcher(page).dispatchEvent("pointerdown");
  await settled(page, () => switcher(page).selectOption("perf.data"));
  await page.keyboard.press("?");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  assert.equal(await total(page), "549 samples");
  await code.getByText(lines[18].trim()).waitFor();

  writeFileSync(source, lines.with(18, "edited();").join("\n"));
  await drop(page, join(dir, "src"));
  await code.getByText("edited").waitFor();

  await pick(page, "Add a source folder", join(dir, "src"));
  await page.keyboard.press("2");
  await page.getByRole("tab", { name: /Flame graph/, selected: true }).waitFor();
});

test("merged recordings give the figures of the command line", async (t) => {
  const files = [copy("perf-gcc/perf.data", scratch(t), "a.data"), copy("perf-lld/perf.data", scratch(t), "b.data")];
  const page = await openPage(t);
  await drop(page, ...files, "program/debug");
  await page.getByRole("button", { name: "Merge…" }).click();
  await assertAccessible(page);
  await press(page, "Merge 2 recordings");
  assert.equal(await total(page), "1,123 samples");
  assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), "a.data + b.data");
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 195 + 194);

  const expected = JSON.parse(
    symdrop("top", "--merge", "--no-inline", "--json", "-n", "5", ...files, corpus("program/debug")),
  );
  assert.deepEqual(
    (await rowsOf(page, "Hot functions")).slice(0, 5).map((row) => row.slice(0, 3)),
    expected.rows.map((row) => [`${row.self}`, row.total.toLocaleString("en"), row.function]),
  );
  const folded = (await download(page, /^Folded/)).bytes.toString();
  assert.equal(
    folded.match(/\d+$/gm).reduce((sum, weight) => sum + Number(weight), 0),
    574 + 549,
  );

  assert.equal((await verdicts(page))["b.data"], "open");
  await press(page, "Remove b.data");
  assert.equal(await total(page), "574 samples");
});

test("what cannot be merged is refused, and the open profile stays", async (t) => {
  const page = await openPage(t);
  await drop(page, "glibc-backtrace/gcc.txt");
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  await page.getByRole("button", { name: "Merge…" }).click();
  await press(page, "Merge 2 recordings");
  assert.match((await messages(page)).join(), /gcc\.txt.*crash/);
  assert.equal(await total(page), "574 samples");
  assert.deepEqual(await titles(page), ["gcc.txt", "samply-gcc.json.gz"]);
});
