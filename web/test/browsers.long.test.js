// What rests most on the browser, in Chromium and in Firefox: drops, the clipboard, saved reports and the history.
import assert from "node:assert/strict";
import { readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { root } from "../../scripts/lib/paths.js";
import { testInBoth, until } from "./browsers.js";
import { scratch } from "./helpers.js";
import { copy, demoSymbols, samply } from "./page-helpers.js";

const hotFunctions = 'table[aria-label="Hot functions"]';
const currentTab = "[role=tab][aria-selected=true]";

testInBoth("dropped files lead to the hot line, and a file that has changed is replaced", async (tab, t) => {
  const dir = scratch(t);
  const recording = copy("perf-gcc/perf.data", dir, "perf.data");
  utimesSync(recording, 1, 1);
  await tab.drop(recording);
  await tab.drop(...demoSymbols("gcc", ".debug"));
  await tab.shows(hotFunctions, /195 34.0% geom::potential.*126 22.0% geom::[^%]*crunch/);
  await tab.shows('table[aria-label="Hot lines"]', /146 25.4% 182 31.7% geom.cpp:19/);
  await tab.page.keyboard.press("2");
  await tab.page.waitForFunction(
    () => document.querySelector(".graph canvas")?.getContext("2d").getImageData(300, 5, 1, 1).data[3] === 255,
  );

  await tab.drop(copy("perf-lld/perf.data", dir, "perf.data"));
  await tab.shows(".grand-total", /^549 samples/);
  await tab.click("Make it the baseline");
  await tab.click("Compare");
  await tab.shows(".compared", /Before: .*574 samples.*After: .*549 samples/);
});

testInBoth("remembered symbols name a recording and its instructions after a reload", async (tab) => {
  await tab.drop("perf-gcc/perf.data", ...demoSymbols("gcc", ".debug"), "program/bin/gcc/libgeom.so");
  await tab.click("Files");
  await tab.settled(() => tab.click("Remember this"));
  await tab.open();
  await tab.drop("perf-gcc/perf.data");
  await tab.shows(hotFunctions, /195 34.0% geom::potential/);
  await tab.page.keyboard.press("7");
  await tab.shows('table[aria-label="Instructions"]', /146 25.4% geom.cpp:19 0x11fe addsd/);
  // The other tests share this browser.
  await tab.click("Files");
  await tab.settled(() => tab.click("Forget all"));
});

testInBoth("files that change on disk after the drop are never read as if they had not", async (tab, t) => {
  const dir = scratch(t);
  const files = { "perf.data": "perf-%/perf.data", "libgeom.so.debug": "program/debug/%/libgeom.so.debug" };
  const write = (build) => Object.entries(files).map(([name, from]) => copy(from.replace("%", build), dir, name));
  for (const path of write("gcc")) utimesSync(path, 1, 1);
  await tab.drop(...Object.keys(files).map((name) => join(dir, name)), "program/debug/gcc/demo.nm");
  write("lld");
  // Dropping a file again makes the engine read all the others again.
  await tab.drop("program/debug/gcc/demo.nm");
  await tab.shows(".page-notices", /perf\.data: .*has changed.*add it again/);
  await tab.shows(hotFunctions, /195 34.0% geom::potential/);
});

testInBoth("a pasted backtrace gets its names, and so does a report that was saved without them", async (tab) => {
  await tab.paste(corpusBytes("glibc-backtrace/gcc.txt").toString());
  const report = await tab.download("HTML report");
  await tab.drop(...demoSymbols("gcc", ".debug"));
  await tab.shows("pre.crash", /dump_and_exit.*main\.cpp:55.*check.*main\.cpp:63.*on_leaf_bt.*main\.cpp:65/);
  const original = (await tab.text("pre.crash")).trim();
  assert.equal(
    readFileSync(await tab.download("Symbolicated text"), "utf8")
      .replace(/\s+/g, " ")
      .trim(),
    original,
  );

  await tab.open();
  await tab.drop(report);
  assert.doesNotMatch(await tab.text("pre.crash"), /main\.cpp/);
  await tab.drop(...demoSymbols("gcc", ".debug"));
  assert.equal((await tab.text("pre.crash")).trim(), original);
});

testInBoth("a saved report opens by itself in the same view, saves another, and opens on the page", async (tab) => {
  await tab.drop(samply, ...demoSymbols("gcc", ".debug"));
  await tab.click("Call tree");
  await tab.page.keyboard.press("b");
  const tree = ['table[aria-label="Call tree"] tbody', /^\D*195\b[^:]*geom::potential/];
  await tab.shows(...tree);
  await tab.open(pathToFileURL(await tab.download("HTML report")).href);
  await tab.shows(...tree);
  const again = await tab.download("HTML report");
  await tab.open();
  await tab.drop(again);
  await tab.shows(...tree);

  await tab.open();
  await tab.drop(join(root, "testdata/frozen/v1.report.html"));
  await tab.shows(hotFunctions, /195 34.0% geom::potential/);
});

testInBoth("Back and Forward go one step at a time, through a switch of profile too", async (tab) => {
  await tab.drop(samply, ...demoSymbols("gcc", ".debug"));
  const steps = [[/Hot spots/, /^574/]];
  const assertAt = async ([view, total]) => {
    await tab.shows(currentTab, view);
    await tab.shows(".grand-total", total);
  };
  const take = async (action, ...step) => {
    await action;
    await assertAt(step);
    steps.push(step);
  };
  await take(tab.click("Flame graph"), /Flame graph/, /^574/);
  await take(tab.drop("perf-lld/perf.data"), /Flame graph/, /^549/);
  await take(tab.click("Call tree"), /Call tree/, /^549/);
  for (const step of steps.toReversed().slice(1)) {
    await tab.page.evaluate(() => history.back());
    await assertAt(step);
  }
  for (const step of steps.slice(1)) {
    await tab.page.evaluate(() => history.forward());
    await assertAt(step);
  }
  assert.equal(tab.warnings, 0);
});

testInBoth("leaving with loaded files asks first, but not with only the example", async (tab) => {
  await tab.settled(() => tab.click("Try an example"));
  await tab.open();
  assert.equal(tab.warnings, 0);

  await tab.drop(samply);
  tab.stays = true;
  for (const leave of ["location.reload()", "history.go(-(history.length - 1))"]) {
    // A browser asks only after the user has touched the page.
    await tab.page.click(".grand-total");
    const before = tab.warnings;
    await tab.page.evaluate(`void setTimeout(() => ${leave})`);
    await until(() => tab.warnings > before, `a warning on ${leave}`);
    await tab.shows(".grand-total", /^574/);
  }
});
