// A real recording that touches many libraries, from the drop to the hottest line, beside perf report.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { measureCommand, printTable, sideBySide } from "../lib/measure.js";
import { nativeCommand } from "../lib/native.js";
import { cacheDir } from "../lib/paths.js";
import { librariesRecording } from "./libraries-inputs.js";
import { measurePage } from "./measure-page.js";

export default async function () {
  const { path, debugFolder, modules, report } = librariesRecording();
  if (modules < 20) throw new Error(`Only ${modules} modules with samples have a debug file, in ${debugFolder}`);
  const [theirs, ours] = ["theirs.txt", "ours.txt"].map((name) => join(cacheDir("bench"), name));
  const top = [nativeCommand(), "top", "--by", "line", "--no-system", path, debugFolder];

  /** Shows that a contender did the work: it must list the line that perf ranks first. */
  const check = (/** @type {string} */ text) => {
    const hottest = /^ +[\d.]+% +(\S+:[1-9]\d*)/m.exec(readFileSync(theirs, "utf8"))?.[1];
    if (!hottest || !text.includes(hottest)) throw new Error(`perf's hottest line, ${hottest}, is not in:\n${text}`);
  };
  const inPage = (/** @type {number} */ cores) => async () => {
    const cost = await measurePage([path, debugFolder], { cores });
    check(cost.text);
    return cost;
  };
  const [peer, one, two, native] = await sideBySide([
    () => measureCommand(report, { stdout: theirs }),
    inPage(1),
    inPage(2),
    () => {
      const cost = measureCommand(top, { stdout: ours });
      check(readFileSync(ours, "utf8"));
      return cost;
    },
  ]);
  /** @type {(name: string, cost: typeof peer, target: string) => string[]} */
  const row = (name, { seconds, megabytes }, target) => [
    name,
    `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`,
    `${(seconds / peer.seconds).toFixed(2)}x${target}`,
  ];
  printTable([
    [`${modules} modules with debug files`, "cost", "time (target)"],
    row("perf report --sort srcline", peer, ""),
    row("the page, one worker", one, " (1x)"),
    row("the page, two workers", two, " (1x)"),
    row("symdrop top --by line", native, ""),
  ]);
  console.log(`Two workers are ${(one.seconds / two.seconds).toFixed(2)} times as fast as one (target 1.5).`);
}
