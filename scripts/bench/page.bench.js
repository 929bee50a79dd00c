// The page in Chromium beside native llvm-symbolizer: 10,000 addresses to demangled functions,
// lines and inline chains, from the drop of the raw debug file to the painted result.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { engineSizeLimit, gzipEngine } from "../lib/engine-size.js";
import { median, printTable, sideBySide } from "../lib/measure.js";
import { cacheDir, root } from "../lib/paths.js";
import { measurePage } from "./measure-page.js";
import { measureSymbolizer, workload, writeProfile } from "./workloads.js";

/** The most that each ratio to llvm-symbolizer should be. */
const targets = /** @type {const} */ ([
  { name: "py", time: "1.25x", memory: "none", rounds: 9, atOnce: false },
  { name: "py", time: "none", memory: "none", rounds: 5, atOnce: true },
  { name: "ceph", time: "0.4x", memory: "0.45x", rounds: 3, atOnce: false },
]);

export default async function () {
  const answers = join(cacheDir("bench"), "theirs.txt");
  /** @type {import("./measure-page.js").PageCost[]} */
  const runs = [];
  const rows = [["workload", "page", "llvm-symbolizer", "time (target)", "memory (target)"]];
  for (const { name, time, memory, rounds, atOnce } of targets) {
    const work = workload(name);
    const paths = [writeProfile(work), work.path];
    const inPage = async () => {
      const run = await measurePage(paths, { atOnce });
      checkHottestLine(run.text, answers);
      if (!atOnce) runs.push(run);
      return run;
    };
    const [peer, own] = await sideBySide([() => measureSymbolizer(work, answers), inPage], rounds);
    rows.push([
      atOnce ? `${name}, dropped at once` : name,
      ...[own, peer].map((cost) => `${cost.seconds.toFixed(3)} s, ${cost.megabytes.toFixed(0)} MB`),
      `${(own.seconds / peer.seconds).toFixed(2)}x (${time})`,
      `${(own.megabytes / peer.megabytes).toFixed(2)}x (${memory})`,
    ]);
  }
  printTable(rows);

  /** @param {"drawnSeconds" | "readySeconds" | "idleMegabytes"} key */
  const typical = (key) => median(runs.map((run) => run[key]));
  const engine = gzipEngine(readFileSync(join(root, "dist", "engine.wasm")));
  console.log();
  printTable([
    ["start", "measured", "target"],
    ["page drawn and taking files", `${(1000 * typical("drawnSeconds")).toFixed(0)} ms`, "300 ms"],
    ["engine started", `${(1000 * typical("readySeconds")).toFixed(0)} ms`, "300 ms"],
    ["engine, gzipped", `${(engine.length / 1e6).toFixed(2)} MB`, `${engineSizeLimit / 1e6} MB`],
    ["the tab's memory before the drop, included above", `${typical("idleMegabytes").toFixed(0)} MB`, ""],
  ]);
}

/**
 * Shows that the page did the work: it must list the line that llvm-symbolizer gave most often.
 * @param {string} pageText
 * @param {string} answers
 */
function checkHottestLine(pageText, answers) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const answer of readFileSync(answers, "utf8").split("\n\n")) {
    const place = /([^/\n]+:[1-9]\d*):\d+$/.exec(answer.split("\n", 2)[1] ?? "")?.[1];
    if (place) counts.set(place, (counts.get(place) ?? 0) + 1);
  }
  const [[hottest]] = [...counts].sort((a, b) => b[1] - a[1]);
  if (!pageText.includes(hottest)) throw new Error(`The page does not show the hottest line, ${hottest}.`);
}
