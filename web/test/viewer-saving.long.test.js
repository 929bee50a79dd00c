// What saved files hold of the view. The figures are perf's and llvm-symbolizer's, from the corpus's truth files.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { download, drop, showTab, written } from "./helpers.js";
import { openTab } from "./tabs.js";
import {
  DEMO,
  openReport,
  openViewer,
  POTENTIAL,
  press,
  rowsOf,
  savedRows,
  selectRow,
  shown,
  shows,
  symdrop,
} from "./viewer-helpers.js";

const sum = (numbers) => numbers.reduce((total, number) => total + Number(number), 0);

test("a tree's CSV holds its closed rows too", async (t) => {
  const page = await openViewer(t, DEMO);
  await showTab(page, "Call tree");
  for (const direction of ["Top-down", "Bottom-up"]) {
    await page.getByRole("button", { name: direction }).click();
    const rows = await savedRows(page, "Call tree");
    assert.equal(sum(rows.map((row) => row["Self (samples)"])), 574, direction);
    assert.equal(sum(rows.filter((row) => row.Function === "demo::fib(int)").map((row) => row["Self (samples)"])), 39);
    const below = rows[rows.findIndex((row) => row.Function === POTENTIAL) + (direction === "Top-down" ? -1 : 1)];
    assert.deepEqual([below.Function, below.Depth], ["demo::worker(int)", "2"]);
  }
});

test("a sort order goes into the CSV and the report, and Back undoes it", async (t) => {
  const page = await openViewer(t, DEMO);
  const names = (viewer) => async () => (await rowsOf(viewer, "Hot functions")).map((row) => row[2]);
  const byWeight = await names(page)();
  await page.getByRole("grid", { name: "Hot functions" }).getByRole("button", { name: "Function" }).click();
  await shows(names(page), byWeight.toSorted());
  const rows = await savedRows(page, "Hot functions");
  assert.deepEqual(
    rows.map((row) => row.Function),
    byWeight.toSorted(),
  );
  const { name, bytes } = await download(page, "HTML report");
  await shows(names(await openReport(t, written(t, name, bytes))), byWeight.toSorted());
  await page.goBack();
  await shows(names(page), byWeight);
});

test("exports hold what the narrowing leaves, and the menu says which do", async (t) => {
  const page = await openViewer(t, DEMO);
  const exported = async (label) => {
    const { name, bytes } = await download(page, label);
    const { total, rows } = JSON.parse(symdrop("top", "--json", "-n", "0", written(t, name, bytes)));
    return { total, rows: rows.map((row) => `${row.self} ${row.total} ${row.function.split("(")[0]}`).sort() };
  };
  await press(page, "f", "i");
  await selectRow(page, "Hot functions", /inv_len/);
  await press(page, "h");
  // inv_len's own 20 samples go to its caller, which had 159.
  const rows = ["1 1 geom::Vec3<double>::operator-", "15 15 geom::Vec3<double>::dot", "179 195 geom::potential"];
  for (const label of [/^Folded/, /^pprof/, /^speedscope/, /^Firefox/]) {
    assert.deepEqual(await exported(label), { total: 195, rows }, String(label));
  }
  await page.getByRole("button", { name: "Download" }).click();
  const group = (name) => page.getByRole("menu").getByRole("group", { name }).innerText();
  assert.match(await group("Only what is shown: narrowed to 195 of 574 samples"), /SVG.*CSV.*pprof/s);
  assert.match(await group(/^The whole profile/), /HTML report/);
  await press(page, "Escape");
  assert.match(String((await download(page, /SVG/)).bytes), /narrowed to 195 of 574 samples/);

  await page.getByRole("button", { name: "Whole profile" }).click();
  await page.locator(".track .track-label").first().click();
  const inThread = Number.parseInt(await shown(page)(), 10);
  await page.getByRole("slider", { name: "End of the range" }).press("PageDown");
  await page.getByRole("slider", { name: "End of the range" }).press("PageDown");
  await page.getByRole("slider", { name: "Start of the range" }).press("PageUp");
  const inRange = Number.parseInt(await shown(page)(), 10);
  assert.ok(0 < inRange && inRange < inThread && inThread < 574);
  assert.equal((await exported(/^pprof/)).total, inRange);
  await page.getByRole("button", { name: "Whole profile" }).click();
  assert.equal((await exported(/^Folded/)).total, 574);

  await page.getByLabel("My code", { exact: true }).check();
  await page
    .getByRole("row", { name: /not my code/ })
    .first()
    .waitFor();
  const own = (await savedRows(page, "Hot functions")).map(
    (row) => `${row["Self (samples)"]} ${row["Total (samples)"]} ${row.Function.split("(")[0]}`,
  );
  assert.deepEqual(await exported(/^pprof/), { total: 574, rows: own.sort() });
});

test("a report that is cut short says so, wherever it ends", async (t) => {
  const page = await openViewer(t, [written(t, "old.folded", "main;a 1\n")]);
  await drop(page, written(t, "new.folded", "main;a 2\n"));
  await showTab(page, "Compare");
  await page.getByLabel("Baseline").selectOption({ index: 1 });
  await page.getByRole("grid", { name: "Changes" }).waitFor();
  const { name, bytes } = await download(page, "HTML report");
  const path = written(t, name, bytes);
  // Half a style sheet no longer has the hash that the policy allows.
  const report = await openTab(t, pathToFileURL(path).href, { expected: /^Applying inline style violates/ });
  await report.getByRole("grid", { name: "Changes" }).waitFor();
  assert.doesNotMatch(await report.locator("body").innerText(), /cut short/);

  // A style says it until the message is whole. After that, the file is cut in and after each tag, in the viewer and in the data.
  const text = bytes.toString("latin1");
  const first = text.indexOf("</h1>");
  for (const end of [110, text.indexOf("script-src"), text.indexOf("<h1>")]) {
    writeFileSync(path, bytes.subarray(0, end));
    await report.reload();
    const words = await report.evaluate(() => getComputedStyle(document.body, "::before").content);
    assert.equal(words, '"This report is cut short"', `cut at ${end}`);
  }
  const tags = [...text.matchAll(/<\/?(?:script|style|noscript)[^>]*>/g)].filter(({ index }) => index > first);
  const ends = tags.flatMap(({ index, 0: tag }) => [index + 4, index + tag.length]);
  for (const end of [first, bytes.length >> 1, bytes.length - 200, ...ends.filter((end) => end > first)]) {
    writeFileSync(path, bytes.subarray(0, end));
    await report.reload();
    await report.getByRole("heading", { name: "This report is cut short" }).waitFor();
    assert.equal(await report.locator(".viewer").count(), 0, `cut at ${end}`);
  }
});
