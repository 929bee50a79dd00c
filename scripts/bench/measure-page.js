// Measures the page from a drop to its result, in a Chromium started for that one run.
import { readFileSync } from "node:fs";
import { setTimeout as setTimeoutPromise } from "node:timers/promises";
import { dropFiles, launchChromium } from "../lib/chromium.js";
import { pageURL, settled } from "../lib/page.js";

/** @typedef {import("playwright-core").Page} Page */

/**
 * @typedef {object} PageCost
 * @property {number} seconds from the drop event to the first frame painted with the result
 * @property {number} megabytes peak resident memory of the tab's process, the engine's worker included
 * @property {number} idleMegabytes what that process held before the drop
 * @property {number} drawnSeconds from opening the page until it was painted, and so took files
 * @property {number} readySeconds from opening the page until its engine had started
 * @property {string} text the page's text, to check the result by
 */

/** @param {import("playwright-core").Browser} browser */
async function processes(browser) {
  return (await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo")).processInfo;
}

/**
 * Waits until a browser has done the work of starting, since the user's has long been running.
 * @param {import("playwright-core").Browser} browser
 */
export async function untilIdle(browser) {
  const [stepSeconds, idleShare, mostSteps] = [0.4, 0.1, 25];
  for (let step = 0, before = Number.NEGATIVE_INFINITY; step < mostSteps; step++) {
    const used = (await processes(browser)).reduce((sum, { cpuTime }) => sum + cpuTime, 0);
    if (used - before < idleShare * stepSeconds) return;
    before = used;
    await setTimeoutPromise(1000 * stepSeconds);
  }
}

/**
 * Runs in the page before its own script, and notes when things happen.
 * @param {Record<string, number>} times
 */
function watch(times) {
  Object.assign(window, { times });
  new PerformanceObserver((paints) => {
    times.drawn ??= paints.getEntriesByName("first-contentful-paint")[0]?.startTime;
  }).observe({ type: "paint" });
  addEventListener("drop", () => Object.assign(times, { drop: performance.now() }), true);
  new MutationObserver(() => {
    if (document.querySelector(".page[data-ready=true]")) times.ready ??= performance.now();
    if (!times.drop || !document.querySelector('.page[data-pending="0"]')) return;
    requestAnimationFrame(() => setTimeout(() => (times.result ??= performance.now())));
  }).observe(document, { subtree: true, attributeFilter: ["data-ready", "data-pending"] });
}

/**
 * The largest value of a field of /proc/PID/status among the browser's tabs. Not a number off Linux.
 * @param {import("playwright-core").Browser} browser
 * @param {"VmHWM" | "VmRSS"} field
 */
async function tabMegabytes(browser, field) {
  if (process.platform !== "linux") return Number.NaN;
  const kilobytes = (await processes(browser))
    .filter(({ type }) => type === "renderer")
    .map(({ id }) => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${id}/status`, "utf8"))?.[1]));
  return (Math.max(...kilobytes) * 1024) / 1e6;
}

/**
 * It throws if the page shows an error, so that a failure is never timed as a result.
 * @param {string[]} paths the files and folders to drop
 * @param {object} [options]
 * @param {(page: Page) => Promise<unknown>} [options.afterwards] runs on the open result, and is not measured
 * @param {boolean} [options.atOnce] drop as soon as the engine has started, before the page has warmed it up
 * @param {number} [options.cores] what the page is told of the machine, which sets its number of workers
 * @returns {Promise<PageCost>}
 */
export async function measurePage(paths, { cores, afterwards, atOnce } = {}) {
  const url = await pageURL();
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.addInitScript(watch, {});
    if (cores)
      await page.addInitScript((value) => Object.defineProperty(navigator, "hardwareConcurrency", { value }), cores);
    await untilIdle(browser);
    await page.goto(url);
    await page.locator(".page[data-ready=true]").waitFor();
    await page.waitForFunction("times.drawn");
    if (!atOnce) await untilIdle(browser);
    const idleMegabytes = await tabMegabytes(browser, "VmRSS");
    await settled(page, () => dropFiles(page, paths), 900_000);
    const noted = await page.waitForFunction("times.result && times");
    const { drawn, ready, drop, result } = /** @type {Record<string, number>} */ (await noted.jsonValue());
    const megabytes = await tabMegabytes(browser, "VmHWM");
    const errors = await page.locator(".page-message.bad, .page-message.warn").allInnerTexts();
    if (errors.length > 0) throw new Error(`The page says: ${errors.join("\n")}`);
    const text = await page.locator("body").innerText();
    await afterwards?.(page);
    return {
      seconds: (result - drop) / 1000,
      megabytes,
      idleMegabytes,
      drawnSeconds: drawn / 1000,
      readySeconds: ready / 1000,
      text,
    };
  } finally {
    await browser.close();
  }
}
