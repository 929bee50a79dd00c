// What the browser tests share. Each test gets the built page, from file://, in real Chromium.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { dropFiles } from "../../scripts/lib/chromium.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { pageURL, settled } from "../../scripts/lib/page.js";
import { openTab } from "./tabs.js";

export { pageURL, settled };

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("node:test").TestContext} TestContext */

/**
 * Opens the page and waits for its engine.
 * @param {TestContext} t
 * @param {import("./tabs.js").TabOptions} [options]
 */
export async function openPage(t, options) {
  const page = await openTab(t, await pageURL(), options);
  await page.locator(".page[data-ready=true]").waitFor();
  return page;
}

/**
 * Drops files and folders, and waits for the result.
 * @param {Page} page
 * @param {...string} names absolute paths, or names in the corpus
 */
export function drop(page, ...names) {
  const paths = names.map((name) => (isAbsolute(name) ? name : corpus(name)));
  return settled(page, () => dropFiles(page, paths));
}

/**
 * Pastes text on the page through the clipboard, and waits for the result.
 * @param {Page} page
 * @param {string} text
 */
export async function paste(page, text) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await settled(page, () => page.keyboard.press("ControlOrMeta+V"));
}

/**
 * @param {Page} page
 * @param {string} label the start of a tab's label
 */
export function showTab(page, label) {
  return page.getByRole("tab", { name: new RegExp(`^\\d?\\s*${label}`) }).click();
}

/**
 * Takes an entry of the Download menu.
 * @param {Page} page
 * @param {string | RegExp} label
 */
export async function download(page, label) {
  await page.getByRole("button", { name: "Download" }).click();
  const [saved] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("menuitem", { name: label }).click(),
  ]);
  return { name: saved.suggestedFilename(), bytes: readFileSync(await saved.path()) };
}

/**
 * The page's messages: bad files, crashes and the like.
 * @param {Page} page
 */
export function messages(page) {
  return page.locator(".page-notices .page-message span").allInnerTexts();
}

/**
 * A folder that is removed after the test.
 * @param {TestContext} t
 */
export function scratch(t) {
  const dir = mkdtempSync(join(tmpdir(), "symdrop-"));
  t.after(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/**
 * Writes a file that is removed after the test, and returns its path.
 * @param {TestContext} t
 * @param {string} name
 * @param {string | Uint8Array} content
 */
export function written(t, name, content) {
  const path = join(scratch(t), name);
  writeFileSync(path, content);
  return path;
}
