// `npm run build [-- page|package|edge]` writes dist/ and web/embedded/. What is up to date is left alone.
import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildReportTemplate } from "../web/viewer/template.js";
import { pageHTML } from "./build-page.js";
import { root } from "./lib/paths.js";
import { buildWasm, bundle, update } from "./lib/wasm.js";

/** @param {string} name */
const dist = (name) => join(root, "dist", name);

/** What the page and the npm package are both made from. */
async function buildParts() {
  const [reportTemplate, worker] = await Promise.all([
    buildReportTemplate(),
    bundle("web/engine/browser-worker.ts", { minify: true }),
    buildWasm("./wasm/engine", dist("engine.wasm")),
  ]);
  update(join(root, "web", "embedded", "report.html"), reportTemplate);
  return { engine: readFileSync(dist("engine.wasm")), workerScript: worker.script, reportTemplate };
}

/** Builds dist/symdrop.html and the copy that Go embeds, and returns the path of the first. */
export async function buildPage() {
  const html = await pageHTML(await buildParts());
  update(join(root, "web", "embedded", "symdrop.html"), html);
  update(dist("symdrop.html"), html);
  return dist("symdrop.html");
}

if (realpathSync(process.argv[1] ?? root) === fileURLToPath(import.meta.url)) {
  await buildPage();
}
