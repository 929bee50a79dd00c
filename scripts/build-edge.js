// Builds the Cloudflare Worker into dist/edge: worker.js, worker.wasm, and its static assets.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./lib/paths.js";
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
  await buildWasm("./wasm/edge/worker", join(folder, "worker.wasm"), { maxMemoryBytes });
  const { script } = await bundle("wasm/edge/worker/index.ts", { format: "esm", external: ["*.wasm"] });
  update(join(folder, "worker.js"), script);
  // The page asks its own origin for symbols only where its content security policy allows that.
  const servedPage = readFileSync(page, "utf8").replace("connect-src 'none'", "connect-src 'self'");
  update(join(folder, "assets", "index.html"), servedPage);
  update(join(folder, "assets", "report-template.txt"), readFileSync(join(root, "web", "embedded", "report.html")));
  return folder;
}
