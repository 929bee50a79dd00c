// Makes symdrop.html: the scripts, the styles, the engine and the example in one file.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { corpusBytes } from "./lib/corpus.js";
import { gzipEngine } from "./lib/engine-size.js";
import { bundle } from "./lib/wasm.js";

const example = [
  "samply-import/samply-gcc.json.gz",
  "program/debug/gcc/demo.debug",
  "program/debug/gcc/libgeom.so.debug",
  "program/src/main.cpp",
  "program/src/geom.cpp",
  "program/src/geom.h",
];

/** @param {string | Uint8Array} content */
const sha256 = (content) => createHash("sha256").update(content).digest("base64");

/**
 * A block of gzipped data that web/page/embedded.ts unpacks.
 * @param {string} attributes
 * @param {Buffer} gzipped
 */
const dataBlock = (attributes, gzipped) =>
  `<script type="text/plain" ${attributes}>${gzipped.toString("base64")}</script>`;

/**
 * The engine is in many blocks, so that the first are compiled while the others are parsed.
 * @param {Buffer} gzipped
 */
function engineBlocks(gzipped) {
  const size = 96 << 10;
  return Array.from({ length: Math.ceil(gzipped.length / size) }, (_, n) =>
    dataBlock("data-engine", gzipped.subarray(n * size, (n + 1) * size)),
  );
}

/** @param {{engine: Buffer, workerScript: string, reportTemplate: string}} parts */
export async function pageHTML({ engine, workerScript, reportTemplate }) {
  const compiler = await bundle("web/page/compiler.ts", { minify: true });
  const constants = { WORKER_SCRIPT: workerScript, COMPILER_SCRIPT: compiler.script };
  const { script, style } = await bundle("web/page/main.tsx", { minify: true }, constants);
  if (/<\/script|<!--.*<script/is.test(script)) throw new Error("The page's script spells a tag that would break it.");
  const policy = [
    "default-src 'none'",
    "connect-src 'none'",
    `script-src 'sha256-${sha256(script)}' 'wasm-unsafe-eval'`,
    `style-src 'sha256-${sha256(style)}'`,
    "worker-src blob:",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const icon = readFileSync(new URL("../web/page/icon.svg", import.meta.url)).toString("base64");
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>symdrop</title>
<link rel="icon" href="data:image/svg+xml;base64,${icon}">
<style>${style}</style>
</head>
<body>
<div id="page"></div>
<noscript>symdrop runs in this page, so it needs JavaScript. It sends nothing anywhere.</noscript>
<script>${script}</script>
${engineBlocks(gzipEngine(engine)).join("\n")}
${dataBlock('id="report-template"', gzipSync(reportTemplate))}
${example.map((name) => dataBlock(`data-example="${basename(name)}"`, gzipSync(corpusBytes(name)))).join("\n")}
</body>
</html>
`;
}
