// `npm run build [-- page|package|edge]` writes dist/ and web/embedded/. What is up to date is left alone.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildReportTemplate } from "../web/viewer/template.js";
import { buildEdge } from "./build-edge.js";
import { pageHTML } from "./build-page.js";
import { root } from "./lib/paths.js";
import { buildWasm, bundle, update } from "./lib/wasm.js";

/** @param {string} name */
const dist = (name) => join(root, "dist", name);

/** @type {import("esbuild").BuildOptions} */
const forNode = { platform: "node", format: "esm" };

/** What the page and the npm package are both made from. */
async function makeParts() {
  const [reportTemplate, worker] = await Promise.all([
    buildReportTemplate(),
    bundle("web/engine/browser-worker.ts", { minify: true }),
    buildWasm("./wasm/engine", dist("engine.wasm"), { tracebacks: false }),
  ]);
  update(join(root, "web", "embedded", "report.html"), reportTemplate);
  return { engine: readFileSync(dist("engine.wasm")), workerScript: worker.script, reportTemplate };
}

/** @type {ReturnType<typeof makeParts> | undefined} */
let parts;

function buildParts() {
  parts ??= makeParts();
  return parts;
}

/** Builds dist/symdrop.html and the copy that Go embeds, and returns the path of the first. */
export async function buildPage() {
  const html = await pageHTML(await buildParts());
  update(join(root, "web", "embedded", "symdrop.html"), html);
  update(dist("symdrop.html"), html);
  return dist("symdrop.html");
}

/** Builds the npm API: dist/node.js and dist/browser.js, with what they load and their types. */
export async function buildAPI() {
  const { workerScript, reportTemplate } = await buildParts();
  const constants = { WORKER_SCRIPT: workerScript, REPORT_TEMPLATE: reportTemplate };
  update(dist("node.js"), (await bundle("web/api/node.ts", forNode, constants)).script);
  update(dist("node-worker.js"), (await bundle("web/engine/node-worker.ts", forNode)).script);
  update(dist("browser.js"), (await bundle("web/api/browser.ts", { format: "esm" }, constants)).script);
  update(dist("symdrop.d.ts"), readFileSync(join(root, "web", "api", "symdrop.d.ts")));
}

/** Builds the command line for Node, and returns the path of its script. */
export async function buildCommand() {
  await buildParts(); // It embeds the report template.
  await buildWasm("./cmd/symdrop", dist("symdrop.wasm"));
  update(dist("command.js"), (await bundle("web/api/command.ts", forNode)).script, 0o755);
  return dist("command.js");
}

/** @type {Record<string, () => Promise<unknown>>} */
const targets = {
  page: buildPage,
  package: () => Promise.all([buildPage(), buildAPI(), buildCommand()]),
  edge: async () => buildEdge(await buildPage()),
};

if (
  process.argv[1] &&
  existsSync(process.argv[1]) &&
  realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)
) {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : ["package", "edge"];
  for (const name of chosen) {
    if (!Object.hasOwn(targets, name)) {
      console.error(`There is no target ${name}. Choose from ${Object.keys(targets).join(", ")}.`);
      process.exit(2);
    }
    await targets[name]();
  }
}
