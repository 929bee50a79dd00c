import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** @param {string} name */
const here = (name) => fileURLToPath(new URL(name, import.meta.url));

/**
 * Bundles the viewer into the template of a saved report.
 * @returns {Promise<string>}
 */
export async function buildReportTemplate() {
  const { outputFiles } = await build({
    entryPoints: { report: here("report.tsx"), style: here("viewer.css"), file: here("model/report_file.ts") },
    outdir: here("bundle"),
    write: false,
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
    jsx: "automatic",
    jsxImportSource: "preact",
  });
  /** @param {string} name */
  const output = (name) => outputFiles.find((file) => file.path.endsWith(name))?.text ?? "";
  /** @type {typeof import("./model/report_file.ts")} */
  const { reportTemplate } = await import(`data:text/javascript,${encodeURIComponent(output("file.js"))}`);
  return reportTemplate(output("report.js"), output("style.css"));
}
