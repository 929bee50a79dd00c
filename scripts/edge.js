// `npm run edge [-- --port PORT] [INDEX|DIR...]`: builds the worker and runs it on this machine only.
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { buildPage } from "./build.js";
import { buildEdge } from "./build-edge.js";
import { cacheDir } from "./lib/paths.js";
import { startWorker } from "./lib/workerd.js";

/** The worker's limit on a body. */
const maxBodyBytes = 16 << 20;

const { values, positionals } = parseArgs({
  options: { port: { type: "string", default: process.env.PORT ?? "8787" } },
  allowPositionals: true,
});

const indexes = positionals.flatMap((argument) => {
  // npm runs a script at the root of the package, wherever it was typed.
  const path = resolve(process.env.INIT_CWD ?? "", argument);
  const files = statSync(path).isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  const found = files.filter((file) => file.endsWith(".symidx"));
  if (found.length === 0) {
    console.error(`${argument} is no symbol index and holds none. Write some with: symdrop index -o DIR ${argument}`);
    process.exit(2);
  }
  return found;
});

const { WRITE_TOKEN = randomUUID(), READ_TOKEN = "", ALLOWED_ORIGINS = "" } = process.env;
console.log("Building the worker. The first time takes a minute.");
const worker = await startWorker(await buildEdge(await buildPage()), {
  port: Number(values.port),
  vars: { WRITE_TOKEN, READ_TOKEN, ALLOWED_ORIGINS },
  store: cacheDir("r2"),
});
for (const index of indexes) {
  const body = readFileSync(index);
  // The bucket lasts from run to run, and only an upload keeps a richer index that is already there.
  if (body.length > maxBodyBytes || !WRITE_TOKEN) {
    await worker.putObject(basename(index), body);
    continue;
  }
  const headers = { Authorization: `Bearer ${WRITE_TOKEN}` };
  const { error, kept } = await (await fetch(`${worker.url}/symbols`, { method: "PUT", body, headers })).json();
  if (error) console.error(`${index} is left out: ${error}`);
  else if (kept.length > 0) console.error(`${index} is left out, since the bucket holds a richer index.`);
}

console.log(`The worker is at ${worker.url}/ and keeps its bucket in .cache/r2. To add symbols:
  curl -T FILE -H "Authorization: Bearer ${process.env.WRITE_TOKEN ? "$WRITE_TOKEN" : WRITE_TOKEN}" ${worker.url}/symbols`);
