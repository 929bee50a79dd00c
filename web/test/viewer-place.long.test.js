// The view keeps the user's place. The figures are perf's and llvm-symbolizer's, from the corpus's truth files.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { root } from "../../scripts/lib/paths.js";
import { download, drop, showTab, written } from "./helpers.js";
import { DEMO, openViewer, POTENTIAL, press, rowsOf, selectRow, shown, shows } from "./viewer-helpers.js";

const crumbs = (page) => () => page.locator(".crumb").allInnerTexts();
const selected = (page, label) => async () => (await rowsOf(page, label, "[aria-selected=true]"))[0];

test("a focus, a Hide and a selection made on addresses follow them to their names", async (t) => {
  const page = await openViewer(t, [DEMO[0]]);
  await selectRow(page, "Hot functions", /libgeom.so\+0x/);
  await press(page, "f");
  await drop(page, DEMO[2]);
  await shows(shown(page), "195 samples (34.0%)");
  await shows(crumbs(page), ["Focus geom::potential"]);
  await shows(selected(page, "Hot functions"), ["195", "195", POTENTIAL, "libgeom.so"]);

  // The entries of the history were made before the names came, too.
  await page.goBack();
  await shows(crumbs(page), []);
  await shows(selected(page, "Hot functions"), ["195", "195", POTENTIAL, "libgeom.so"]);

  await page.getByRole("searchbox").fill("demo+0x");
  await selectRow(page, "Hot functions", /demo\+0x/);
  await page.getByRole("searchbox").fill("");
  await page.getByRole("button", { name: "Hide", exact: true }).click();
  await drop(page, DEMO[1]);
  await shows(async () => /^Hide (?!demo\+0x)/.test(await crumbs(page)()), true);
});

test("a report that was saved with a focus on an address takes symbols later", async (t) => {
  const page = await openViewer(t, [DEMO[0]]);
  await selectRow(page, "Hot functions", /libgeom.so\+0x/);
  await press(page, "f");
  const { name, bytes } = await download(page, "HTML report");
  const later = await openViewer(t, [written(t, name, bytes), DEMO[2]]);
  await shows(shown(later), "195 samples (34.0%)");
});

test("a focus on an inlined function keeps its samples when inlined functions are no longer shown", async (t) => {
  const page = await openViewer(t, DEMO);
  await press(page, "i");
  await selectRow(page, "Hot functions", /inv_len/);
  await press(page, "f");
  await shows(shown(page), "35 samples (6.1%)");
  await press(page, "i");
  await shows(selected(page, "Hot functions"), ["35", "35", POTENTIAL, "libgeom.so"]);
  await shows(shown(page), "35 samples (6.1%)");
  await press(page, "i");
  await shows(selected(page, "Hot functions"), ["20", "35", "inv_len", "libgeom.so"]);
});

test("in Compare, Focus acts on a function that only the baseline has", async (t) => {
  const page = await openViewer(t, [written(t, "new.folded", "main;kept 5\nmain;added 9\n")]);
  await drop(page, written(t, "old.folded", "main;kept 5\nmain;gone 7\n"));
  await showTab(page, "Compare");
  await page.getByLabel("Baseline").selectOption({ index: 1 });
  await page.getByRole("button", { name: "Absolute" }).click();
  await selectRow(page, "Changes", /−[79].*(gone|added)/);
  const [change, , , , name] = await selected(page, "Changes")();
  await press(page, "f");
  await shows(crumbs(page), [`Focus ${name}`]);
  await shows(async () => (await rowsOf(page, "Changes")).map((row) => [row[0], row[4]]), [[change, name]]);
  await showTab(page, "Hot spots");
  assert.match(await page.getByRole("tabpanel").innerText(), new RegExp(`This profile has no function ${name}`));
});

test("a report opens in a view as the first release spelled it", async (t) => {
  const linkage = "_ZN4geom9potentialEPKNS_4Vec3IdEEm";
  const func = { module: "libgeom.so", name: POTENTIAL, linkage, hint: 1 };
  const view = { tab: "tree", threads: [], steps: [{ kind: "focus", func }], inlines: true, selected: func };
  const block = `\n<script type="text/plain" id="symdrop-view">${btoa(JSON.stringify(view))}</script>\n`;
  const frozen = readFileSync(join(root, "testdata/frozen/v1.report.html"), "utf8");
  const page = await openViewer(t, [written(t, "old.html", frozen + block)]);
  await shows(selected(page, "Call tree"), ["195", "159", POTENTIAL, "libgeom.so"]);
  await shows(shown(page), "195 samples (34.0%)");
});

test("another profile keeps the focus but not the threads, and Back returns to the first", async (t) => {
  const page = await openViewer(t, ["perf-lld/perf.data", "program/debug/lld/libgeom.so.debug"]);
  await drop(page, ...DEMO);
  await page.locator(".track .track-label").first().click();
  await selectRow(page, "Hot functions", /potential/);
  await press(page, "f");
  await shows(shown(page), "195 samples (34.0%)");
  await page.getByLabel("Profile", { exact: true }).selectOption({ label: "perf.data" });
  await shows(shown(page), "194 samples (35.3%)");
  await shows(crumbs(page), ["Focus geom::potential"]);
  await page.goBack();
  await shows(shown(page), "195 samples (34.0%)");
  assert.match((await crumbs(page)()).join(), /^geom worker \(\d+\),Focus geom::potential$/);
  await page.goBack();
  await shows(async () => (await crumbs(page)()).length, 1);
});
