// Clients that run addr2line or llvm-symbolizer, with the real tool and with a link to symdrop in its place.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { nativeCommand } from "../lib/native.js";
import { cacheDir } from "../lib/paths.js";
import { librariesRecording } from "./libraries-inputs.js";
import { findSymbolizer, workload } from "./workloads.js";

export default async function () {
  const rows = [["client", "with symdrop", "with the real tool", "time", "same answers"]];
  /** @type {(name: string, costs: import("../lib/measure.js").Cost[], same: string) => void} */
  const add = (name, [own, peer], same) => {
    const times = [own, peer].map(({ seconds }) => `${seconds.toFixed(2)} s`);
    rows.push([name, ...times, `${(own.seconds / peer.seconds).toFixed(2)}x`, same]);
  };

  // perf puts the folder that it was started from first on PATH, so it is started by its name alone.
  const [perf, ...report] = librariesRecording().report;
  const paths = [[dirname(standIn("addr2line"))], []].map((first) => [...first, dirname(perf), process.env.PATH]);
  const reports = ["ours.txt", "theirs.txt"].map((name) => join(cacheDir("bench"), name));
  const reporting = paths.map(
    (path, i) => () =>
      measureCommand(["env", `PATH=${path.join(delimiter)}`, "perf", ...report], { stdout: reports[i] }),
  );
  const costs = await sideBySide(reporting);
  const [ours, theirs] = reports.map((path) => readFileSync(path, "utf8").match(/(?<=^ +)[\d.]+% +\S+/gm) ?? []);
  const rowsOfOurs = new Set(ours);
  add(
    "perf report --sort srcline",
    costs,
    `${theirs.filter((row) => rowsOfOurs.has(row)).length} of ${theirs.length} rows`,
  );

  for (const name of /** @type {const} */ (["py", "ceph"])) {
    const { path, addresses } = workload(name);
    /** @type {string[][]} */
    const answers = [[], []];
    const asking = [standIn("llvm-symbolizer"), findSymbolizer()].map((tool, i) => async () => {
      const start = performance.now();
      answers[i] = await askOneAtATime(tool, path, addresses);
      return { seconds: (performance.now() - start) / 1000, megabytes: Number.NaN };
    });
    const costs = await sideBySide(asking);
    const same = answers[0].filter((answer, i) => answer === answers[1][i]).length;
    add(`llvm-symbolizer, ${name}, one address at a time`, costs, `${same} of ${addresses.length}`);
  }
  printTable(rows);
}

/**
 * Returns a link to symdrop under a tool's name.
 * @param {string} name
 */
function standIn(name) {
  const link = join(cacheDir("bench", "standins"), name);
  rmSync(link, { force: true });
  symlinkSync(nativeCommand(), link);
  return link;
}

/**
 * Waits for each answer before it sends the next request, as a sanitizer does.
 * @param {string} symbolizer
 * @param {string} path
 * @param {number[]} addresses
 */
async function askOneAtATime(symbolizer, path, addresses) {
  const tool = spawn(symbolizer, [], { stdio: ["pipe", "pipe", "ignore"] });
  const chunks = tool.stdout.setEncoding("latin1")[Symbol.asyncIterator]();
  const answers = [];
  for (const address of addresses) {
    tool.stdin.write(`CODE "${path}" 0x${address.toString(16)}\n`);
    let answer = "";
    while (!answer.endsWith("\n\n")) {
      const { done, value } = await chunks.next();
      if (done) throw new Error(`${symbolizer} ended before it had answered`);
      answer += value;
    }
    answers.push(answer);
  }
  tool.stdin.end();
  await once(tool, "exit");
  return answers;
}
