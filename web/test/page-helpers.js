// Reading figures and verdicts off the page. Expected figures are those of testdata/corpus/README.md.
import { copyFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { corpus } from "../../scripts/lib/corpus.js";
import { settled, showTab } from "./helpers.js";

export const samply = "samply-import/samply-gcc.json.gz";

/** The demo's two symbol files, of one build and in one form. */
export const demoSymbols = (build, suffix) =>
  ["demo", "libgeom.so"].map((name) => `program/debug/${build}/${name}${suffix}`);

export const total = (page) => page.locator(".grand-total").innerText();

/** The self count of the first row of a table on the first tab that holds a text, or nothing. */
export async function selfCount(page, table, text) {
  await showTab(page, "Hot spots");
  const rows = page
    .getByRole("grid", { name: table })
    .getByRole("row")
    .filter({ has: page.getByRole("gridcell") });
  await rows.first().waitFor();
  const row = (await rows.allInnerTexts()).find((row) => row.includes(text));
  return row && Number.parseInt(row, 10);
}

export async function moduleStatus(page, name) {
  await showTab(page, "Modules");
  return page.getByRole("article", { name, exact: true }).locator(".badge").first().innerText();
}

/** The file list, as each file's verdict by its name. */
export async function verdicts(page) {
  await showTab(page, "Files");
  const rows = page.getByRole("table", { name: "Files" }).locator("tbody tr");
  await rows.first().waitFor();
  const cells = (all) => all.map((row) => [row.cells[0].textContent, row.querySelector(".badge").textContent]);
  return Object.fromEntries(await rows.evaluateAll(cells));
}

/** What the file list says of one file, after its name, size and format. */
export async function verdictOf(page, name) {
  await showTab(page, "Files");
  return page
    .getByRole("row")
    .filter({ has: page.getByRole("cell", { name, exact: true }) })
    .getByRole("cell")
    .nth(3)
    .innerText();
}

/** Presses a button that gives the engine work, and waits for the result. */
export function press(page, name) {
  return settled(page, () => page.getByRole("button", { name, exact: typeof name === "string" }).click());
}

/** Copies a corpus file into a folder under another name, and returns the copy's path. */
export function copy(name, folder, newName) {
  mkdirSync(dirname(join(folder, newName)), { recursive: true });
  copyFileSync(corpus(name), join(folder, newName));
  return join(folder, newName);
}
