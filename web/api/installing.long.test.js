// Each way of installing must run a profile and a core outside the checkout. Figures are those of testdata/corpus/README.md.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { buildAPI, buildCommand, buildPage } from "../../scripts/build.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { root } from "../../scripts/lib/paths.js";

const run = (cwd, program, args, env) =>
  execFileSync(program, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", stdio: "pipe" });

/** A repository with the checkout's files as they are now, and nothing built. */
function freshRepository(dir) {
  const copy = join(dir, "repository");
  for (const name of run(root, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0")) {
    if (!name || !existsSync(join(root, name))) continue;
    mkdirSync(dirname(join(copy, name)), { recursive: true });
    copyFileSync(join(root, name), join(copy, name));
  }
  run(copy, "git", ["init", "-q"]);
  run(copy, "git", ["add", "-A"]);
  run(copy, "git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Copy"]);
  return copy;
}

function npmInstall(dir, what) {
  writeFileSync(join(dir, "package.json"), "{}");
  run(dir, "npm", ["install", "--no-audit", "--prefer-offline", what]);
  return join(dir, "node_modules", ".bin", "symdrop");
}

const ways = {
  async "the packed package"(dir) {
    await Promise.all([buildPage(), buildAPI(), buildCommand()]);
    const tarball = run(root, "npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", dir]);
    return npmInstall(dir, join(dir, tarball.trim().split("\n").at(-1)));
  },
  "a git URL": (dir) => npmInstall(dir, `git+${pathToFileURL(freshRepository(dir))}`),
  "go install"(dir) {
    run(freshRepository(dir), "go", ["install", "-trimpath", "./cmd/symdrop"], { GOBIN: dir });
    return join(dir, "symdrop");
  },
};

for (const [name, install] of Object.entries(ways)) {
  test(name, async (t) => {
    const dir = mkdtempSync(join(tmpdir(), "symdrop-"));
    t.after(() => rmSync(dir, { recursive: true }));
    const command = await install(dir);
    rmSync(join(dir, "repository"), { recursive: true, force: true });
    const symdrop = (flags, ...names) =>
      JSON.parse(run(dir, command, [...flags, "--no-system", ...names.map((name) => corpus(name))]));

    const { rows } = symdrop(["top", "--json", "--by", "line"], "perf-gcc/perf.data", "program/debug/gcc");
    assert.deepEqual([rows[0].line, rows[0].self], [19, 146]);
    const { reason, threads } = symdrop(["--format", "json"], "cores/arm64.core.zst", "cores/tiny-arm64");
    assert.deepEqual([reason, threads[0].frames[0].function, threads[0].frames[0].line], ["SIGSEGV", "store", 5]);
  });
}
