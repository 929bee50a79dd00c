import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { cacheDir, findProgram } from "./paths.js";

/** @typedef {{seconds: number, megabytes: number}} Cost */

/**
 * Runs a command once, and returns its wall time, its peak resident memory and its CPU time.
 * @param {string[]} command
 * @param {{stdin?: string, stdout?: string}} [files] paths to read from and write to
 * @returns {Cost & {cpuSeconds: number}}
 */
export function measureCommand(command, { stdin = devNull, stdout = devNull } = {}) {
  const time = findProgram("gtime", "time");
  if (!time) throw new Error("Measuring memory needs GNU time: apt-get install time");
  const report = join(cacheDir("bench"), "peak-memory");
  const [input, output] = [openSync(stdin, "r"), openSync(stdout, "w")];
  const start = performance.now();
  const run = spawnSync(time, ["-f", "%M %U %S", "-o", report, ...command], {
    stdio: [input, output, "pipe"],
    maxBuffer: 2 ** 28,
  });
  const seconds = (performance.now() - start) / 1000;
  closeSync(input);
  closeSync(output);
  if (run.status !== 0) throw new Error(`${command.join(" ")} failed:\n${run.stderr}`);
  const [kibibytes = 0, user = 0, system = 0] = readFileSync(report, "utf8").split(" ").map(Number);
  return { seconds, megabytes: (kibibytes * 1024) / 1e6, cpuSeconds: user + system };
}

/** @param {number[]} values */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/**
 * Runs the contenders in turn for some rounds, so that all meet the same machine,
 * and returns each one's median cost.
 * @param {Array<() => Cost | Promise<Cost>>} contenders
 * @returns {Promise<Cost[]>}
 */
export async function sideBySide(contenders, rounds = 3) {
  const entries = contenders.map((run) => ({ run, costs: /** @type {Cost[]} */ ([]) }));
  for (let round = 0; round < rounds; round++) {
    for (const { run, costs } of entries) costs.push(await run());
  }
  return entries.map(({ costs }) => ({
    seconds: median(costs.map((cost) => cost.seconds)),
    megabytes: median(costs.map((cost) => cost.megabytes)),
  }));
}

/**
 * Prints a Markdown table with aligned columns. The first row is the header.
 * @param {Array<Array<string | number>>} rows
 */
export function printTable(rows) {
  const [header = [], ...body] = rows.map((row) => row.map(String));
  const widths = header.map((_, i) => Math.max(...[header, ...body].map((row) => row[i]?.length ?? 0)));
  for (const row of [header, widths.map((width) => "-".repeat(width)), ...body]) {
    console.log(`| ${widths.map((width, i) => (row[i] ?? "").padEnd(width)).join(" | ")} |`);
  }
}
