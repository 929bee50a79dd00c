// What the command line must not do to a user's files and terminal, natively and as wasm. The inputs are synthetic.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { buildAPI, buildCommand } from "../../scripts/build.js";
import { corpus, corpusBytes } from "../../scripts/lib/corpus.js";
import { nativeCommand } from "../../scripts/lib/native.js";
import { findProgram, root } from "../../scripts/lib/paths.js";

await buildAPI();
const commands = { wasm: [process.execPath, await buildCommand()], native: [nativeCommand()] };
const profile = corpus("samply-import/samply-gcc.json.gz");
const symbols = corpus("program/debug/gcc");
const ESC = "\x1b";
const CSI = "\u009b";

/** Returns a new folder with these files, and a function that runs a command there. */
function folderWith(t, files = {}) {
  const dir = fs.mkdtempSync(join(tmpdir(), "symdrop-"));
  t.after(() => fs.rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(dir, name), content);
  const run = ([program, ...args], options) => spawnSync(program, args, { cwd: dir, encoding: "utf8", ...options });
  return { dir, run };
}

/** Makes `debug/`, whose symbols lie behind a link, among a loop, a broken link and a locked folder. */
function tangledFolder(t) {
  const { dir, run } = folderWith(t);
  fs.mkdirSync(join(dir, "debug/locked"), { recursive: true });
  fs.chmodSync(join(dir, "debug/locked"), 0o300);
  for (const [name, target] of Object.entries({
    linked: symbols,
    again: "linked",
    self: ".",
    up: "..",
    broken: "gone",
  })) {
    fs.symlinkSync(target, join(dir, "debug", name));
  }
  return (command) => {
    const result = run([...withoutPrivilege, ...command]);
    fs.chmodSync(join(dir, "debug/locked"), 0o700);
    return result;
  };
}

const tangledProblems = [
  "debug/broken: it cannot be read, and is left out: no such file or directory",
  "debug/locked: it cannot be read, and is left out: permission denied",
  "debug/up: it is a link to a folder above, and is not followed",
];
// Root reads any folder, unless it gives up the right to.
const isRoot = process.getuid?.() === 0;
const withoutPrivilege = isRoot ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
const needsSetpriv = { skip: isRoot && !findProgram("setpriv") && "setpriv is not installed" };
const hasScript = /util-linux/.test(spawnSync("script", ["--version"]).stdout);

/** A small profile whose folded form is 20 GB, so that writing it lasts until a signal comes. */
const endless = JSON.stringify({
  shared: { frames: [{ name: "f".repeat(100) }] },
  profiles: [{ type: "evented", events: Array.from({ length: 20_000 }, (_, at) => ({ type: "O", at, frame: 0 })) }],
});

