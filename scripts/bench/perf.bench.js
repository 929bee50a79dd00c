// Large perf recordings in the page: perf.data beside native perf report, and perf script text.
import { corpus } from "../lib/corpus.js";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { findProgram } from "../lib/paths.js";
import { measurePage } from "./measure-page.js";
import { perfData, scriptText } from "./perf-inputs.js";

const symbols = ["demo.debug", "libgeom.so.debug"].map((name) => corpus(`program/debug/gcc/${name}`));

/**
 * @param {string} path
 * @param {number} samples
 */
async function inPage(path, samples) {
  const cost = await measurePage([path, ...symbols]);
  if (!cost.text.includes(samples.toLocaleString("en")) || !cost.text.includes("geom::potential")) {
    throw new Error(`The page does not show ${samples} named samples:\n${cost.text.slice(0, 500)}`);
  }
  return cost;
}

export default async function () {
  const perf = findProgram("perf");
  if (!perf) throw new Error("This benchmark needs Linux perf: apt-get install linux-perf");
  const rows = [["synthetic input", "page, s", "page, MB", "perf report, s", "perf report, MB", "target"]];
  /** @type {Array<[string, number, number?]>} */
  const recordings = [
    ["perf.data, 100,000 samples", 1e5],
    ["perf.data, a million samples", 1e6],
    ["the same, 100,000 varied stacks", 1e6, 1e5],
  ];
  for (const [name, samples, stacks] of recordings) {
    const path = perfData(samples, stacks);
    const costs = await sideBySide([
      () => inPage(path, samples),
      () => measureCommand([perf, "report", "--stdio", "-i", path]),
    ]);
    const ratio = (costs[0]?.seconds ?? Number.NaN) / (costs[1]?.seconds ?? Number.NaN);
    const figures = costs.flatMap(({ seconds, megabytes }) => [seconds.toFixed(2), megabytes.toFixed(0)]);
    rows.push([name, ...figures, samples === 1e6 ? `${ratio.toFixed(2)}x, at most 1x` : ""]);
  }
  for (const size of [70, 700]) {
    const { path, samples } = scriptText(size);
    const { seconds, megabytes } = await inPage(path, samples);
    rows.push([
      `perf script, ${size} MB`,
      seconds.toFixed(2),
      megabytes.toFixed(0),
      "",
      "",
      size === 700 ? "under 1,000 MB" : "",
    ]);
  }
  printTable(rows);
}
