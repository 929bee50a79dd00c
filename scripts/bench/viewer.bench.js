// The viewer on a million synthetic samples: its first paint beside speedscope's, then how fast it answers.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { dropFiles, launchChromium } from "../lib/chromium.js";
import { median, printTable } from "../lib/measure.js";
import { root } from "../lib/paths.js";
import { measurePage, untilIdle } from "./measure-page.js";
import { syntheticStacks } from "./synthetic-stacks.js";

/** @typedef {import("playwright-core").Page} Page */

const ROUNDS = 3;
const FRAMES = 60;
/** How many seconds speedscope is waited for. */
const PATIENCE = 60;

/**
 * Seconds from the drop to the first frame after speedscope has put the profile's name in its title.
 * @param {string} path
 */
async function speedscopeFirstPaint(path) {
  const browser = await launchChromium(["--enable-unsafe-swiftshader"]);
  try {
    const page = await browser.newPage();
    await page.goto(pathToFileURL(join(root, "node_modules/speedscope/dist/release/index.html")).href);
    await page.getByText("Browse", { exact: true }).waitFor();
    await page.evaluate(() => {
      let dropped = 0;
      addEventListener("drop", () => (dropped = performance.now()), true);
      const painted = () => Object.assign(window, { firstPaint: performance.now() - dropped });
      const observer = new MutationObserver(() => {
        if (!document.title.endsWith(" - speedscope")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(painted));
      });
      observer.observe(document.head, { subtree: true, childList: true, characterData: true });
    });
    let failure = "";
    page.on("dialog", (dialog) => (failure = dialog.message()));
    page.on("pageerror", (error) => (failure = error.message));
    await untilIdle(browser);
    await dropFiles(page, [path]);
    const painted = page.waitForFunction("window.firstPaint", null, { timeout: 1000 * PATIENCE });
    return await painted.then(
      async (time) => Number(await time.jsonValue()) / 1000,
      (error) => {
        if (error.name === "TimeoutError" && !failure) return PATIENCE;
        throw new Error(`speedscope failed: ${failure || error.message}`);
      },
    );
  } finally {
    await browser.close();
  }
}

/**
 * Milliseconds from a key to the end of the frame that shows what it did.
 * @param {Page} page
 * @param {string} key
 * @param {string} [selector] the element that gets the key
 * @returns {Promise<number>}
 */
function timeKey(page, key, selector = "body") {
  return page.evaluate(
    ([key, selector]) =>
      new Promise((resolve) => {
        const start = performance.now();
        document.querySelector(selector)?.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      }),
    [key, selector],
  );
}

/**
 * The main thread's milliseconds for each frame of a zoom or a scroll: script, layout and paint.
 * A scroll moves by at most a notch of the wheel in a frame.
 * @param {Page} page
 * @param {"zoom" | "scroll"} gesture
 */
function timeFrames(page, gesture) {
  return page.evaluate(
    async ({ gesture, frames }) => {
      const target = /** @type {HTMLElement} */ (document.querySelector(".graph, .table"));
      const times = [];
      for (let frame = 0; frame < frames; frame++) {
        const sign = frame < frames / 2 ? 1 : -1;
        let frameStart = 0;
        requestAnimationFrame(() => (frameStart = performance.now()));
        const start = performance.now();
        if (gesture === "zoom")
          target.dispatchEvent(new WheelEvent("wheel", { deltaY: -20 * sign, ctrlKey: true, clientX: 300 }));
        else target.scrollTop += sign * Math.min(120, ((target.scrollHeight - target.clientHeight) * 2) / frames);
        target.dispatchEvent(new Event("scroll"));
        await Promise.resolve();
        const handling = performance.now() - start;
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        times.push(handling + performance.now() - frameStart);
      }
      return times;
    },
    { gesture, frames: FRAMES },
  );
}

/**
 * Goes through the views once, so that each change is timed cold.
 * @param {Page} page
 * @param {(name: string, target: number, times: number[]) => void} note
 */
async function exercise(page, note) {
  /** @param {string} name @param {string} key @param {string} [selector] */
  const change = async (name, key, selector) => note(name, 200, [await timeKey(page, key, selector)]);
  /** @param {string} name @param {"zoom" | "scroll"} gesture */
  const frames = async (name, gesture) => note(`${name}: ${gesture} frame`, 16, await timeFrames(page, gesture));
  /** @param {string} name */
  const range = (name) => change(`${name}: range`, "PageDown", "[aria-label='End of the range']");

  await frames("hot spots", "scroll");
  for (const [key, name] of Object.entries({ 2: "flame graph", 3: "time order" })) {
    await change(`${name}: open`, key);
    await frames(name, "zoom");
    await frames(name, "scroll");
    await range(name);
  }
  await change("call tree: open", "4");
  await change("call tree: bottom-up", "b");
  await change("bottom-up flame graph: open", "2");
  await frames("bottom-up flame graph", "zoom");
  await change("callers: open", "5");
  await change("hot spots: open", "1");
  await range("hot spots");
  await change("hot spots: hide a function", "h");
}

export default async function viewer() {
  const path = syntheticStacks(1_000_000, 100_000);
  /** @type {Map<string, {target: number, times: number[]}>} */
  const results = new Map();
  const [ours, theirs] = /** @type {number[][]} */ ([[], []]);
  for (let round = 0; round < ROUNDS; round++) {
    const { seconds, text } = await measurePage([path], {
      afterwards: (page) =>
        exercise(page, (name, target, times) =>
          results.set(name, { target, times: [...(results.get(name)?.times ?? []), ...times] }),
        ),
    });
    if (!text.includes("1,000,000 samples")) throw new Error(`The page does not show a million samples:\n${text}`);
    ours.push(seconds);
    theirs.push(theirs.includes(PATIENCE) ? PATIENCE : await speedscopeFirstPaint(path));
  }
  printTable([
    ["1,000,000 samples, 100,000 stacks", "symdrop", "speedscope", "ratio"],
    [
      "drop to first paint, s",
      ...[median(ours), median(theirs), median(ours) / median(theirs)].map((n) => n.toFixed(2)),
    ],
  ]);
  if (median(theirs) === PATIENCE)
    console.log("speedscope had not painted by then, so its time is only a lower bound.");
  console.log();
  /** @param {number[]} times */
  const slow = (times) => times.toSorted((a, b) => a - b)[Math.floor(0.95 * times.length)];
  printTable([
    ["ms", "median", "95th percentile", "target"],
    ...[...results].map(([name, { target, times }]) => [
      name,
      median(times).toFixed(1),
      slow(times).toFixed(1),
      target,
    ]),
  ]);
}
