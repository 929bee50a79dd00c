// Runs the manual's examples, and follows its links. docs/development.md has the rules.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { after, before, test } from "node:test";
import { buildAPI, buildPage } from "../scripts/build.js";
import { nativeCommand } from "../scripts/lib/native.js";
import { root } from "../scripts/lib/paths.js";

const inDocs = readdirSync(join(root, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...inDocs.map((name) => join("docs", name))];
const textOf = (page) => readFileSync(join(root, page), "utf8");
const codeBlock = /^ *```(\w*)\n(.*?)^ *```/gms;

/** It stands for the repository's root, so that what the examples write is thrown away. */
const home = mkdtempSync(join(tmpdir(), "symdrop-"));
after(() => rmSync(home, { recursive: true }));
before(async () => {
  await Promise.all([buildPage(), buildAPI()]);
  mkdirSync(join(home, "node_modules"));
  symlinkSync(root, join(home, "node_modules", "symdrop"));
  mkdirSync(join(home, "bin"));
  symlinkSync(nativeCommand(), join(home, "bin", "symdrop"));
  symlinkSync(join(root, "testdata"), join(home, "testdata"));
});

function shell(command) {
  const env = { ...process.env, PATH: join(home, "bin") + delimiter + process.env.PATH };
  return spawnSync("bash", ["-o", "pipefail", "-c", `exec 2>&1; ${command}`], { cwd: home, env, encoding: "utf8" });
}

function checkExample(example) {
  const [command, ...shown] = example.replaceAll("\\\n", "").trimEnd().split("\n");
  const { stdout, status } = shell(command);
  assert.equal(status, Number(/# exits (\d)/.exec(command)?.[1] ?? 0), `${command}\n${stdout}`);
  const printed = stdout.split("\n");
  for (const line of shown) {
    const parts = line.split("…").map((part) =>
      part
        .trim()
        .replace(/[^\w\s]/g, "\\$&")
        .replace(/\s+/g, "\\s+"),
    );
    const at = printed.findIndex((candidate) => new RegExp(`^\\s*${parts.join(".*")}\\s*$`).test(candidate));
    assert.ok(at >= 0, `${command}\ndoes not print, in its place:\n${line}\nIt prints:\n${stdout}`);
    printed.splice(0, at + 1);
  }
}

/** Runs a block's commands. If the first is `symdrop serve … &`, the others are sent to it, on a free port. */
async function checkSession(block) {
  const examples = block.split(/^\$ /m).slice(1);
  const served = /^symdrop serve (.*) &\n$/.exec(examples[0]);
  if (!served) return examples.forEach(checkExample);
  const server = spawn(nativeCommand(), ["serve", "--addr=127.0.0.1:0", ...served[1].split(" ")], { cwd: home });
  try {
    const address = await new Promise((resolve, reject) => {
      server.stdout.once("data", (line) => resolve(/127\.0\.0\.1:\d+/.exec(line)[0]));
      server.once("exit", () => reject(new Error(`${examples[0]} did not start`)));
    });
    for (const example of examples.slice(1)) checkExample(example.replace("127.0.0.1:8080", address));
  } finally {
    server.kill();
  }
}

/** Runs a program that uses the package. The comment after each console.log is what it must print. */
function checkScript(script) {
  writeFileSync(join(home, "example.mjs"), script);
  const shown = Array.from(script.matchAll(/console\.log.*; \/\/ (.*)/g), ([, line]) => line);
  assert.notEqual(shown.length, 0, `${script}\nshows no output`);
  checkExample(["node example.mjs", ...shown].join("\n"));
}

/** `go test` compiles and runs the example, so a copy of it is right. */
function checkGoExample(code) {
  const unindented = (text) => text.replace(/^\t+/gm, "");
  const example = "profile/symbolicate/example_test.go";
  assert.ok(unindented(textOf(example)).includes(unindented(code)), `${code}\nis not in ${example}`);
}

function checkFlags(line) {
  const [, subcommand = "", rest] = /^symdrop (?:([a-z][a-z2-]+) )?([^#|>]*)/.exec(line);
  const help = shell(`symdrop ${subcommand} --help`).stdout;
  for (const [flag] of rest.matchAll(/(?<=[\s[]|^)--[a-z][a-z-]+/g)) {
    assert.match(help, new RegExp(`${flag}\\b`), `${line}\nuses ${flag}, which its help does not list`);
  }
}

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  Array.from(
    textOf(page)
      .replace(codeBlock, "")
      .matchAll(/^#+ (.*)/gm),
    ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
  );

for (const page of pages) {
  test(page, async () => {
    for (const [, language, block] of textOf(page).matchAll(codeBlock)) {
      if (language === "console") await checkSession(block);
      else if (language === "sh") block.match(/^symdrop .*/gm)?.forEach(checkFlags);
      else if (language === "js" && page.endsWith("npm.md")) checkScript(block);
      else if (language === "go" && page.endsWith("go-api.md")) checkGoExample(block);
    }
    const links = textOf(page)
      .replace(codeBlock, "")
      .matchAll(/(?:\]\(|src=")(?!https?:)([^)"#]*)#?([^)"]*)/g);
    for (const [link, path, anchor] of links) {
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(root, target)), `${link} leads nowhere`);
      assert.ok(!anchor || anchorsOf(target).includes(anchor), `${link} names no heading`);
    }
  });
}

test("every command and flag is in the manual", () => {
  const manual = pages.map(textOf).join("\n");
  const commands = /Available Commands:(.*?)\n\n/s.exec(shell("symdrop --help").stdout)[1].match(/(?<=^ {2})\S+/gm);
  for (const command of ["", ...commands.filter((name) => name !== "help")]) {
    assert.ok(textOf("docs/cli.md").includes(command), `docs/cli.md lacks ${command}`);
    if (/addr2line|symbolizer/.test(command)) continue; // Their flags are those of the tools that they stand in for.
    const flags = shell(`symdrop ${command} --help`).stdout.matchAll(/^ +(?:-\w, )?(--[\w-]+)/gm);
    for (const [, flag] of flags) {
      assert.ok(new RegExp(`${flag}(?![\\w-])`).test(manual), `no page has ${flag} of symdrop ${command}`);
    }
  }
});

test("every call of the npm API is in the manual", () => {
  for (const [, call] of textOf("web/api/symdrop.d.ts").matchAll(/^(?:export function | {2})(\w+)\(/gm)) {
    assert.ok(textOf("docs/npm.md").includes(`${call}(`), `docs/npm.md lacks ${call}`);
  }
});
