// Reading a profile. The figures are perf's and llvm-symbolizer's, from the corpus's truth files.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { corpus } from "../../scripts/lib/corpus.js";
import { assertAccessible } from "./accessibility.js";
import { drop, scratch, showTab } from "./helpers.js";
import {
  DEMO,
  openViewer,
  POTENTIAL,
  pointAt,
  press,
  rowsOf,
  shown,
  shows,
  symdrop,
  tooltipAt,
} from "./viewer-helpers.js";

const WORKER = "demo::worker(int)";
const firstRow = (page, label) => async () => (await rowsOf(page, label))[0];
const selectedRow = (page, label) => async () => (await rowsOf(page, label, "[aria-selected=true]"))[0];
const top = (...args) => JSON.parse(symdrop("top", "--json", "-n", "0", ...args, ...DEMO.map(corpus))).rows;
const topCells = (name, ...args) =>
  top(...args)
    .map((row) => `${row.self} ${row.total} ${name(row)}`)
    .sort();
const tableCells = (page, label) => async () =>
  (await rowsOf(page, label)).map((row) => row.slice(0, 3).join(" ")).sort();

test("the first view has the total and the hot spots, and every row agrees with symdrop top", async (t) => {
  const page = await openViewer(t, DEMO);
  assert.equal(await page.locator(".grand-total").innerText(), "574 samples");
  const [first, second] = await rowsOf(page, "Hot functions");
  assert.deepEqual(first, ["195", "195", POTENTIAL, "libgeom.so"]);
  assert.match(second.join(" "), /^126 126 .*crunch/);
  assert.deepEqual((await rowsOf(page, "Hot lines"))[0].slice(0, 3), ["146", "182", "geom.cpp:19"]);

  const place = ({ file, line }) => (file ? file.split("/").at(-1) + (line ? `:${line}` : "") : "no line");
  await shows(
    tableCells(page, "Hot functions"),
    topCells((row) => row.function, "--no-inline"),
  );
  await shows(tableCells(page, "Hot lines"), topCells(place, "--by", "line"));
  await page.getByLabel("Show inlined functions").check();
  await shows(
    tableCells(page, "Hot functions"),
    topCells((row) => row.function),
  );
  await page.getByRole("button", { name: "By module" }).click();
  await shows(
    tableCells(page, "Hot modules"),
    topCells((row) => row.module, "--by", "module"),
  );
});

test("one selection follows through the graphs, the trees and the source", async (t) => {
  const page = await openViewer(t, [...DEMO, "program/src"]);
  await page.keyboard.press("2");
  assert.match(await tooltipAt(page, 3, 0.1), /^geom::potential.* libgeom.so Total here 195 \(34.0%\) Self here 195/);
  await page.mouse.dblclick(...(await pointAt(page, 3, 0.1)));
  await page.getByRole("button", { name: "Reset zoom (2.9×)" }).waitFor();
  assert.match(await tooltipAt(page, 3, 0.9), /^geom::potential/);
  await page.keyboard.press("b");
  assert.match(await tooltipAt(page, 1, 0.4), /crunch.* Total here 126/);

  await page.keyboard.press("3");
  assert.match(await tooltipAt(page, 0, 0.5), /^geom worker/);
  await page.keyboard.press("4");
  await shows(selectedRow(page, "Call tree"), ["195", "195", POTENTIAL, "libgeom.so"]);
  await page.keyboard.press("5");
  await shows(firstRow(page, "Callers"), ["195", WORKER, "demo"]);
  await page.keyboard.press("i");
  await shows(firstRow(page, "Callees"), ["35", "20", "inv_len", "libgeom.so"]);
  await page.keyboard.press("6");
  await shows(selectedRow(page, "Source"), ["146", "182", "19", "sum += inv_len(p[i] - p[j]);"]);
  assert.match(
    await page.getByRole("list", { name: "Called from" }).innerText(),
    /main.cpp:47 demo::worker\(int\)\s+195/,
  );
});

