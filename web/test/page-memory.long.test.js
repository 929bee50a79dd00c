// Remembered symbols: the stored format, what is never kept, and a browser that refuses.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { makeCore, needsCores } from "../../scripts/lib/cores.js";
import { root } from "../../scripts/lib/paths.js";
import { download, drop, messages, pageURL, scratch, settled, showTab } from "./helpers.js";
import { demoSymbols, press, samply, selfCount } from "./page-helpers.js";
import { assertDemoIsNamed, badges, newContext, remembered, visit } from "./supply-helpers.js";
import { symdrop } from "./viewer-helpers.js";

async function freshPage(t, beforeEachLoad) {
  const context = await newContext(t);
  if (beforeEachLoad) await context.addInitScript(beforeEachLoad);
  return (await visit(t, context, await pageURL())).page;
}

async function reload(page) {
  await page.reload();
  await page.locator(".page[data-ready=true]").waitFor();
}

async function rememberAll(page) {
  await showTab(page, "Files");
  await press(page, /^Remember (this profile's|these) symbols/);
  return (await messages(page)).join(" ");
}

/** Makes a database with the browser's own API, in place of any that there is. */
function restore(page, sample) {
  return page.evaluate(async ({ database, version, store, keyPath, records }) => {
    const done = (request) => new Promise((resolve) => request.addEventListener("success", resolve));
    await done(indexedDB.deleteDatabase(database));
    const opening = indexedDB.open(database, version);
    opening.onupgradeneeded = () => {
      const builds = opening.result.createObjectStore(store, { keyPath });
      for (const record of records) builds.put({ ...record, index: new Blob([Uint8Array.fromBase64(record.index)]) });
    };
    await done(opening);
    opening.result.close();
  }, sample);
}

const frozen = JSON.parse(readFileSync(join(root, "testdata/frozen/v1.remembered.json"), "utf8"));

test("the first version of the database opens, and a later one is left alone with a message", async (t) => {
  const page = await freshPage(t);
  await restore(page, frozen);
  await reload(page);
  assert.deepEqual(await remembered(page, 1), ["libgeom.so"]);
  await drop(page, samply);
  assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 146);

  await restore(page, { ...frozen, version: 2 });
  await reload(page);
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  assert.match(await rememberAll(page), /was not remembered, nor were the rest: a later version of symdrop/);
});

test("a recording that is dropped again takes what another tab has remembered since", async (t) => {
  const page = await freshPage(t);
  await drop(page, samply);
  const { page: other } = await visit(t, page.context(), await pageURL());
  await drop(other, ...demoSymbols("gcc", ".debug"));
  assert.match(await rememberAll(other), /^Remembered 2 builds/);
  await drop(page, samply);
  await assertDemoIsNamed(page);
});

test("a guess is not remembered, and another build's symbols name nothing", async (t) => {
  const page = await freshPage(t);
  await drop(page, samply, ...demoSymbols("gcc", ".nm"));
  assert.deepEqual(await badges(page, "demo"), ["guessed"]);
  assert.equal(await page.getByRole("button", { name: /^Remember/ }).count(), 0);
  assert.match(await rememberAll(page), /nothing to remember/);

  await reload(page);
  await drop(page, ...demoSymbols("lld", ".debug"));
  assert.match(await rememberAll(page), /^Remembered 2 builds/);
  await reload(page);
  await drop(page, samply);
  assert.deepEqual(await badges(page, "demo"), ["missing"]);
});

test("a stripped binary adds to what is remembered of its debug file", async (t) => {
  const page = await freshPage(t);
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  await showTab(page, "Modules");
  for (const name of ["demo", "libgeom.so"]) {
    const button = page.getByRole("article", { name, exact: true }).getByRole("button", { name: /^Remember/ });
    await settled(page, () => button.click());
    assert.match((await messages(page)).join(), /^Remembered 1 build /);
  }
  await reload(page);
  await drop(page, "program/bin/gcc/demo", "program/bin/gcc/libgeom.so");
  assert.match(await rememberAll(page), /^Remembered 2 builds/);
  await reload(page);
  await drop(page, samply);
  await assertDemoIsNamed(page);
});

test("a core unwinds from remembered symbols as from its program", needsCores, async (t) => {
  const [core, program] = makeCore(scratch(t), "symtab/internal/variables/testdata/kinds.c.txt");
  const page = await freshPage(t);
  await drop(page, program);
  await rememberAll(page);
  await reload(page);
  await drop(page, core);
  assert.equal((await download(page, /^Symbolicated text(?! with)/)).bytes.toString(), symdrop(core, program));
});

// These are mocks, with the exceptions that the IndexedDB standard names for each case.
for (const [name, mock, reason] of [
  [
    "is full",
    () => {
      IDBObjectStore.prototype.put = () => {
        throw new DOMException("", "QuotaExceededError");
      };
    },
    /no room left/,
  ],
  [
    "forbids storage",
    () => {
      IDBFactory.prototype.open = () => {
        throw new DOMException("", "SecurityError");
      };
    },
    /refuses storage \(SecurityError\), as it may in a private window/,
  ],
]) {
  test(`a browser that ${name} says so, and the profile stays`, async (t) => {
    const page = await freshPage(t, mock);
    await drop(page, samply, ...demoSymbols("gcc", ".debug"));
    assert.deepEqual(await messages(page), []);
    const said = await rememberAll(page);
    assert.match(said, reason);
    assert.doesNotMatch(said, /Remembered/);
    await assertDemoIsNamed(page);
  });
}

test("a database that another tab blocks is given up with a message", async (t) => {
  const page = await freshPage(t);
  await drop(page, ...demoSymbols("gcc", ".debug").slice(0, 1));
  await page.evaluate(async () => {
    const holder = indexedDB.open("symdrop");
    await new Promise((resolve) => holder.addEventListener("success", resolve));
    window.held = holder.result;
    indexedDB.deleteDatabase("symdrop"); // It waits for the open connection, and every later opening waits for it.
  });
  assert.match(await rememberAll(page), /does not answer\. Close symdrop's other tabs/);
});
