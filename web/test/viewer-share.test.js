// What leaves the viewer, and who else can use it: reports, exports and screen readers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { corpus } from "../../scripts/lib/corpus.js";
import { root } from "../../scripts/lib/paths.js";
import { decodeProfile } from "../viewer/model/decode.ts";
import { unpackProfile } from "../viewer/model/report_file.ts";
import { assertAccessible } from "./accessibility.js";
import { download, drop, pageURL, scratch, showTab, written } from "./helpers.js";
import { DEMO, openReport, openViewer, POTENTIAL, rowsOf, saved, shows, symdrop, tooltipAt } from "./viewer-helpers.js";

const FROZEN = join(root, "testdata/frozen/v1.report.html");

test("a saved report opens by itself in the same view, and again on the page", async (t) => {
  const page = await openViewer(t, DEMO);
  for (const key of ["f", "i", "4"]) await page.keyboard.press(key);
  const expected = await rowsOf(page, "Call tree");
  assert.deepEqual(expected[0], ["195", "159", POTENTIAL, "libgeom.so"]);
  const { name, bytes } = await download(page, "HTML report");
  assert.ok(bytes.length < 200_000, `${bytes.length} bytes leave no room for wasm`);
  assert.match(String(bytes), /Content-Security-Policy" content="default-src 'none'; script-src 'sha256-/);

  const report = await openReport(t, written(t, name, bytes));
  await shows(() => rowsOf(report, "Call tree"), expected);
  const again = await download(report, "HTML report");
  const other = await openViewer(t, [written(t, again.name, again.bytes)]);
  await shows(() => rowsOf(other, "Call tree"), expected);
});

test("--format html writes a report that opens", async (t) => {
  await pageURL(); // The command embeds what this builds.
  const path = join(scratch(t), "demo.html");
  symdrop("--format", "html", "-o", path, ...DEMO.map(corpus));
  const report = await openReport(t, path);
  assert.deepEqual((await rowsOf(report, "Hot functions"))[0], ["195", "195", POTENTIAL, "libgeom.so"]);
});

test("the viewer still decodes the first version of the data", async () => {
  const [, block] = /id="symdrop-profile">([^<]*)/.exec(readFileSync(FROZEN, "utf8"));
  const profile = decodeProfile(await unpackProfile(block));
  assert.equal(
    profile.weights(0).reduce((a, b) => a + b),
    574,
  );
  assert.equal(profile.modules.find(({ name }) => name === "libgeom.so").status, "matched");
});

test("names that look like markup or formulas stay text in every view and export", async (t) => {
  const markup = "</script><img src=x onerror=alert(1)>";
  const folded = `main;${markup};=1+1 3\nmain;${markup} 2\n`;
  const page = await openViewer(t, [written(t, "names.folded", folded)]);
  await drop(page, written(t, "base.folded", folded));
  await showTab(page, "Compare");
  await page.getByLabel("Baseline").selectOption({ index: 1 });
  await page.getByRole("grid", { name: "Changes" }).waitFor();
  const { bytes } = await download(page, "HTML report");
  assert.ok(!String(bytes).includes("onerror=alert"));
  const report = await openReport(t, written(t, "names.html", bytes));

  for (const viewer of [page, report]) {
    for (const [tab, table] of [
      ["Compare", "Changes"],
      ["Call tree", "Call tree"],
      ["Callers", "Callers"],
      ["Hot spots", "Hot functions"],
    ]) {
      await showTab(viewer, tab);
      assert.ok((await viewer.getByRole("tabpanel").innerText()).includes(markup), tab);
      const csv = await saved(viewer, `Save ${table} as CSV`);
      assert.ok(csv.includes(`,${markup},`) && !csv.includes(",=1+1"), csv);
      assert.equal(await viewer.locator("img").count(), 0);
    }
    for (const tab of ["Time order", "Flame graph"]) {
      await showTab(viewer, tab);
      assert.ok((await tooltipAt(viewer, 2, 0.3)).startsWith(markup));
      assert.equal(await viewer.locator("img").count(), 0);
    }
  }
  const csv = String((await download(page, "Hot functions as CSV")).bytes);
  assert.equal(csv.split("\r\n")[1], "3,3,'=1+1,no,,,");
  const svg = String((await download(page, "Flame graph as SVG")).bytes);
  const labels = await page.evaluate((svg) => {
    const picture = new DOMParser().parseFromString(svg, "image/svg+xml");
    return [...picture.querySelectorAll("g title, img, script, parsererror")].map((element) => element.textContent);
  }, svg);
  assert.deepEqual(labels, ["All: 5 samples", "main: 5 (100.0%)", `${markup}: 5 (100.0%)`, "=1+1: 3 (60.0%)"]);
});

test("a stack 10,000 deep draws to its end, sharply on a dense screen", async (t) => {
  const stack = Array.from({ length: 10_000 }, (_, depth) => `f${depth + 1}`).join(";");
  const page = await openViewer(t, [written(t, "deep.folded", `${stack} 1\n`)], { deviceScaleFactor: 2 });
  for (const tab of ["Time order", "Flame graph"]) {
    await showTab(page, tab);
    const graph = page.locator(".graph");
    await graph.evaluate((scroller) => scroller.scrollTo(0, 20 * 9_950));
    await shows(async () => (await tooltipAt(page, 0, 0.5)).split(" ")[0], "f9950");
    const drawn = await graph.locator("canvas").evaluate((canvas) => ({
      density: canvas.width / canvas.clientWidth,
      opacity: canvas.getContext("2d").getImageData(canvas.width / 2, 20, 1, 1).data[3],
    }));
    assert.deepEqual(drawn, { density: 2, opacity: 255 });
  }
  await showTab(page, "Call tree");
  await page.getByRole("treegrid").press("End");
  await shows(() => rowsOf(page, "Call tree", "[aria-selected=true]"), [["1", "1", "f10000", ""]]);
});

test("axe finds nothing serious in any view, light and wide or dark at 800 px", async (t) => {
  const page = await openViewer(t, [...DEMO, "program/src"]);
  await drop(page, "perf-gcc/perf.data");
  await showTab(page, "Compare");
  await page.getByLabel("Baseline").selectOption({ index: 1 });
  await page
    .getByRole("grid", { name: "Changes" })
    .getByRole("row", { name: /potential/ })
    .click();
  for (const [colorScheme, width] of [
    ["light", 1280],
    ["dark", 800],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 700 });
    for (const key of "12345678?") {
      await page.keyboard.press(key);
      await assertAccessible(page, `${colorScheme}, key ${key}`);
    }
    await page.keyboard.press("Escape");
  }
});
