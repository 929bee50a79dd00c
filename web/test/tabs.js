// Tabs of one Chromium. Opening a window costs more than most tests do, so a tab serves one test after another.
import assert from "node:assert/strict";
import { after } from "node:test";
import { launchChromium } from "../../scripts/lib/chromium.js";

/** @typedef {import("playwright-core").Page} Page */
/**
 * @typedef {object} TabOptions
 * @property {{width: number, height: number}} [viewport]
 * @property {number} [deviceScaleFactor] asks for a window of its own, as `browser` does
 * @property {import("playwright-core").Browser} [browser]
 * @property {RegExp} [expected] an error that the console may show
 */

/** @type {Promise<import("playwright-core").Browser> | undefined} */
let shared;
after(async () => (await shared)?.close());

/** @type {Page[]} */
const idle = [];

/** @param {TabOptions} options */
async function newTab({ browser, deviceScaleFactor }) {
  if (!browser) shared ??= launchChromium();
  const context = await (browser ?? (await shared)).newContext({ deviceScaleFactor });
  return context.newPage();
}

/** @param {Page} tab */
async function release(tab) {
  await tab.goto("about:blank");
  await tab.mouse.move(0, 0);
  await tab.emulateMedia({ colorScheme: "light" });
  await tab.context().clearPermissions();
  idle.push(tab);
}

/**
 * Opens a file: URL. The test fails if the document makes a request, throws, or logs an error,
 * as it does when something breaks its content security policy.
 * @param {import("node:test").TestContext} t
 * @param {string} url
 * @param {TabOptions} [options]
 */
export async function openTab(t, url, { viewport = { width: 1280, height: 800 }, expected, ...own } = {}) {
  const reusable = !own.browser && !own.deviceScaleFactor;
  const tab = (reusable && idle.pop()) || (await newTab(own));
  /** @type {string[]} */
  const faults = [];
  const listeners = {
    request(request) {
      const local = request.url().split("#")[0] === url || /^(blob|data):/.test(request.url());
      if (!local) faults.push(`request: ${request.url()}`);
    },
    weberror: (fault) => faults.push(`exception: ${fault.error().stack}`),
    console: (message) =>
      message.type() === "error" && !expected?.test(message.text()) && faults.push(`console: ${message.text()}`),
  };
  for (const entry of Object.entries(listeners)) tab.context().on(...entry);
  t.after(async () => {
    await (reusable ? release(tab) : tab.context().close());
    for (const entry of Object.entries(listeners)) tab.context().off(...entry);
    assert.deepEqual(faults, []);
  });
  await tab.setViewportSize(viewport);
  await tab.goto(url);
  return tab;
}
