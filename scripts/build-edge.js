// Builds the Cloudflare Worker into dist/edge: worker.js, worker.wasm, and its static assets.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { cacheDir, root } from "./lib/paths.js";
import { buildWasm, bundle, update } from "./lib/wasm.js";

/**
 * Cloudflare ends a Worker, and every request in it, at 128 MB. With a lower limit of its own,
 * Go runs out first: the worker then answers with an error and starts Go again.
 */
const maxMemoryBytes = 96 << 20;

/**
 * @param {string} page the path of symdrop.html
 * @returns {Promise<string>} the folder that it wrote
 */
export async function buildEdge(page) {
  const folder = join(root, "dist", "edge");
  const linked = join(cacheDir("build"), "worker.wasm");
  await buildWasm("./wasm/edge/worker", linked);
  update(join(folder, "worker.wasm"), limitMemory(readFileSync(linked), maxMemoryBytes));
  const { script } = await bundle("wasm/edge/worker/index.ts", { format: "esm", external: ["*.wasm"] });
  update(join(folder, "worker.js"), script);
  update(join(folder, "assets", "index.html"), readFileSync(page));
  update(join(folder, "assets", "report-template.txt"), readFileSync(join(root, "web", "embedded", "report.html")));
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
