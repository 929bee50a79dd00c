// Features that must hold together. The figures are those of perf report and perf annotate on the corpus.
import { test } from "node:test";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { download, drop, openPage, showTab, written } from "./helpers.js";
import { demoSymbols, press as pressAndWait, samply } from "./page-helpers.js";
import { press, rowsOf, selectRow, shown, shows } from "./viewer-helpers.js";

const recorded = (build) => [`perf-${build}/perf.data`, ...demoSymbols(build, ".debug"), `program/bin/${build}`];
const selected = (page, table, text) =>
  page.getByRole("grid", { name: table, exact: true }).locator("[aria-selected=true]").filter({ hasText: text });

test("a focus outlives a clone's suffix, and a report's baseline never shows the other side's code", async (t) => {
  const page = await openPage(t);
  await drop(page, ...recorded("gcc"));
  await selectRow(page, "Hot functions", /crunch.*constprop/);
  await press(page, "f");
  await drop(page, ...recorded("lld"));
  await shows(shown(page), "117 samples (21.3%)");

  await pressAndWait(page, "Make that the baseline");
  await showTab(page, "Compare");
  const { name, bytes } = await download(page, "HTML report");
  await drop(page, written(t, name, bytes));
  await pressAndWait(page, "Swap");
  await shows(shown(page), "126 samples (22.0%)");
  for (const tab of ["Instructions", "Symbols"]) {
    await showTab(page, tab);
    await page.getByText("This is the baseline of a saved report").waitFor();
  }
});

test("a recording's nameless callers pair with those of samply's import of it", async (t) => {
  const page = await openPage(t);
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  await showTab(page, "Compare");
  await drop(page, "perf-gcc/perf.data");
  await page.getByRole("button", { name: "Absolute" }).click();
  for (const caller of ["libstdc++.so.6.0.30+0xd44a", "libc.so.6+0x2724"]) {
    await page.getByRole("searchbox").fill(caller);
    const changes = async () => (await rowsOf(page, "Changes")).map((row) => [row[4].slice(0, -1), row[3]]);
    await shows(changes, [[caller, "0"]]);
  }
});

test("the open line stays when other symbols give its file another path, and Back restores an instruction", async (t) => {
  const breakpad = corpusBytes("breakpad/libgeom.so/81A4B1421F116901405597FF7EA8A5E20/libgeom.so.sym").toString();
  const moved = written(t, "libgeom.so.sym", breakpad.replaceAll("./src/", "/elsewhere/src/"));
  const page = await openPage(t);
  await drop(page, "perf-lld/perf.data", moved, "program/src");
  await showTab(page, "Source");
  await page.getByRole("grid", { name: "Source" }).getByText("j = i + 1").click();
  const path = () => page.getByLabel("Source file").evaluate((list) => list.selectedOptions[0].text.split(" · ")[2]);
  await shows(path, "/elsewhere/src/geom.cpp");
  await drop(page, ...recorded("lld").slice(1));
  await shows(path, "src/geom.cpp");
  await selected(page, "Source", "j = i + 1").waitFor();

  await showTab(page, "Instructions");
  await selected(page, "Instructions", /^12 .*0x189f/).waitFor();
  await page.getByRole("grid", { name: "Instructions" }).getByText("0x189b", { exact: true }).click();
  await selected(page, "Source lines", "sum += inv_len").waitFor();
  await page.goBack();
  await selected(page, "Instructions", "0x189f").waitFor();
  // The key works while the tab has the focus, too.
  await showTab(page, "Instructions");
  await press(page, "n");
  await selected(page, "Instructions", "0x189f").waitFor({ state: "detached" });
});