test("the keyboard alone drives the flame graph and the call tree", async (t) => {
  const page = await openViewer(t, DEMO);
  await press(page, "2", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight");
  assert.match(await page.locator(".panel [aria-live]").textContent(), /crunch.*: 126 \(22.0%\)/);
  await press(page, "4", "ArrowLeft");
  await shows(async () => (await selectedRow(page, "Call tree")())?.[2], WORKER);
  await press(page, "ArrowLeft");
  await shows(async () => (await rowsOf(page, "Call tree")).some((row) => row[2] === POTENTIAL), false);
  await press(page, "ArrowRight", "ArrowRight", "f");
  await shows(shown(page), "195 samples (34.0%)");
  await press(page, "?");
  assert.match(await page.getByRole("dialog").innerText(), /Keep only the samples under this function/);
});

test("search, focus and hiding narrow the profile, and Back and Forward undo and redo them", async (t) => {
  const page = await openViewer(t, DEMO);
  await page.keyboard.press("/");
  await page.keyboard.type("/potential|crunch/");
  await shows(() => page.getByRole("status", { name: "Matched" }).textContent(), "321 (55.9%)");
  assert.deepEqual(await page.locator('table[aria-label="Hot functions"] mark').allInnerTexts(), [
    "potential",
    "crunch",
  ]);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await page.getByRole("button", { name: "Hide module" }).click();
  await shows(firstRow(page, "Hot functions"), ["321", "321", WORKER, "demo"]);
  await shows(shown(page), "574 samples (100.0%)");
  await page.getByRole("button", { name: "Focus", exact: true }).click();
  await shows(shown(page), "321 samples (55.9%)");
  await page.getByRole("button", { name: "Undo: Hide libgeom.so" }).click();
  await shows(async () => (await rowsOf(page, "Hot functions")).map((row) => row[0]), ["195", "126", "0"]);
  await page.goBack();
  await page.goBack();
  await shows(shown(page), "574 samples (100.0%)");
  await page.goForward();
  await shows(shown(page), "321 samples (55.9%)");

  await page.getByRole("button", { name: "Whole profile" }).click();
  await page.getByRole("searchbox").fill("demo::fib");
  await page.getByRole("searchbox").press("Enter");
  await showTab(page, "Call tree");
  await page.getByLabel("Collapse recursion").check();
  await shows(selectedRow(page, "Call tree"), ["39", "39", "demo::fib(int)", "demo"]);
});

test("the timeline chooses processes, threads and a range, and shows markers", async (t) => {
  const page = await openViewer(t, ["gecko-firefox/profile.json.gz"], { viewport: { width: 1280, height: 1200 } });
  const processes = page.locator(".process .track-label");
  assert.deepEqual(await processes.locator(".muted").allInnerTexts(), ["496", "95", "22"]);
  await processes.nth(1).click();
  await shows(shown(page), "95 samples (15.5%)");
  await processes.nth(2).click({ modifiers: ["ControlOrMeta"] });
  await shows(shown(page), "117 samples (19.1%)");
  await page.getByRole("button", { name: "All threads" }).click();

  const { x, y, width } = await page.locator(".track canvas").first().boundingBox();
  const samplesFromMiddleTo = async (end) => {
    await page.mouse.move(x + width / 2, y + 10);
    await page.mouse.down();
    await page.mouse.move(end, y + 10);
    await page.mouse.up();
    const count = Number.parseInt(await shown(page)(), 10);
    await page.getByRole("button", { name: "Whole profile" }).click();
    return count;
  };
  const halves = [await samplesFromMiddleTo(x - 5), await samplesFromMiddleTo(x + width + 5)];
  assert.ok(halves[0] > 0 && halves[1] > 0);
  assert.equal(halves[0] + halves[1], 613);
  await page.getByRole("slider", { name: "End of the range" }).press("PageDown");
  assert.equal(await page.getByRole("slider", { name: "End of the range" }).getAttribute("aria-valuenow"), "90");
  await page.mouse.move(x + width / 4, y + 2);
  assert.match(await page.getByRole("tooltip").innerText(), /at [\d.]+ m?s/);
});

test("another metric has its own unit", async (t) => {
  const page = await openViewer(t, ["go/cpu.pb.gz"]);
  assert.equal(await page.locator(".grand-total").innerText(), "1.12 s cpu");
  await shows(async () => (await rowsOf(page, "Hot lines"))[1].slice(0, 3), ["310 ms", "440 ms", "main.go:16"]);
  await page.getByLabel("Metric").selectOption("samples");
  await shows(() => page.locator(".grand-total").innerText(), "112 samples");
});

test("guesses and mismatches are marked, and the view survives better symbols", async (t) => {
  const page = await openViewer(t, [DEMO[0], "program/debug/gcc/libgeom.so.nm", "program/debug/lld/demo.debug"]);
  assert.match(await page.getByRole("row", { name: /geom::potential/ }).innerText(), /guessed/);
  assert.match(await page.getByRole("region", { name: "Findings" }).innerText(), /mismatch.*: demo\./);
  await showTab(page, "Modules");
  const card = await page.getByRole("article", { name: "demo", exact: true }).innerText();
  assert.equal(new Set(card.match(/\b[0-9a-f]{16,}\b/g)).size, 2, card);

  await showTab(page, "Hot spots");
  await page.getByRole("button", { name: "Focus", exact: true }).click();
  await drop(page, DEMO[2]);
  await shows(shown(page), "195 samples (34.0%)");
  await shows(async () => (await firstRow(page, "Hot lines")())?.[2], "geom.cpp:19");
  assert.equal(await page.getByRole("row", { name: /guessed/ }).count(), 0);
});

test("a source file that fits twice is asked about", async (t) => {
  const dir = scratch(t);
  cpSync(corpus("program/src/geom.cpp"), join(dir, "right/src/geom.cpp"));
  cpSync(corpus("program/src/geom.h"), join(dir, "wrong/src/geom.cpp"));
  const page = await openViewer(t, [...DEMO, dir]);
  await showTab(page, "Source");
  await shows(selectedRow(page, "Source"), ["146", "182", "19", ""]);
  await page.getByRole("button", { name: /wrong\/src/ }).click();
  await page.getByText("It is not the version that was built").waitFor();
  await page.getByRole("button", { name: /right\/src/ }).click();
  await shows(async () => (await selectedRow(page, "Source")())?.[3], "sum += inv_len(p[i] - p[j]);");
});

test("two builds are compared, each with its own symbols", async (t) => {
  const lld = join(scratch(t), "lld.perf.data");
  cpSync(corpus("perf-lld/perf.data"), lld);
  const page = await openViewer(t, [lld, "program/debug/lld/demo.debug", "program/debug/lld/libgeom.so.debug"]);
  await drop(page, "perf-gcc/perf.data", DEMO[1], DEMO[2]);
  await showTab(page, "Compare");
  await page.getByLabel("Baseline").selectOption({ index: 1 });
  const potential = async () => (await rowsOf(page, "Changes")).find((row) => row[4] === POTENTIAL)?.slice(0, 3);
  // 194 of 549 samples before, and 195 of 574 after.
  await shows(potential, ["−1.4%", "35.3%", "34.0%"]);
  await page.getByRole("button", { name: "Absolute" }).click();
  await shows(potential, ["+1", "194", "195"]);
  assert.equal(await tooltipAt(page, 0, 0.5), "All: 549 before, 574 after");
});

test("crash text is shown and copied as the command line prints it, and axe finds nothing serious", async (t) => {
  const files = ["glibc-backtrace/gcc.txt", DEMO[1], DEMO[2]];
  const page = await openViewer(t, files);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  assert.match(await page.locator(".crash").innerText(), /dump_and_exit.*main.cpp:55/);
  await page.getByRole("button", { name: "Copy" }).click();
  await shows(() => page.evaluate(() => navigator.clipboard.readText()), symdrop(...files.map(corpus)));
  await assertAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 800, height: 700 });
  await assertAccessible(page);
});
