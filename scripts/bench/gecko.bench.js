// A 50 MB Gecko profile from drop to view, beside the same browser's bare JSON.parse of it.

import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { launchChromium } from "../lib/chromium.js";
import { corpus } from "../lib/corpus.js";
import { printTable, sideBySide } from "../lib/measure.js";
import { measurePage, untilIdle } from "./measure-page.js";

const size = 50e6;
const cache = fileURLToPath(new URL("../../.cache/", import.meta.url));

/** @param {string} name */
function load(name) {
  return JSON.parse(gunzipSync(readFileSync(corpus(name))).toString());
}

/** The corpus's real Firefox recording, with its processes repeated: markers, strings and stacks. */
function manyProcesses() {
  const profile = load("gecko-firefox/profile.json.gz");
  const copy = structuredClone(profile);
  const copies = Math.round(size / JSON.stringify(copy).length) - 1;
  profile.processes.push(...Array(copies).fill(copy));
  return profile;
}

/** The corpus's samply recording, with its samples repeated: millions of numbers in a few arrays. */
function manySamples() {
  const profile = load("samply-import/samply-gcc.json.gz");
  const length = 1_040_000;
  for (const { samples } of profile.threads) {
    const recorded = samples.length;
    if (recorded === 0) continue;
    for (const column of ["stack", "weight", "threadCPUDelta"]) {
      samples[column] = Array.from({ length }, (_, i) => samples[column][i % recorded]);
    }
    samples.time = Array.from({ length }, (_, i) => Number((i * profile.meta.interval).toFixed(6)));
    samples.length = length;
  }
  return profile;
}

/**
 * @param {string} name
 * @param {() => unknown} make
 */
function synthetic(name, make) {
  const path = `${cache}gecko-${name}.json`;
  mkdirSync(cache, { recursive: true });
  if (!existsSync(path)) writeFileSync(path, JSON.stringify(make()));
  return path;
}

/**
 * Times JSON.parse alone: the file has been read and decoded before the clock starts.
 * @param {string} path
 */
async function measureParse(path) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.setContent("<input type=file>");
    await page.setInputFiles("input", path);
    await untilIdle(browser);
    const seconds = await page.$eval("input", async (input) => {
      const text = (await input.files?.[0]?.text()) ?? "";
      const start = performance.now();
      JSON.parse(text);
      return (performance.now() - start) / 1000;
    });
    return { seconds, megabytes: 0 };
  } finally {
    await browser.close();
  }
}

const profiles = [
  { name: "raw", make: manyProcesses, target: 2 },
  { name: "processed", make: manySamples, target: 3 },
];

export default async function benchmark() {
  const rows = [["synthetic Gecko profile", "MB", "JSON.parse, s", "drop to view, s", "ratio (target)"]];
  for (const { name, make, target } of profiles) {
    const path = synthetic(name, make);
    const [parse, page] = await sideBySide([() => measureParse(path), () => measurePage([path])]);
    const ratio = `${(page.seconds / parse.seconds).toFixed(2)}x (${target}x)`;
    rows.push([name, (statSync(path).size / 1e6).toFixed(0), parse.seconds.toFixed(2), page.seconds.toFixed(2), ratio]);
  }
  printTable(rows);
}
