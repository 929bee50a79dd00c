// The expected values are those that the crashing programs' sources assign.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { makeCore, needsCores } from "../../scripts/lib/cores.js";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { assertAccessible } from "./accessibility.js";
import { download, drop, openPage, paste, scratch, showTab, written } from "./helpers.js";
import { demoSymbols } from "./page-helpers.js";
import { openTab } from "./tabs.js";
import { openViewer, shows, symdrop } from "./viewer-helpers.js";

const KINDS = "symtab/internal/variables/testdata/kinds.c.txt";
const WAYS = "testdata/fixture/coretest/programs/crash.c.txt";

const title = (page) => page.locator(".crash-head h2").innerText();
const call = (page, name) => page.locator(".call").filter({ has: page.getByTitle(name, { exact: true }) });
const currentLine = (page) => page.locator('table[aria-label="Source"] tr[aria-selected="true"]').innerText();

function variable(page, name) {
  return page
    .locator(".variables dt")
    .evaluateAll(
      (terms, name) => terms.find((term) => term.firstChild.textContent === name)?.nextSibling.textContent,
      name,
    );
}

test("a dropped core shows its reason, variables, registers and source", needsCores, async (t) => {
  const [core, program, source] = makeCore(scratch(t), KINDS);
  const page = await openViewer(t, [core, program, source]);
  assert.match(await title(page), /^program \(pid \d+\) crashed with SIGSEGV at address 0x0$/);
  await shows(() => variable(page, "at"), "{x = 3, y = 7}");
  assert.match(await variable(page, "why"), /^0x[\da-f]+ "fault"$/);
  assert.match(await page.locator(".registers").innerText(), /^(rip|pc)\s+0x/m);
  await page.keyboard.press("ArrowDown");
  await shows(() => variable(page, "limit"), "-7");
  await call(page, "scalars").getByRole("button").first().click();
  await shows(() => variable(page, "mode"), "(READ | RUN)");
  await assertAccessible(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 900, height: 600 });
  await assertAccessible(page);

  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy as text" }).click();
  await shows(() => page.evaluate(() => navigator.clipboard.readText()), symdrop(core, program));

  await call(page, "inner").locator(".link").click();
  await shows(async () => /KEEP\(innermost\(total, seed\)\)/.test(await currentLine(page)), true);
  await showTab(page, "Crash");
  await shows(() => variable(page, "seed"), "7");

  const open = async (label) =>
    openTab(t, pathToFileURL(written(t, "report.html", (await download(page, label)).bytes)).href);
  const plain = await open(/^HTML report This/);
  assert.match(await plain.locator(".frame-details").innerText(), /saved without variables/);
  const full = await open(/^HTML report with variables/);
  await shows(() => variable(full, "at"), "{x = 3, y = 7}");
  assert.equal(await title(full), await title(page));
});

test("the crashed thread is first, and threads with equal stacks are one", needsCores, async (t) => {
  const page = await openViewer(t, makeCore(scratch(t), WAYS, "threads"));
  const groups = await page.locator(".threads summary").allInnerTexts();
  assert.match(groups[0], /^Thread \d+.* crashed/);
  assert.equal(groups.filter((group) => group.startsWith("3 threads with the same stack")).length, 1);
  assert.equal(groups.length, 3);
});

test("a stack overflow is folded, and keeps its outermost frames", needsCores, async (t) => {
  const [core, program] = makeCore(scratch(t), WAYS, "overflow");
  const page = await openViewer(t, [core, program]);
  const folds = (text) => text.replaceAll(",", "").match(/frames? above repeats? \d+/g);
  assert.deepEqual(folds(await page.locator(".threads").innerText()), folds(symdrop(core, program)));
  assert.match(await page.locator(".threads").innerText(), /2 frames above repeat [\d,]{5,} more times[\s\S]*\bmain\b/);
  assert.ok((await page.locator(".call").count()) < 30);
});

test("after abort in a libc that is not at hand, Source starts at the program's own line", needsCores, async (t) => {
  const [core, program, source] = makeCore(scratch(t), WAYS, "abort");
  const page = await openViewer(t, [core, program, source]);
  assert.match(await page.locator(".call").first().innerText(), /libc/);
  const { frames } = JSON.parse(symdrop("--format", "json", core, program)).threads[0];
  assert.equal(await page.locator(".call.scanned").count(), frames.filter(({ found }) => found === "scan").length);
  assert.match(await call(page, "give_up").innerText(), /doubtful/);
  await showTab(page, "Source");
  const line =
    readFileSync(source, "utf8")
      .split("\n")
      .findIndex((text) => text.includes("abort();")) + 1;
  await shows(async () => new RegExp(`\\b${line}\\s+if .* abort\\(\\);`).test(await currentLine(page)), true);
});

test("a frame of crash text is a link to its line", async (t) => {
  const page = await openPage(t);
  await paste(page, `Fatal signal 11 (SIGSEGV), fault addr 0x18\n${corpusBytes("glibc-backtrace/gcc.txt")}`);
  await drop(page, ...demoSymbols("gcc", ".debug"));
  assert.match(await title(page), /SIGSEGV at address 0x18$/);
  await page.getByRole("button", { name: "main.cpp:63" }).click();
  await shows(async () => /\b63\b/.test(await currentLine(page)), true);
});
