// Inputs that invite a wrong answer. Each case's figures are those of its case.json.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { corpus } from "../../scripts/lib/corpus.js";
import { download, showTab } from "./helpers.js";
import { moduleStatus, samply, total, verdicts } from "./page-helpers.js";
import { openViewer, savedRows, shows, symdrop, tooltipAt } from "./viewer-helpers.js";

const findings = (page) => page.getByRole("region", { name: "Findings" }).innerText();
const hotRow = (page, name) => page.getByRole("grid", { name: "Hot functions" }).getByRole("row", { name });
const svg = async (page) => (await download(page, /SVG/)).bytes.toString();

const selfOf = (row) => Number(Object.values(row)[0]);

async function showsGuess(page, name) {
  assert.match(await hotRow(page, name).innerText(), /guessed/);
  assert.match(await findings(page), /guessed/);
  assert.match(await svg(page), new RegExp(`${name}, guessed.*>\\? ${name}<`));
  await showTab(page, "Source");
  await page.getByText("It is a guess that these are the lines").waitFor();
}

const namesItsEvent = async (page) => assert.match(await total(page), /cpu-clock/);

/** What each case must show beside its figures. */
const marks = {
  events: namesItsEvent,
  "events-text": namesItsEvent,
  "empty-stack": async (page) => assert.match(await hotRow(page, "(no stack)").innerText(), /^37\b/),
  guessed: (page) => showsGuess(page, "relax_grid"),
  hugepage: (page) => showsGuess(page, "match_orders"),
  async icf(page) {
    const both = /checksum_(header|payload)\s+\[?or checksum_(?!\1)/;
    assert.match(await hotRow(page, "checksum_").innerText(), both);
    assert.match(await page.getByRole("complementary", { name: "Details" }).innerText(), /linker gave one address/);
    assert.match(await svg(page), both);
    await showTab(page, "Flame graph");
    await page.keyboard.press("b");
    assert.match(await tooltipAt(page, 1, 0.1), both);
    for (const name of ["checksum_header", "checksum_payload"]) {
      await page.getByRole("searchbox").fill("none");
      await shows(() => page.getByLabel("Matched").innerText(), "0 (0.0%)");
      await page.getByRole("searchbox").fill(name);
      await shows(() => page.getByLabel("Matched").innerText(), "343 (73.4%)");
    }
  },
  async statics(page) {
    assert.match(await hotRow(page, "lexer.c").innerText(), /^341\b.*step/s);
    assert.match(await hotRow(page, "render.c").innerText(), /^103\b.*step/s);
    assert.match(await svg(page), /step \[in render\.c\]: 103/);
  },
  async "wrong-guess"(page) {
    assert.equal((await verdicts(page))["ledger.debug"], "not used");
    assert.match(await page.getByRole("row", { name: /ledger\.debug/ }).innerText(), /another build: .*\d+/);
  },
};

for (const entry of readdirSync(corpus("traps"), { withFileTypes: true }).filter((one) => one.isDirectory())) {
  const inCase = (name) => join(corpus("traps"), entry.name, name);
  const wanted = JSON.parse(readFileSync(inCase("case.json"), "utf8"));
  test(`the page is not caught by the trap "${entry.name}"`, async (t) => {
    const page = await openViewer(t, wanted.args.map(inCase));
    const rows = await savedRows(page, "Hot functions");
    const sum = (some) => some.reduce((weight, row) => weight + selfOf(row), 0);
    if (wanted.total) assert.equal(sum(rows), wanted.total);
    for (const { function: name, also = [], self, guessed } of wanted.rows ?? []) {
      const names = String([name, ...also].sort());
      const row = rows.find(
        (one) => selfOf(one) === self && String([one.Function, one.Also || []].flat().sort()) === names,
      );
      assert.ok(row, `no row of ${self} for ${names}`);
      if (guessed) assert.equal(row.Guessed, "yes");
    }
    for (const [name, most] of Object.entries(wanted.at_most ?? {})) {
      assert.ok(sum(rows.filter((row) => row.Function === name)) <= most, name);
    }
    if (wanted.stderr) assert.match(await findings(page), new RegExp(wanted.stderr, "i"));
    if (wanted.same_stacks_as) {
      const lines = (text) => text.trim().split("\n").sort();
      const folded = (await download(page, /^Folded/)).bytes.toString();
      assert.deepEqual(
        lines(folded),
        lines(symdrop("--format", "folded", "-o", "-", ...wanted.same_stacks_as.map(inCase))),
      );
    }
    await marks[entry.name]?.(page);
  });
}

test("a module with only its stripped binary asks for its debug file, and shows a wrong one", async (t) => {
  const page = await openViewer(t, [samply, "program/bin/gcc/demo", "program/debug/lld/demo.debug"]);
  assert.match(await findings(page), /needs its debug file.*demo\..*demo\.debug is of another build/);
  assert.equal(await moduleStatus(page, "demo"), "needs its debug file");
  assert.match(await page.getByRole("article", { name: "demo", exact: true }).innerText(), /demo\.debug has id/);
  await page.getByLabel("Symbol file for demo").waitFor();
  const { demo, "demo.debug": debug } = await verdicts(page);
  assert.deepEqual([demo, debug], ["stripped", "not used"]);
});

test("every hot line has the function and the figures that the command line gives it", async (t) => {
  const inputs = [
    [samply, "program/debug/gcc"],
    ["perf-lld/perf.data", "program/debug/lld"],
    ["traps/statics/perf.data", "traps/statics/typeset.debug"],
  ];
  for (const files of inputs) {
    const page = await openViewer(t, files);
    const { rows } = JSON.parse(
      symdrop("top", "--by", "line", "--json", "-n", "0", ...files.map((name) => corpus(name))),
    );
    const expected = rows.map((row) =>
      [row.self, row.total, row.file, row.line || "", row.function, row.module].join(" "),
    );
    const shown = (await savedRows(page, "Hot lines")).map((row) =>
      [...Object.values(row).slice(0, 2), row.File, row.Line, row.Function, row.Module].join(" "),
    );
    assert.deepEqual(shown.sort(), expected.sort());
  }
});