for (const [host, symdrop] of Object.entries(commands)) {
  describe(host, () => {
    test("links to folders are followed once, and what cannot be read is told", needsSetpriv, (t) => {
      const { stdout, stderr } = tangledFolder(t)([...symdrop, "top", "--no-system", "--by=line", profile, "debug"]);
      assert.match(stdout, /146 .*geom\.cpp:19/);
      assert.deepEqual(stderr.match(/debug\/\w+: it .*/g), tangledProblems);
    });

    test("a profile that is also reached through a link counts once", (t) => {
      const { dir, run } = folderWith(t);
      for (const name of ["real", "other"]) fs.mkdirSync(join(dir, name));
      fs.writeFileSync(join(dir, "real/a.folded"), "a;b 3\n");
      fs.symlinkSync("../real", join(dir, "other/link"));
      assert.match(run([...symdrop, "top", "other", "real"]).stdout, /Total: 3 samples/);
    });

    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      test(`${signal} leaves the earlier output, and no other file`, async (t) => {
        const { dir } = folderWith(t, { "in.json": endless, "out.folded.gz": "earlier" });
        const child = spawn(symdrop[0], [...symdrop.slice(1), "in.json", "-o", "out.folded.gz"], { cwd: dir });
        const exit = once(child, "exit");
        while (child.exitCode === null && fs.readdirSync(dir).length === 2) await setTimeout(5);
        child.kill(signal);
        assert.deepEqual(await exit, [null, signal]);
        assert.deepEqual(fs.readdirSync(dir).sort(), ["in.json", "out.folded.gz"]);
        assert.equal(fs.readFileSync(join(dir, "out.folded.gz"), "utf8"), "earlier");
      });
    }

    test("the file on standard input is not replaced", (t) => {
      const { dir, run } = folderWith(t, { p: "a;b 3\n" });
      const stdin = fs.openSync(join(dir, "p"));
      t.after(() => fs.closeSync(stdin));
      const { status, stderr } = run([...symdrop, "-", "-o", "p"], { stdio: [stdin, "pipe", "pipe"] });
      assert.deepEqual([status, fs.readFileSync(join(dir, "p"), "utf8")], [2, "a;b 3\n"]);
      assert.match(stderr, /p is an input/);
    });

    test("a file that is replaced keeps its mode and owner", (t) => {
      const { dir, run } = folderWith(t, { "a.folded": "a;b 3\n", "out.folded": "" });
      const output = join(dir, "out.folded");
      if (isRoot) fs.chownSync(output, 1234, 5678);
      for (const wanted of [0o600, 0o666]) {
        fs.chmodSync(output, wanted);
        const before = fs.statSync(output);
        assert.equal(run([...symdrop, "a.folded", "-o", "out.folded"]).status, 0);
        const { mode, uid, gid, size } = fs.statSync(output);
        assert.deepEqual([mode & 0o777, uid, gid, size], [wanted, before.uid, before.gid, 6]);
      }
    });

    test("no escape sequence in crash text, a symbol or a file's name is printed", (t) => {
      const evil = `${ESC}]0;title\x07${CSI}2J`;
      const { run } = folderWith(t, {
        "crash.txt": `${ESC}[1;31mred${ESC}[0m ${evil}\n${corpusBytes("glibc-backtrace/gcc.txt")}`,
        "demo.nm": `${corpusBytes("program/debug/gcc/demo.nm")}`.replace(/ main$/m, ` main${evil}`),
        [`junk${evil}`]: evil,
      });
      for (const args of [["."], ["top", "-v", "."], ["--format=folded", "."], ["--dump-syms", "--all", "."]]) {
        const { stdout, stderr } = run([...symdrop, ...args, "--no-system", `junk${evil}`]);
        assert.match(stdout, /main.\]0.title/);
        assert.match(stderr, /junk.\]0;title/);
        assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n]/u);
        if (args.length === 1) assert.match(stdout, /^red \ufffd\]0;title/);
      }
    });

    test("JSON and binary output cannot steer a terminal", { skip: !hasScript && "script is not installed" }, (t) => {
      const name = `ä©${ESC}[2J${CSI}2J`;
      const { run } = folderWith(t, { "a.folded": `main;${name} 3\n` });
      const onTerminal = (args) =>
        run(["script", "-qec", `"${symdrop.join('" "')}" ${args} --no-progress a.folded`, "/dev/null"]).stdout;
      const json = onTerminal("top --json");
      assert.equal(JSON.parse(json).rows[0].function, name);
      for (const output of [json, onTerminal("--format=pprof -o -"), onTerminal("--format=speedscope -o /dev/tty")]) {
        assert.doesNotMatch(output, /^$|[^\P{Cc}\t\r\n]/u);
      }
    });

    test("a gzip bomb and counts that would wrap round are refused", (t) => {
      const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(6 << 20, "a;b 1\n"))));
      const { run } = folderWith(t, { "bomb.gz": bomb, "a.folded": `a;b ${2n ** 62n}\na;c ${2n ** 62n}\n` });
      assert.match(run([...symdrop, "top", "bomb.gz"]).stderr, /over the limit of 200 times/);
      assert.match(run([...symdrop, "top", "a.folded"]).stderr, /over the limit of 63 bits/);
    });
  });
}

test("the API walks a folder as the command does", needsSetpriv, (t) => {
  const program = `
    const { symbolicate } = await import(${JSON.stringify(join(root, "dist", "node.js"))});
    const result = await symbolicate([${JSON.stringify(profile)}, "debug"]);
    console.log(JSON.stringify({ warnings: result.warnings, ...(await result.top({ by: "line" })) }));`;
  const { warnings, rows } = JSON.parse(
    tangledFolder(t)([process.execPath, "--input-type=module", "-e", program]).stdout,
  );
  assert.deepEqual([rows[0].line, rows[0].self], [19, 146]);
  assert.deepEqual(warnings.slice(0, 3), tangledProblems);
});
