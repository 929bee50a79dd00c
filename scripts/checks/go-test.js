import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/**
 * Runs `go test`, and prints what it would print itself. Only its JSON form tells of skipped tests, which go to onSkip.
 * @param {string[]} args
 * @param {import("node:child_process").SpawnOptions} options
 * @param {(skip: import("./skips.js").Skip) => void} onSkip
 * @param {(text: string) => void} [print]
 */
export async function goTest(args, options, onSkip, print = (text) => process.stdout.write(text)) {
  const go = spawn("go", ["test", "-json", ...args], { ...options, stdio: ["ignore", "pipe", "inherit"] });
  /** The output of the tests that have not ended, by package and name. @type {Map<string, string[]>} */
  const running = new Map();

  createInterface({ input: go.stdout }).on("line", (line) => {
    const { Action, Package = "", Test, Output } = JSON.parse(line);
    const prefix = `${Package.replace("github.com/symdrop/symdrop/", "")}: `;
    const test = prefix + Test;
    if (Output && !Test) {
      if (!/^(PASS$|\? )/m.test(Output)) print(Output);
    } else if (Output) {
      if (!running.has(test)) running.set(test, []);
      if (!Output.startsWith("=== ")) running.get(test)?.push(Output);
    } else if (Test && ["pass", "skip", "fail"].includes(Action)) {
      const output = running.get(test) ?? [];
      running.delete(test);
      if (Action === "fail") print(output.join(""));
      if (Action === "skip") onSkip({ test, reason: lastMessage(output) });
    } else if (Action === "fail") {
      // A crash or a time-out ends a package in the middle of its tests.
      for (const [name, output] of running) if (name.startsWith(prefix)) print(output.join(""));
    }
  });
  const [status] = await once(go, "close");
  if (status !== 0) throw new Error("go test failed");
}

/** @param {string[]} output */
function lastMessage(output) {
  const messages = output.map((line) => /^\s*\S+\.go:\d+: (.+)/.exec(line)?.[1]);
  return messages.findLast(Boolean) ?? "the test gives no reason";
}
