// Driving the built page, for tests and benchmarks.
import { pathToFileURL } from "node:url";
import { buildPage } from "../build.js";

/** @typedef {import("playwright-core").Page} Page */

/** @type {Promise<string> | undefined} */
let built;

/** The file: URL of the page, which is built once in a process. */
export async function pageURL() {
  built ??= buildPage();
  return pathToFileURL(await built).href;
}

/**
 * Does something that gives the engine work, and waits until the page shows how it ended.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function settled(page, action, timeout = 120_000) {
  const before = await page.locator(".page").getAttribute("data-ended");
  await action();
  await page.locator(`.page[data-pending="0"]:not([data-ended="${before}"])`).waitFor({ timeout });
}
