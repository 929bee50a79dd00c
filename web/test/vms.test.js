// The three virtual machines, from a drop to the table and to a pprof export.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, drop, openPage, showTab, written } from "./helpers.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * Waits until the page shows a total, and each of the functions with its self count.
 * @param {Page} page
 * @param {number} total
 * @param {Record<string, number>} self
 */
async function assertShows(page, total, self) {
  await page.locator(".grand-total", { hasText: new RegExp(`^${total}\\b`) }).waitFor();
  for (const [name, count] of Object.entries(self)) {
    const row = page.locator("table[data-main] tbody tr", { has: page.getByText(name, { exact: true }) });
    assert.match(await row.first().innerText(), new RegExp(`^\\s*${count}\\s`), name);
  }
}

/**
 * Downloads the open profile as pprof, and opens that in a page of its own.
 * @param {import("node:test").TestContext} t
 * @param {Page} page
 */
async function reopenAsPprof(t, page) {
  const { name, bytes } = await download(page, /pprof/);
  const other = await openPage(t);
  await drop(other, written(t, name, bytes));
  return other;
}

test("a Cog profile names generated code and the VM, and tells what is at an address", async (t) => {
  const page = await openPage(t);
  const listings = ["cog/cuis-7.2-Squeak.x86_64.nm.txt", "cog/cuis-7.2-MD5Plugin.fat.nm.txt"];
  await drop(page, "cog/example/synthetic-64.cog.json", ...listings);
  const self = { "Integer>>benchFib": 64, interpret: 50, copyAndForward: 12 };
  await assertShows(page, 209, self);
  await assertShows(await reopenAsPprof(t, page), 209, self);

  await showTab(page, "Symbols");
  await page.getByRole("searchbox", { name: "Address" }).fill("0x110001060");
  const answer = page.getByRole("region", { name: "What is at this address" }).getByRole("listitem");
  assert.match(await answer.innerText(), /Integer>>benchFib\s*\+ 0x60 \(33-41\) in CogCode/);
});

test("a Tamarin buffer shows time samples and live objects", async (t) => {
  const page = await openPage(t);
  await drop(page, "avm/controlflow-recursive.samples32.bin", "avm/controlflow-recursive.names.tsv");
  const script = "controlflow-recursive.as$1";
  const self = { [`${script}:fib`]: 197, [`${script}:tak`]: 132, [`${script}:ack`]: 110 };
  for (const view of [await reopenAsPprof(t, page), page]) {
    await assertShows(view, 439, self);
    await view.getByRole("combobox", { name: "Metric" }).selectOption("live");
    await assertShows(view, 283, { String: 181, Object: 44 });
  }
});

test("a Factor image names a perf recording, and can be inspected", async (t) => {
  const page = await openPage(t);
  await drop(page, "factor/demo.perf-script.txt", "factor/demo.layout.image.gz");
  const self = { "math:<": 105, "demo:fib": 67, "demo:größe-λ→𝄞": 24 };
  await assertShows(page, 769, self);
  await assertShows(await reopenAsPprof(t, page), 769, self);

  await showTab(page, "Files");
  await page.getByRole("button", { name: "Inspect demo.layout.image.gz" }).click();
  assert.match(await page.getByRole("table", { name: "objects by type" }).innerText(), /word\s+24,?688/);
  assert.match(await page.getByRole("table", { name: "blocks" }).innerText(), /0x0\s+80\s+unoptimized/);
  assert.match(await page.getByRole("table", { name: "GC maps" }).innerText(), /\{[\d, ]*\} of \d/);
});
