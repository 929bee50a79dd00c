// Symbols that the page remembers, from file://.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { launchChromiumWithProfile } from "../../scripts/lib/chromium.js";
import { assertAccessible } from "./accessibility.js";
import { drop, messages, pageURL, showTab } from "./helpers.js";
import { demoSymbols, press, samply, selfCount } from "./page-helpers.js";
import { assertDemoIsNamed, assertDemoIsUnnamed, badges, remembered, visit } from "./supply-helpers.js";

test("a restarted browser names a recording from the symbols that it was asked to remember", async (t) => {
  const profile = mkdtempSync(join(tmpdir(), "symdrop-"));
  let browser = await launchChromiumWithProfile(profile);
  t.after(async () => {
    await browser.close();
    rmSync(profile, { recursive: true, force: true });
  });
  const { page: first } = await visit(t, browser, await pageURL());
  await drop(first, samply, ...demoSymbols("gcc", ".debug"));
  await showTab(first, "Files");
  await press(first, "Remember this profile's symbols");
  assert.match((await messages(first)).join(), /^Remembered 2 builds in this browser \([\d.]+ kB\)/);
  await browser.close();

  browser = await launchChromiumWithProfile(profile);
  const { page, requests } = await visit(t, browser, await pageURL());
  assert.deepEqual(await remembered(page, 2), ["demo", "libgeom.so"]);
  await assertAccessible(page);
  await drop(page, samply);
  await assertDemoIsNamed(page);
  assert.deepEqual(await badges(page, "libgeom.so"), ["matched", "remembered"]);

  await showTab(page, "Files");
  await press(page, "Forget demo");
  assert.deepEqual(await remembered(page, 1), ["libgeom.so"]);
  assert.deepEqual(await badges(page, "demo"), ["missing"]);
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 195);
  await showTab(page, "Files");
  await press(page, "Forget all");
  await assertDemoIsUnnamed(page);
  assert.deepEqual(requests, []);
});
