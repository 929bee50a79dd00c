// A saved comparison that is dropped on the page again. browsers.long.test.js has the other saved reports.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { download, drop, messages, openPage, scratch, settled, showTab } from "./helpers.js";
import { copy, demoSymbols, samply } from "./page-helpers.js";

/** Saves what the page shows as a report, and returns its path. */
async function saveReport(t, page) {
  const path = join(scratch(t), "saved.html");
  writeFileSync(path, (await download(page, "HTML report")).bytes);
  return path;
}

test("a saved comparison opens as one, takes symbols on both sides, and is saved whole again", async (t) => {
  const page = await openPage(t);
  await drop(page, copy("perf-lld/perf.data", scratch(t), "before.data"));
  await drop(page, samply);
  await showTab(page, "Compare");
  await settled(page, () => page.getByLabel("Baseline").selectOption("before.data"));
  const saved = await saveReport(t, page);

  const later = await openPage(t);
  await drop(later, saved);
  await drop(later, ...demoSymbols("lld", ".debug"));
  const savedAgain = await saveReport(t, later);

  const last = await openPage(t);
  await drop(last, savedAgain, ...demoSymbols("gcc", ".debug"));
  assert.match(await last.locator(".compared").innerText(), /Before: before\.data.*549 samples.*After: .*574 samples/);
  await last.getByRole("button", { name: "Absolute" }).click();
  assert.match(await last.getByRole("row").filter({ hasText: "geom::potential" }).first().innerText(), /\b194\s+195\b/);
  assert.deepEqual(await messages(last), []);

  await settled(last, () => last.getByLabel("Baseline").selectOption(""));
  await drop(last, "program/debug/gcc/demo.nm");
  assert.equal(await last.locator(".compared").count(), 0);
  await settled(last, () => last.getByLabel("Baseline").selectOption("saved.html/(saved baseline)"));
  assert.equal(await last.locator(".compared").count(), 1);
});
