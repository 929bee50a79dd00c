// Holds the command line as WebAssembly to its native build.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { buildCommand } from "../build.js";
import { nativeCommand } from "./native.js";

/**
 * Output is read as Latin-1, which keeps every byte.
 * @param {string[]} command
 * @param {string} input
 * @returns {Promise<{status: number | string | null, stdout: string, stderr: string}>}
 */
function run([program, ...args], input) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { encoding: "latin1", maxBuffer: 2 ** 29 }, (_, stdout, stderr) =>
      resolve({ status: child.exitCode ?? child.signalCode, stdout, stderr }),
    );
    // A command that fails early leaves its input unread.
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** @type {Promise<string> | undefined} */
let script;

/**
 * Runs both builds, checks that they print the same bytes and end alike, and returns that outcome.
 * @param {string[]} args
 * @param {string} [input] their stdin
 */
export async function assertSameAsNative(args, input = "") {
  script ??= buildCommand();
  const commands = [[process.execPath, await script], [nativeCommand()]];
  const [wasm, native] = await Promise.all(commands.map((command) => run([...command, ...args], input)));
  for (const stream of /** @type {const} */ (["stderr", "stdout"])) {
    // A diff of the whole of a long output would take minutes.
    const [got, want] = [wasm[stream].split("\n"), native[stream].split("\n")];
    for (let line = 0; line < Math.max(got.length, want.length); line++) {
      if (got[line] === want[line]) continue;
      assert.fail(
        `symdrop ${args.join(" ")}\nLine ${line + 1} of ${stream} differs.\n  wasm: ${got[line]}\nnative: ${want[line]}`,
      );
    }
  }
  assert.equal(wasm.status, native.status, `the exit code of symdrop ${args.join(" ")}`);
  return native;
}
