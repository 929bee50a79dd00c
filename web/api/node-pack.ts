// Packing runs the package's own command, so that the engine, which the page also loads, needs no writer.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { listOf } from "./api.ts";
import type * as Declared from "./symdrop.d.ts";

function pathOf(path: string | URL): string {
  if (path instanceof URL) return fileURLToPath(path);
  if (typeof path !== "string") throw new TypeError("A pack is made from the paths of files and folders.");
  return path === "-" ? "./-" : path;
}

export const pack: typeof Declared.pack = async (paths, output, options = {}) => {
  const { signal } = options;
  const pairs = (record = {}) => Object.entries(record).map(([name, value]) => `${name}=${value}`);
  const flags = (name: string, values: string[]) => values.map((value) => `--${name}=${value}`);
  const command = [
    fileURLToPath(new URL("./command.js", import.meta.url)),
    ...["pack", "--json", "--no-progress", `--no-system=${!options.system}`, `--output=${pathOf(output)}`],
    ...flags("symbols", [...listOf(options.symbols ?? [], "symbols").map(pathOf), ...pairs(options.assign)]),
    ...flags("sources", listOf(options.sources ?? [], "sources").map(pathOf)),
    ...flags("set", pairs(options.settings)),
    "--",
    ...listOf(paths, "paths").map(pathOf),
  ];
  signal?.throwIfAborted();
  return new Promise((resolve, reject) => {
    // The command removes its unfinished file as it ends, so an abort waits for that.
    const stop = () => child.kill();
    const child = execFile(process.execPath, command, { maxBuffer: Infinity }, (error, stdout, stderr) => {
      signal?.removeEventListener("abort", stop);
      const messages = stderr.split(/^symdrop: /m).slice(1);
      const warnings = messages.map((message) => message.replace(/\nRun '.*\n$/, "").trim());
      if (!error) resolve({ ...JSON.parse(stdout), warnings });
      else reject(signal?.aborted ? signal.reason : new Error(warnings.join("\n") || error.message));
    });
    signal?.addEventListener("abort", stop);
  });
};
