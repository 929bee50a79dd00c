// `symdrop lookup` beside llvm-symbolizer: 10,000 addresses to demangled functions, lines and
// inline chains, each run starting from the raw debug file.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { cacheDir, root } from "../lib/paths.js";
import { measureSymbolizer, workload } from "./workloads.js";

/** The most that each ratio to llvm-symbolizer should be. */
const targets = /** @type {const} */ ([
  { name: "py", time: 0.25, memory: 0.3, rounds: 9 },
  { name: "ceph", time: 0.2, memory: 0.15, rounds: 5 },
]);

export default async function () {
  const folder = cacheDir("bench");
  const [symdrop, ours, theirs] = [join(folder, "symdrop"), join(folder, "ours.json"), join(folder, "theirs.txt")];
  execFileSync("go", ["build", "-o", symdrop, "./cmd/symdrop"], { cwd: root, stdio: "inherit" });
  const rows = [["workload", "symdrop", "llvm-symbolizer", "time (target)", "memory (target)", "same lines"]];
  for (const { name, time, memory, rounds } of targets) {
    const work = workload(name);
    const lookup = [symdrop, "lookup", "--json", "--no-system", "-e", work.path];
    const [own, peer] = await sideBySide(
      [() => measureCommand(lookup, { stdin: work.addressFile, stdout: ours }), () => measureSymbolizer(work, theirs)],
      rounds,
    );
    if (!own || !peer) throw new Error("A contender was not measured");
    rows.push([
      name,
      ...[own, peer].map((cost) => `${cost.seconds.toFixed(3)} s, ${cost.megabytes.toFixed(0)} MB`),
      `${(own.seconds / peer.seconds).toFixed(2)}x (${time}x)`,
      `${(own.megabytes / peer.megabytes).toFixed(2)}x (${memory}x)`,
      `${countSameLines(ours, theirs)} of ${work.addresses.length}`,
    ]);
  }
  printTable(rows);
}

/**
 * Counts the addresses for which both tools gave the same line in every frame, to show that they
 * did the same work.
 * @param {string} ours
 * @param {string} theirs
 */
function countSameLines(ours, theirs) {
  const expected = readFileSync(theirs, "utf8")
    .split("\n\n")
    .map((answer) => Array.from(answer.matchAll(/:(\d+):\d+$/gm), ([, line]) => line).join());
  return readFileSync(ours, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => /** @type {{frames: Array<{line: number}>}} */ (JSON.parse(line)))
    .filter(({ frames }, i) => (frames.map((frame) => frame.line).join() || "0") === expected[i]).length;
}
