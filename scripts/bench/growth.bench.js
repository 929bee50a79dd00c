// Runs the native command on synthetic inputs of one and of ten times a size, for every reader and
// for the shapes that could make work grow faster. GROWTH=PATTERN runs only the rows that match it.
// It compares CPU times, which neither other work on the machine nor the number of cores changes much.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { measureCommand, printTable } from "../lib/measure.js";
import { cacheDir, findProgram, root } from "../lib/paths.js";
import { binaries } from "./growth/binaries.js";
import { commands } from "./growth/commands.js";
import { crashes } from "./growth/crashes.js";
import { dumps } from "./growth/dumps.js";
import { listings } from "./growth/listings.js";
import { profiles } from "./growth/profiles.js";
import { scripts } from "./growth/scripts.js";
import { shapes } from "./growth/shapes.js";
import { symdrop } from "./growth/workload.js";

/** Sorting and caches that no longer fit add a little to ten; a square would give a hundred. */
const mostGrowth = 20;
/** CPU time comes in steps of so many seconds, so a shorter run would count as none. */
const clockTick = 0.01;

/**
 * @param {import("./growth/workload.js").Workload} workload
 * @param {number} count
 * @param {number} rounds
 */
function leastCost(workload, count, rounds) {
  const dir = cacheDir("bench", "growth");
  try {
    const { args, stdin, check } = workload.make(count, dir);
    const stdout = join(cacheDir("bench"), "growth.json");
    const command = [symdrop, ...args];
    const costs = Array.from({ length: rounds }, () => measureCommand(command, { stdin, stdout }));
    check(readFileSync(stdout, "utf8"));
    return {
      seconds: Math.max(clockTick, Math.min(...costs.map((cost) => cost.cpuSeconds))),
      megabytes: Math.min(...costs.map((cost) => cost.megabytes)),
    };
  } catch (cause) {
    throw new Error(`${workload.name} failed for ${count}`, { cause });
  } finally {
    rmSync(dir, { recursive: true });
  }
}

export default function () {
  execFileSync("go", ["build", "-o", symdrop, "./cmd/symdrop"], { cwd: root, stdio: "inherit" });
  const rows = [["synthetic input", "1x is", "CPU s, 1x", "10x", "ratio", "peak MB, 1x", "10x", "ratio"]];
  const steep = [];
  for (const workload of [
    ...profiles,
    ...crashes,
    ...dumps,
    ...scripts,
    ...listings,
    ...binaries,
    ...shapes,
    ...commands,
  ]) {
    const { name, count, unit, tools = [] } = workload;
    if (!new RegExp(process.env.GROWTH ?? "").test(name)) continue;
    const absent = tools.filter((tool) => !findProgram(tool));
    if (absent.length > 0) {
      rows.push([name, `skipped: needs ${absent.join(", ")}`]);
      continue;
    }
    const [small, large] = [leastCost(workload, count, 3), leastCost(workload, 10 * count, 1)];
    const [time, memory] = [large.seconds / small.seconds, large.megabytes / small.megabytes];
    if (Math.max(time, memory) > mostGrowth) steep.push(name);
    const seconds = [small.seconds.toFixed(2), large.seconds.toFixed(2), time.toFixed(1)];
    const megabytes = [small.megabytes.toFixed(0), large.megabytes.toFixed(0), memory.toFixed(1)];
    rows.push([name, `${count.toLocaleString("en")} ${unit}`, ...seconds, ...megabytes]);
  }
  printTable(rows);
  console.log(`Target: no ratio above ${mostGrowth}. Above it: ${steep.join("; ") || "none"}.`);
}
