import { chromium } from "playwright-core";
import { findChromium, howToGetChromium } from "./find-chromium.js";

/** These turn off Chromium's own network traffic. */
export const quietFlags = [
  ...["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  ...["--disable-sync", "--no-first-run"],
];

/** @param {string[]} args */
function launchOptions(args) {
  const executablePath = findChromium();
  if (!executablePath) throw new Error(howToGetChromium);
  return { executablePath, args: [...quietFlags, ...args] };
}

/**
 * Starts the installed Chromium, headless and with its own network traffic turned off.
 * @param {string[]} [args]
 */
export function launchChromium(args = []) {
  return chromium.launch(launchOptions(args));
}

/**
 * The same with a user's profile, which keeps what pages store from one run to the next.
 * @param {string} folder
 */
export function launchChromiumWithProfile(folder) {
  return chromium.launchPersistentContext(folder, launchOptions([]));
}

/**
 * Drops files and folders on a page as the operating system would.
 * @param {import("playwright-core").Page} page
 * @param {string[]} paths
 */
export async function dropFiles(page, paths) {
  await dropThrough(await page.context().newCDPSession(page), paths);
}

/**
 * Drops through a DevTools session, and ends it.
 * @param {Pick<import("playwright-core").CDPSession, "send" | "detach">} devtools
 * @param {string[]} paths
 */
export async function dropThrough(devtools, paths) {
  const data = { items: [], files: paths, dragOperationsMask: 1 };
  for (const type of /** @type {const} */ (["dragEnter", "dragOver", "drop"])) {
    await devtools.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  }
  await devtools.detach();
}
