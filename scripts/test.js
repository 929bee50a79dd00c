// `npm test [-- STEP...]` installs what the checks need and runs them all, or the named ones.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { goTest } from "./checks/go-test.js";
import { nodeTest } from "./checks/node-test.js";
import { describeSkips, isForMissingTool } from "./checks/skips.js";
import { chromiumPackages, findChromium, howToGetChromium, needsChromium } from "./lib/find-chromium.js";
import { installPackages } from "./lib/install.js";
import { nativeCommand } from "./lib/native.js";
import { cacheDir, findProgram, root } from "./lib/paths.js";

/** With the -trimpath of the wasm builds, the tests and the linter find their packages already compiled. */
const asWasm = { GOOS: "js", GOARCH: "wasm", GOFLAGS: `${process.env.GOFLAGS ?? ""} -trimpath` };
const asLong = { SYMDROP_LONG: "1" };
/** The resolver's tests go through most formats, so the formats' own are run as wasm only on request. */
const corePackages = [
  "./symtab",
  "./symtab/input",
  "./symtab/internal/dwarf",
  "./profile/internal/...",
  "./profile/symbolicate",
];
const sourceFolders = ["cmd", "docs", "profile", "scripts", "symtab", "testdata", "wasm", "web"];
const goPackages = ["./...", "./testdata/fixture/..."];

/**
 * @param {string} command
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
function run(command, args, env) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: "inherit", env: { ...process.env, ...env } });
  if (status !== 0) throw error ?? new Error(`${command} failed`);
}

/**
 * @param {string} command
 * @param {...string} args
 */
function output(command, ...args) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd: root, encoding: "utf8" });
  if (status !== 0) throw error ?? new Error(`${command} failed: ${stderr}`);
  return stdout.trim();
}

/** @type {import("./checks/skips.js").Skip[]} */
const skips = [];

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
function testInGo(args, env) {
  // The linter runs vet.
  return goTest(["-vet=off", ...args], { cwd: root, env: { ...process.env, ...env } }, (skip) => skips.push(skip));
}

/** @param {string[]} packages */
function testAsWasm(packages) {
  const exec = `"${process.execPath}" "${join(root, "scripts", "go-wasm", "run.js")}"`;
  return testInGo(["-short", "-exec", exec, ...packages], asWasm);
}

/** Installs Chromium where that needs no password. If it fails, the tests that need it are skipped. */
function installChromium() {
  if (findChromium() || process.getuid?.() !== 0 || !findProgram("apt-get")) return;
  spawnSync("apt-get", ["update", "-qq"], { stdio: "inherit" });
  spawnSync("apt-get", ["install", "-y", "-qq", "--no-install-recommends", ...chromiumPackages], { stdio: "inherit" });
}

/**
 * The files of the repository whose names end in `suffix`, as paths from its root.
 * @param {string} suffix
 */
function sourceFiles(suffix) {
  return sourceFolders
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, `${name}`)))
    .filter((path) => path.endsWith(suffix));
}

/**
 * @param {string[]} files
 * @param {NodeJS.ProcessEnv} [env]
 */
function testInNode(files, env) {
  installChromium();
  const { skip: reason } = needsChromium();
  const leftOut = reason ? files.filter((path) => path.startsWith(join("web", "test", sep))) : [];
  if (reason && leftOut.length > 0) {
    console.log(howToGetChromium);
    skips.push(...leftOut.map((test) => ({ test, reason })));
  }
  const chosen = files.filter((path) => !leftOut.includes(path));
  if (chosen.length === 0) return; // Given none, Node would search for tests itself.
  nativeCommand(); // Two tests that built it at once would each link it.
  nodeTest(chosen, { cwd: root, env: { ...process.env, ...env } }, (skip) => skips.push(skip));
}

/** The Go packages with a test that waits for the long step. The others are spared their linking. */
function packagesWithLongTests() {
  const files = sourceFiles("_test.go").filter((path) =>
    readFileSync(join(root, path), "utf8").includes("fixture.Long("),
  );
  return [...new Set(files.map((path) => `./${dirname(path)}`))];
}

/** Returns an installed golangci-lint or else builds one, which takes some minutes the first time. */
function findLinter() {
  const installed = findProgram("golangci-lint");
  if (installed && spawnSync(installed, ["linters"], { cwd: root }).status === 0) return installed;
  const built = join(cacheDir("bin"), "golangci-lint");
  run("go", ["build", "-C", "scripts/lint", "-o", built, "github.com/golangci/golangci-lint/v2/cmd/golangci-lint"]);
  return built;
}

/** @type {Record<string, () => void | Promise<void>>} */
const steps = {
  build: () => run(process.execPath, ["scripts/build.js"]),
  gofmt() {
    const unformatted = output("gofmt", "-l", ...sourceFolders);
    if (unformatted) throw new Error(`gofmt -w is needed for:\n${unformatted}`);
  },
  biome: () => run("npx", ["biome", "ci", "--error-on-warnings", "--colors=off"]),
  tsc: () => run("npx", ["tsc", "-p", "web"]),
  go: () => testInGo(goPackages),
  wasm: () => testAsWasm(corePackages),
  node: () => testInNode(sourceFiles(".test.js").filter((path) => !path.endsWith(".long.test.js"))),
  api() {
    run("go", ["test", "-C", "scripts/api", "."]);
    run("go", ["run", "-C", "scripts/api", ".", root, join(root, "testdata", "frozen", "go-api.txt")]);
  },
  lint() {
    const linter = findLinter();
    // The shared cache keeps findings under another checkout's paths, where their //nolint lines cannot be read.
    const ownCache = { GOLANGCI_LINT_CACHE: cacheDir("lint") };
    run(linter, ["run", ...goPackages], ownCache);
    run(linter, ["run", ...goPackages], { ...ownCache, ...asWasm });
  },
};

/** @type {typeof steps} */
const known = {
  ...steps,
  "wasm-all": () => testAsWasm(["./symtab/...", "./profile/..."]),
  "long-go": () => testInGo(["-run=^TestLong", "-timeout=20m", ...packagesWithLongTests()], asLong),
  "long-node": () => testInNode(sourceFiles(".long.test.js"), asLong),
};

installPackages();
const named = process.argv.slice(2).flatMap((name) => (name === "long" ? ["build", "long-go", "long-node"] : name));
const chosen = named.length > 0 ? new Set(named) : Object.keys(steps);
const failed = [];
for (const name of chosen) {
  const start = performance.now();
  console.log(`\n== ${name} ==`);
  try {
    const step = known[name];
    if (!step) throw new Error(`There is no such step. Choose from ${Object.keys(known).join(", ")} and long.`);
    await step();
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    failed.push(name);
  }
  console.log(`(${Math.round((performance.now() - start) / 1000)} s)`);
}
console.log(`\n${describeSkips(skips)}`);
if (process.env.SYMDROP_NEED_TOOLS && skips.some(isForMissingTool)) failed.push("a tool is not installed");
console.log(failed.length > 0 ? `\nFailed: ${failed.join(", ")}` : "\nAll checks passed.");
process.exitCode = failed.length > 0 ? 1 : 0;
