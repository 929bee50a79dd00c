// The symbol browser and the file inspector, and how the page's own parts do under axe.
import assert from "node:assert/strict";
import { test } from "node:test";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { assertAccessible } from "./accessibility.js";
import { drop, openPage, settled, showTab } from "./helpers.js";
import { demoSymbols, press, samply } from "./page-helpers.js";

const rowsOf = (page, name) =>
  page
    .getByRole("table", { name, exact: true })
    .locator("tbody tr")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

test("symbol files alone can be browsed by text, module, kind and address", async (t) => {
  const page = await openPage(t);
  await assertAccessible(page);
  await drop(page, ...demoSymbols("gcc", ".debug"));
  await assertAccessible(page);
  await settled(page, () => showTab(page, "Symbols"));
  const type = (label, text) => settled(page, () => page.getByLabel(label, { exact: true }).fill(text));
  const choose = (label, value) => settled(page, () => page.getByLabel(label, { exact: true }).selectOption(value));

  await type("Name", "CRUNCH");
  const listing = corpusBytes("program/debug/gcc/libgeom.so.nm-SC").toString();
  const [, start, size, name] = /^(\w+) (\w+) t (.*crunch.*?)(?: \[clone.*)?$/m.exec(listing);
  const hex = (...parts) => `0x${parts.reduce((sum, part) => sum + Number.parseInt(part, 16), 0).toString(16)}`;
  const [row, ...others] = await rowsOf(page, "Symbols");
  assert.deepEqual([row.slice(0, 4), others], [[hex(start), hex(start, size), "private", "libgeom.so"], []]);
  assert.ok(row[4].startsWith(name));
  await choose("Kind", "public");
  await page.getByText("No symbol fits.").waitFor();

  await choose("Kind", "");
  await type("Name", "");
  await choose("Module", "demo");
  await type("Address", "1D5D");
  const place = page.getByRole("region", { name: "What is at this address" });
  await place.getByText(/main\.cpp:65/).waitFor();
  assert.match(await place.innerText(), /demo::check\(int\)\s+inlined\s+\S*main\.cpp:63\s+demo::on_leaf_bt/);
  await assertAccessible(page);
  await type("Address", "main");
  await page.getByText('"main" is not an address').waitFor();
});

test("with a profile, addresses are those of its process", async (t) => {
  const page = await openPage(t);
  await drop(page, "macho/synthetic-arm64.json", "macho/fat");
  await settled(page, () => showTab(page, "Symbols"));
  const truth = JSON.parse(corpusBytes("macho/truth-arm64.json")).frames.find((frame) => frame.used_as_is);
  const [{ function: name, line }] = truth.inline_chain_innermost_first;
  await page.getByLabel("Address", { exact: true }).fill(truth.runtime);
  const innermost = page.getByRole("region", { name: "What is at this address" }).getByRole("listitem").first();
  const shown = await innermost.innerText();
  assert.ok(shown.startsWith(name) && shown.endsWith(`:${line}`), shown);
});

test("the inspector shows a Factor image's header, objects and blocks", async (t) => {
  const page = await openPage(t);
  await drop(page, "factor/tiny-64.image");
  await press(page, "Inspect tiny-64.image");
  await page.getByRole("table", { name: "GC maps" }).waitFor();
  assert.match(await page.locator(".inspector dl").innerText(), /cell size\s+8/);
  assert.ok((await rowsOf(page, "blocks")).some((row) => row.includes("tiny:größe-λ→𝄞")));

  const counted = (await rowsOf(page, "objects by type")).reduce((sum, [, count]) => sum + Number(count), 0);
  await settled(page, () => page.locator("summary", { hasText: /^objects$/ }).click());
  assert.equal((await rowsOf(page, "objects")).length, counted);
  await assertAccessible(page);
});

test("the inspector describes the open profile too", async (t) => {
  const page = await openPage(t);
  await drop(page, samply);
  await showTab(page, "Files");
  await press(page, "Inspect samply-gcc.json.gz");
  await page.getByRole("table", { name: "modules" }).waitFor();
  assert.deepEqual((await rowsOf(page, "metrics"))[0], ["samples", "count", "574"]);
});
