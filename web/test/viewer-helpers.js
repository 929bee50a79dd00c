// What the viewer's browser tests share.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { nativeCommand } from "../../scripts/lib/native.js";
import { ROW_HEIGHT } from "../viewer/draw/look.ts";
import { drop, openPage } from "./helpers.js";
import { openTab } from "./tabs.js";

/** @typedef {import("playwright-core").Page} Page */

export const DEMO = [
  "samply-import/samply-gcc.json.gz",
  "program/debug/gcc/demo.debug",
  "program/debug/gcc/libgeom.so.debug",
];
export const POTENTIAL = "geom::potential(geom::Vec3<double> const*, unsigned long)";

/**
 * @param {import("node:test").TestContext} t
 * @param {string[]} files
 * @param {import("./tabs.js").TabOptions} [options]
 */
export async function openViewer(t, files, options) {
  const page = await openPage(t, options);
  await drop(page, ...files);
  return page;
}

/**
 * @param {import("node:test").TestContext} t
 * @param {string} path of a saved report
 * @param {import("./tabs.js").TabOptions} [options]
 */
export async function openReport(t, path, options) {
  const report = await openTab(t, pathToFileURL(path).href, options);
  await report.locator(".viewer").waitFor();
  return report;
}

/**
 * Runs the command line.
 * @param {...string} args
 */
export function symdrop(...args) {
  return execFileSync(nativeCommand(), [...args, "--no-system"], { encoding: "utf8", stdio: "pipe" });
}

/**
 * Waits until `read` gives the expected value, since the page draws a moment after each action.
 * @param {() => Promise<unknown>} read
 * @param {unknown} expected
 */
export async function shows(read, expected) {
  const deadline = Date.now() + 10_000;
  while (!isDeepStrictEqual(await read(), expected) && Date.now() < deadline) await setTimeout(30);
  assert.deepEqual(await read(), expected);
}

/**
 * The cells of a table's rows, with names in full and weights without their shares.
 * @param {Page} page
 * @param {string} label
 * @param {string} [which] a selector that rows must fit
 * @returns {Promise<string[][]>}
 */
export function rowsOf(page, label, which = "") {
  return page
    .locator(`table[aria-label="${label}"] tbody tr[aria-rowindex]${which}`)
    .evaluateAll((rows) =>
      rows.map((row) =>
        [...row.children].map(
          (cell) =>
            cell.querySelector(".func-name")?.title ?? (cell.querySelector(".meter span") ?? cell).textContent.trim(),
        ),
      ),
    );
}

/**
 * A point in the graph.
 * @param {Page} page
 * @param {number} row
 * @param {number} part of its width
 * @returns {Promise<[number, number]>}
 */
export async function pointAt(page, row, part) {
  const { x, y, width } = await page.locator(".graph canvas").boundingBox();
  return [x + part * width, y + (row + 0.5) * ROW_HEIGHT];
}

/**
 * The words of the tooltip at a point in the graph.
 * @param {Page} page
 * @param {number} row
 * @param {number} part
 */
export async function tooltipAt(page, row, part) {
  await page.mouse.move(0, 0);
  await page.mouse.move(...(await pointAt(page, row, part)));
  return (await page.getByRole("tooltip").innerText()).replace(/\s+/g, " ");
}

/**
 * Presses a button that saves a file, and returns the file's text.
 * @param {Page} page
 * @param {string} name
 */
export async function saved(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
  return readFileSync(await file.path(), "utf8");
}

/**
 * @param {Page} page
 * @param {...string} keys
 */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * Clicks the first row of a table that has a text.
 * @param {Page} page
 * @param {string} label
 * @param {RegExp} text
 */
export function selectRow(page, label, text) {
  return page.locator(`table[aria-label="${label}"] tbody tr`).filter({ hasText: text }).first().click();
}

/**
 * Returns a reader of the weight that the narrowing leaves.
 * @param {Page} page
 */
export function shown(page) {
  return () => page.getByRole("status", { name: "Shown" }).textContent();
}

/**
 * The rows of a saved table, as objects by heading.
 * @param {Page} page
 * @param {string} table
 */
export async function savedRows(page, table) {
  const text = await saved(page, `Save ${table} as CSV`);
  const cells = (line) =>
    Array.from(
      line.matchAll(/(?:^|,)(?:"((?:[^"]|"")*)"|([^,]*))/g),
      (cell) => cell[1]?.replaceAll('""', '"') ?? cell[2],
    );
  const [headings, ...rows] = text.slice(1, -2).split("\r\n").map(cells);
  return rows.map((row) => Object.fromEntries(headings.map((heading, at) => [heading, row[at]])));
}
