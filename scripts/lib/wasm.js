// Building Go to WebAssembly, and bundling the JavaScript that runs it.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { edit } from "../go-wasm/edit/edit.js";
import { limitMemory } from "../go-wasm/module.js";
import { editHash, getsEdit } from "../go-wasm/record.js";
import { withoutTracebacks } from "../go-wasm/tracebacks.js";
import { inliningFlags } from "./inlining.js";
import { cacheDir, root } from "./paths.js";

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 */
async function go(args, env) {
  try {
    return (await promisify(execFile)("go", args, { cwd: root, env: { ...process.env, ...env } })).stdout.trim();
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ENOENT") throw error;
    throw new Error("Building symdrop needs Go 1.26 or later on PATH: see https://go.dev/dl/");
  }
}

/**
 * Compiles a Go command to wasm. Go itself skips the work when the output is up to date.
 * @param {string} command such as ./wasm/engine
 * @param {string} output
 * @param {{maxMemoryBytes?: number, tracebacks?: boolean}} [options]
 */
export async function buildWasm(command, output, { maxMemoryBytes, tracebacks = true } = {}) {
  const flags = ["-trimpath", "-buildvcs=false", "-ldflags=-s -w", ...inliningFlags];
  const linked = join(cacheDir("build"), basename(output));
  await go(["build", ...flags, "-o", linked, command], { GOOS: "js", GOARCH: "wasm" });
  const wasm = readFileSync(linked);
  const inputs = [wasm, Buffer.from(editHash())];
  let shipped = wasm;
  if (getsEdit(wasm)) {
    shipped = cached(`${basename(output)}.edited`, inputs, () => edit(wasm));
    if (!tracebacks) shipped = withoutTracebacks(shipped);
  }
  update(output, maxMemoryBytes ? limitMemory(shipped, maxMemoryBytes) : shipped);
}

/**
 * Returns the result of a slow step, which runs again only when one of its inputs has changed.
 * @param {string} name
 * @param {Uint8Array[]} inputs
 * @param {() => Uint8Array} make
 */
export function cached(name, inputs, make) {
  const [result, stamp] = [name, `${name}.sha256`].map((file) => join(cacheDir("build"), file));
  const hash = inputs.reduce((sum, input) => sum.update(input), createHash("sha256")).digest("hex");
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== hash) {
    update(result, make());
    update(stamp, hash);
  }
  return readFileSync(result);
}

/** @type {Promise<string> | undefined} */
let goRoot;

/**
 * Bundles one entry point in memory. "go:wasm_exec" is the toolchain's own wasm_exec.js.
 * @param {string} entry a path from the repository's root
 * @param {import("esbuild").BuildOptions} [options]
 * @param {Record<string, string>} [constants] the values of the constants that the code declares
 */
export async function bundle(entry, options = {}, constants = {}) {
  goRoot ??= go(["env", "GOROOT"]);
  const { outputFiles = [] } = await build({
    absWorkingDir: root,
    entryPoints: [join(root, entry)],
    outdir: "bundle",
    write: false,
    bundle: true,
    target: "es2022",
    loader: { ".svg": "dataurl" },
    jsx: "automatic",
    jsxImportSource: "preact",
    alias: { "go:wasm_exec": join(await goRoot, "lib", "wasm", "wasm_exec.js") },
    define: Object.fromEntries(Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)])),
    ...options,
  });
  /** @param {string} extension */
  const output = (extension) => outputFiles.find((file) => file.path.endsWith(extension))?.text ?? "";
  return { script: output(".js"), style: output(".css") };
}

/**
 * Writes a file unless it already has this content. Tests build side by side, so it appears whole.
 * @param {string} path
 * @param {string | Uint8Array} content
 * @param {number} [mode]
 */
export function update(path, content, mode) {
  if (existsSync(path) && readFileSync(path).equals(Buffer.from(content))) return;
  mkdirSync(dirname(path), { recursive: true });
  const partial = join(cacheDir("build"), `partial-${process.pid}`);
  writeFileSync(partial, content, { mode });
  renameSync(partial, path);
}
