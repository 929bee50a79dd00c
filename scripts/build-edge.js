// Builds the Cloudflare Worker: worker.js, worker.wasm, and the page as assets/index.html.

import { execFile } from "node:child_process";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { root } from "./lib/paths.js";

const run = promisify(execFile);

/**
 * Cloudflare ends a Worker, and every request in it, at 128 MB. With a lower limit of its own,
 * Go runs out first: the worker then answers with an error and starts Go again.
 */
const maxMemoryBytes = 96 << 20;

/**
 * @param {string} page the path of symdrop.html
 * @param {string} [folder]
 * @returns {Promise<string>} the folder
 */
export async function buildEdge(page, folder = join(root, "dist", "edge")) {
  await mkdir(join(folder, "assets"), { recursive: true });
  await copyFile(page, join(folder, "assets", "index.html"));
  await copyFile(join(root, "web", "embedded", "report.html"), join(folder, "assets", "report-template.txt"));

  const wasm = join(folder, "worker.wasm");
  await run("go", ["build", "-trimpath", "-ldflags=-s -w", "-o", wasm, "./wasm/edge/worker"], {
    cwd: root,
    env: { ...process.env, GOOS: "js", GOARCH: "wasm" },
  });
  await writeFile(wasm, limitMemory(await readFile(wasm), maxMemoryBytes));

  const goRoot = (await run("go", ["env", "GOROOT"], { cwd: root })).stdout.trim();
  await build({
    entryPoints: [join(root, "wasm", "edge", "worker", "index.ts")],
    outfile: join(folder, "worker.js"),
    banner: { js: await readFile(join(goRoot, "lib", "wasm", "wasm_exec.js"), "utf8") },
    bundle: true,
    format: "esm",
    external: ["*.wasm"],
  });
  return folder;
}

/**
 * Gives a module's memory a maximum, which Go's linker cannot.
 * @param {Buffer} wasm
 * @param {number} bytes
 */
function limitMemory(wasm, bytes) {
  const memorySection = 5;
  const pageBytes = 1 << 16;
  let at = 8;
  const number = () => {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = wasm.readUInt8(at++);
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value;
    }
  };
  for (;;) {
    const start = at;
    const section = number();
    const size = number();
    const end = at + size;
    if (section === memorySection) {
      const [memories, hasMaximum, minimum] = [number(), number(), number()];
      if (memories !== 1 || hasMaximum) throw new Error("Go's wasm no longer has one memory with no maximum");
      const body = [1, 1, ...leb128(minimum), ...leb128(bytes / pageBytes)];
      return Buffer.concat([wasm.subarray(0, start), Buffer.from([section, body.length, ...body]), wasm.subarray(end)]);
    }
    at = end;
  }
}

/**
 * @param {number} value
 * @returns {number[]}
 */
function leb128(value) {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)];
}
