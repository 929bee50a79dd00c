// The Instructions view, and long lines in Source. The counts are those of `perf annotate -n` on the corpus.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { assertAccessible } from "./accessibility.js";
import { download, drop, openPage, scratch, showTab, written } from "./helpers.js";
import { demoSymbols } from "./page-helpers.js";
import { openTab } from "./tabs.js";

const grid = (page, name) => page.getByRole("grid", { name, exact: true });
const selected = (page, name, text) => grid(page, name).locator("[aria-selected=true]").filter({ hasText: text });
const lit = (page) => grid(page, "Instructions").locator("tr:has(.lit) .cell-gutter").allInnerTexts();

test("instructions ask for the binary, light their lines, and follow the narrowing", async (t) => {
  const page = await openPage(t);
  await drop(page, "perf-gcc/perf.data", ...demoSymbols("gcc", ".debug"), "program/src");
  await showTab(page, "Instructions");
  await page.getByText("Add the binary libgeom.so itself").waitFor();
  await drop(page, "program/bin/gcc");
  await selected(page, "Instructions", /^146 .*geom.cpp:19.*0x11feaddsd %xmm1,%xmm3.*loop depth 2/).waitFor();
  await selected(page, "Source lines", "sum += inv_len").waitFor();
  await assertAccessible(page);

  // llvm-symbolizer puts these on line 6, or in the call of dot() there.
  await grid(page, "Source lines").getByText("HOT: divide").click();
  await selected(page, "Instructions", "0x11cb").waitFor();
  const onLine = "11cb 11cf 11d3 11d7 11db 11df 11e3 11e8 11ea 11ee 11fa 1247 124c".split(" ");
  assert.deepEqual(
    (await lit(page)).slice(0, onLine.length),
    onLine.map((address) => `0x${address}`),
  );
  await page.getByText(/0x11cb: .*dot.* at geom.h:8, inlined in inv_len at geom.cpp:6, inlined in/).waitFor();

  await grid(page, "Instructions").getByText("jb 0x11b0").click();
  await selected(page, "Source lines", "j = i + 1").waitFor();
  await page.keyboard.press("Enter");
  await selected(page, "Instructions", /0x11b0.*start of a loop/).waitFor();
  await page.keyboard.press("n");
  await selected(page, "Instructions", "0x11fe").waitFor();

  // Only the other thread runs this function.
  await page.getByRole("button", { name: /^demo/ }).first().click();
  await selected(page, "Instructions", /^86 .*0x1e24cmp/).waitFor();

  const { bytes } = await download(page, /^HTML report/);
  const report = written(t, "report.html", bytes);
  await (await openTab(t, pathToFileURL(report).href)).getByText("A saved report holds no machine code").waitFor();
});

test("a call is followed into its function, and a long source line can be scrolled to its end", async (t) => {
  const folder = join(scratch(t), "src");
  mkdirSync(folder);
  const lines = corpusBytes("program/src/geom.cpp").toString().split("\n");
  lines[18] += ` // ${"wide ".repeat(100)}END`;
  writeFileSync(join(folder, "geom.cpp"), lines.join("\n"));
  const page = await openPage(t);
  await drop(page, "perf-gcc/perf.data", ...demoSymbols("gcc", ".debug"), "program/bin/gcc", folder);
  await showTab(page, "Source");
  const overhang = await page.getByText(/wide END/).evaluate((comment) => {
    const scroller = comment.closest(".table");
    scroller.scrollLeft = scroller.scrollWidth;
    return comment.getBoundingClientRect().right - scroller.getBoundingClientRect().right;
  });
  assert.ok(overhang <= 0 && overhang > -200, `${overhang}`);

  await showTab(page, "Instructions");
  const picker = page.getByLabel("Function", { exact: true });
  await picker.selectOption(await picker.getByText(/^main /).getAttribute("value"));
  await grid(page, "Instructions")
    .locator("[aria-selected=true]")
    .filter({ hasText: /callq.*<.*demo::fill/ })
    .dblclick();
  await selected(page, "Instructions", /^86 .*0x1e24/).waitFor();
  await page.keyboard.press("ArrowDown");
  await selected(page, "Instructions", "0x1e27").waitFor();
});
