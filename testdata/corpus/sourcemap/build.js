// Rebuilds this folder: `node build.js FOLDER`, where FOLDER has esbuild and terser in its node_modules.
// A new recording has other counts. The tests take theirs from the recordings.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const require = createRequire(join(resolve(process.argv[2]), "tools"));
const here = dirname(fileURLToPath(import.meta.url));
const work = "/opt/shop";
rmSync(work, { recursive: true, force: true });
cpSync(join(here, "src"), join(work, "src"), { recursive: true });
process.chdir(work);
writeFileSync("src/package.json", '{"type":"module"}');

const bundle = (outfile, options) =>
  require("esbuild").buildSync({ entryPoints: ["src/main.js"], absWorkingDir: work, bundle: true, sourcemap: true, outfile, ...options });
bundle("esbuild.min.js", { minify: true });
bundle("plain.js", {});
const sourceMap = { content: readFileSync("plain.js.map", "utf8"), url: "terser.min.js.map", includeSources: true };
const terser = await require("terser").minify(readFileSync("plain.js", "utf8"), { sourceMap });
writeFileSync("terser.min.js", terser.code);
writeFileSync("terser.min.js.map", terser.map);

const node = (...args) => execFileSync(process.execPath, ["--stack-trace-limit=30", ...args]);
const profile = (script, name) => node("--no-opt", "--cpu-prof", `--cpu-prof-name=${join(here, name)}.cpuprofile`, script);
// Node's own frames are left out of the traces, to keep them short.
const trace = (name, ...args) => writeFileSync(join(here, name), node(...args, "0").toString().replace(/^.*node:.*\n/gm, ""));
process.chdir("/");
for (const name of ["esbuild.min", "terser.min", "plain"]) {
  const script = join(work, `${name}.js`);
  const map = JSON.parse(readFileSync(`${script}.map`, "utf8"));
  map.ignoreList = [map.sources.indexOf("src/vendor/events.js")];
  writeFileSync(join(here, `${name}.js.map`), JSON.stringify(map));
  cpSync(script, join(here, `${name}.js`));
  profile(script, name);
  trace(`${name}.txt`, script);
  trace(`${name}.node.txt`, "--enable-source-maps", script);
}
profile(join(work, "src/main.js"), "original");
trace("original.txt", join(work, "src/main.js"));
