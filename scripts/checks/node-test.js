import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** @typedef {import("./skips.js").Skip} Skip */

/**
 * Runs test files under `node --test`, and hands each skipped test to onSkip.
 * @param {string[]} files
 * @param {import("node:child_process").SpawnSyncOptions} options
 * @param {(skip: Skip) => void} onSkip
 */
export function nodeTest(files, options, onSkip) {
  const folder = mkdtempSync(join(tmpdir(), "symdrop-"));
  const list = join(folder, "skips.json");
  const args = [
    ...["--import", new URL("../lib/typescript.js", import.meta.url).href, "--test", "--test-concurrency=2"],
    ...["--test-reporter=spec", "--test-reporter-destination=stdout"],
    ...[`--test-reporter=${import.meta.url}`, `--test-reporter-destination=${list}`],
  ];
  try {
    const { status } = spawnSync(process.execPath, [...args, ...files], { stdio: "inherit", ...options });
    for (const line of readFileSync(list, "utf8").split("\n").filter(Boolean)) onSkip(JSON.parse(line));
    if (status !== 0) throw new Error("node --test failed");
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * The test runner's second reporter, which writes a line of JSON for each skipped test.
 * @param {AsyncIterable<import("node:test/reporters").TestEvent>} events
 */
export default async function* reportSkips(events) {
  for await (const { type, data } of events) {
    if (type !== "test:pass" || !data.skip) continue;
    const reason = data.skip === true ? "the test gives no reason" : data.skip;
    yield `${JSON.stringify({ test: data.name, reason })}\n`;
  }
}
