// Lists and runs the `// run` programs in $GOROOT/test, by the rules of Go's cmd/internal/testdir.
import { execFileSync, spawnSync } from "node:child_process";
import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { goRoot, nodeArguments } from "./toolchain.js";

/**
 * @typedef {object} Program
 * @property {string} name its path from $GOROOT/test
 * @property {string[]} build the flags and files for go build
 * @property {string[]} args
 * @property {NodeJS.ProcessEnv} env
 */

export const testFolder = join(goRoot, "test");

const go = join(goRoot, "bin", "go");
const forWasm = { ...process.env, GOOS: "js", GOARCH: "wasm", GOENV: "off", GOFLAGS: "" };
/** A miscompiled program may never end. The slowest sound one takes well under a minute. */
const timeout = 10 * 60_000;

/** Returns the programs whose build constraints allow js/wasm. */
export function listPrograms() {
  const listTags = ["list", "-f", "{{context.ReleaseTags}} {{context.ToolTags}}", "unsafe"];
  const goTags = execFileSync(go, listTags, { cwd: testFolder, env: forWasm, encoding: "utf8" }).split(/[\s[\]]+/);
  const tags = new Set([...goTags, "js", "wasm", "gc", "test_run"]);
  return (
    readdirSync(testFolder, { recursive: true })
      .map((name) => `${name}`.replaceAll("\\", "/"))
      // A folder named *.dir holds the parts of one test of another kind.
      .filter((name) => name.endsWith(".go") && !name.includes(".dir/"))
      .sort()
      .flatMap((name) => readProgram(name, tags) ?? [])
  );
}

/**
 * @param {string} name
 * @param {Set<string>} tags
 * @returns {Program | undefined}
 */
function readProgram(name, tags) {
  const [header] = readFileSync(join(testFolder, name), "utf8").split("\npackage");
  const lines = header.split("\n").filter((line) => !/^\/\/(go:build| *\+build) /.test(line));
  const recipe = lines.map((line) => line.replace(/^\/\//, "").trim()).find(Boolean) ?? "";
  const [action, ...words] = (recipe.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/["']/g, ""));
  const constraint = /^\/\/go:build (.*)/m.exec(header)?.[1] ?? "js";
  // With its tags replaced by true and false, a constraint is an expression of JavaScript.
  if (action !== "run" || !runInNewContext(constraint.replace(/[\w.]+/g, (tag) => `${tags.has(tag)}`)))
    return undefined;

  /** @type {Program} */
  const program = { name, build: [], args: words, env: {} };
  while (words[0]?.startsWith("-")) {
    const [flag] = words.splice(0, 1);
    if (flag === "-goexperiment") program.env.GOEXPERIMENT = words.shift();
    else if (flag === "-godebug") program.env.GODEBUG = words.shift();
    else if (flag === "-t") words.shift();
    else program.build.push(flag);
  }
  program.build.push(name);
  while (words[0]?.endsWith(".go")) program.build.push(...words.splice(0, 1));
  return program;
}

/**
 * Builds a program once, and runs it plain and edited. Each answer is what went wrong, or "" for a pass.
 * @param {Program} program
 * @param {(wasm: Buffer) => Buffer} edit
 * @param {string[]} [buildFlags]
 */
export function runBothWays(program, edit, buildFlags = []) {
  const folder = mkdtempSync(join(tmpdir(), "go-wasm-"));
  try {
    const wasm = join(folder, "program.wasm");
    const build = spawnSync(go, ["build", ...buildFlags, "-ldflags=-s -w", "-o", wasm, ...program.build], {
      cwd: testFolder,
      env: { ...forWasm, ...program.env },
      encoding: "utf8",
    });
    if (build.status !== 0) return { plain: `it does not build: ${build.stderr}`, edited: "it does not build" };
    const plain = run(program, wasm);
    try {
      writeFileSync(wasm, edit(readFileSync(wasm)));
    } catch (error) {
      return { plain, edited: `the edit refuses it: ${error}` };
    }
    return { plain, edited: run(program, wasm) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * A program passes if it exits with 0, and its stdout and stderr together are its .out file or else empty.
 * @param {Program} program
 * @param {string} wasm
 */
function run({ name, args, env }, wasm) {
  const output = openSync(`${wasm}.out`, "w");
  const { status, signal } = spawnSync(process.execPath, [...nodeArguments, wasm, ...args], {
    cwd: testFolder,
    env: { GOOS: "js", GOARCH: "wasm", PATH: process.env.PATH, ...env },
    stdio: ["ignore", output, output],
    timeout,
  });
  closeSync(output);
  const printed = readFileSync(`${wasm}.out`, "latin1").replaceAll("\r\n", "\n");
  const expectedFile = join(testFolder, name.replace(/\.go$/, ".out"));
  const expected = existsSync(expectedFile) ? readFileSync(expectedFile, "latin1") : "";
  if (status === 0 && printed === expected) return "";
  return `it ended with ${status ?? signal} and printed:\n${printed.slice(0, 1000)}`;
}
