// What the browser tests share. Each test gets the built page, from file://, in real Chromium.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { after } from "node:test";
import { dropFiles, launchChromium } from "../../scripts/lib/chromium.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { pageURL, settled } from "../../scripts/lib/page.js";

export { pageURL, settled };

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("node:test").TestContext} TestContext */

/** @type {Promise<import("playwright-core").Browser> | undefined} */
let shared;
after(async () => (await shared)?.close());

/**
 * Opens the page and waits for its engine. The test fails if the page makes a request,
 * throws, or logs an error, as it does when something breaks its content security policy.
 * @param {TestContext} t
 * @param {import("playwright-core").BrowserContextOptions & {browser?: import("playwright-core").Browser}} [options]
 */
export async function openPage(t, { browser, ...options } = {}) {
  const url = await pageURL();
  if (!browser) shared ??= launchChromium();
  const context = await (browser ?? (await shared)).newContext({ viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  /** @type {string[]} */
  const faults = [];
  context.on("request", (request) => {
    const local = request.url().split("#")[0] === url || /^(blob|data):/.test(request.url());
    if (!local) faults.push(`request: ${request.url()}`);
  });
  page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
  page.on("console", (message) => message.type() === "error" && faults.push(`console: ${message.text()}`));
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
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
