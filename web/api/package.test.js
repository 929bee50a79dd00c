// The package as its users get it: packed, and installed in an empty folder on a machine without Go.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { buildAPI, buildCommand, buildPage } from "../../scripts/build.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { findProgram, root } from "../../scripts/lib/paths.js";

test("the packed tarball gives a command, a module and its types", async (t) => {
  await Promise.all([buildPage(), buildAPI(), buildCommand()]);
  const dir = mkdtempSync(join(tmpdir(), "symdrop-"));
  t.after(() => rmSync(dir, { recursive: true }));
  const [project, bin] = ["project", "bin"].map((name) => join(dir, name));
  for (const folder of [project, bin]) mkdirSync(folder);
  for (const name of ["node", "npm", "npx", "sh"]) symlinkSync(findProgram(name), join(bin, name));
  const env = { PATH: bin, HOME: dir, npm_config_offline: "true", npm_config_update_notifier: "false" };
  const run = (program, ...args) => execFileSync(program, args, { cwd: project, env, encoding: "utf8", stdio: "pipe" });

  execFileSync("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", dir], { cwd: root });
  const { version } = JSON.parse(readFileSync(join(root, "package.json")));
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  run("npm", "install", "--no-audit", join(dir, `symdrop-${version}.tgz`));

  const files = [corpus("samply-import/samply-gcc.json.gz"), corpus("program/debug/gcc")];
  const { rows } = JSON.parse(run("npx", "symdrop", "top", "--json", "--no-inline", "--no-system", ...files));
  assert.deepEqual([rows[0].function.split("(")[0], rows[0].self], ["geom::potential", 195]);

  // The result is not closed, and the process must end all the same.
  const program = `import { symbolicate } from "symdrop";
    const total = (await (await symbolicate(${JSON.stringify(files)})).top()).total;
    console.log(total.toFixed());`;
  writeFileSync(join(project, "use.js"), program);
  assert.equal(run("node", "use.js"), "574\n");
  const strict = ["--noEmit", "--strict", "--allowJs", "--checkJs", "--module", "nodenext"];
  run(join(root, "node_modules", ".bin", "tsc"), ...strict, "use.js");
});
