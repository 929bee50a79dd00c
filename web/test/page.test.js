// From files to a profile: every way in, and the choices that the page asks for.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { corpus, corpusBytes } from "../../scripts/lib/corpus.js";
import { download, drop, messages, openPage, scratch, settled, showTab, written } from "./helpers.js";
import { copy, demoSymbols, moduleStatus, press, samply, selfCount, total, verdicts } from "./page-helpers.js";

async function assertHotFunctions(page) {
  assert.equal(await total(page), "574 samples");
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 195);
  assert.equal(await selfCount(page, "Hot functions", "crunch"), 126);
}

test("a profile and two debug files show the hot functions and the hot line", async (t) => {
  const page = await openPage(t);
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  await assertHotFunctions(page);
  assert.equal(await selfCount(page, "Hot lines", ""), 146);
  assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 146);
  assert.equal(await moduleStatus(page, "libgeom.so"), "matched");
  assert.deepEqual(await messages(page), []);
});

test("nm listings, dropped first, give the same functions as a guess", async (t) => {
  const page = await openPage(t);
  await drop(page, ...demoSymbols("gcc", ".nm"));
  await drop(page, samply);
  await assertHotFunctions(page);
  assert.equal(await moduleStatus(page, "libgeom.so"), "guessed");
});

test("another build's files name nothing, and the right ones then improve the open profile", async (t) => {
  const page = await openPage(t);
  await drop(page, samply, ...demoSymbols("lld", ".debug"));
  assert.equal(await total(page), "574 samples");
  assert.equal(await selfCount(page, "Hot functions", "::"), undefined);
  assert.equal(await moduleStatus(page, "libgeom.so"), "mismatch");
  assert.equal(await moduleStatus(page, "demo"), "mismatch");

  await drop(page, ...demoSymbols("gcc", ".debug"), samply);
  await assertHotFunctions(page);
  assert.deepEqual(await verdicts(page), {
    "samply-gcc.json.gz": "open",
    "demo.debug": "not used",
    "libgeom.so.debug": "not used",
    "#2/demo.debug": "matched",
    "#2/libgeom.so.debug": "matched",
  });
});

test("the example opens with its source, and the page's policy forbids connections", async (t) => {
  const page = await openPage(t);
  const policy = await page.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content");
  assert.match(policy, /^default-src 'none'; connect-src 'none';/);
  await press(page, "Try an example");
  await assertHotFunctions(page);
  assert.equal((await verdicts(page))["geom.cpp"], "source");
  await press(page, "Remove all");
  await page.getByRole("button", { name: "Try an example" }).waitFor();
});

test("files come from the file input, and folders from a drop or a picker", async (t) => {
  const page = await openPage(t);
  await settled(page, () => page.setInputFiles("input[type=file][multiple]", corpus(samply)));
  await drop(page, "program");
  await assertHotFunctions(page);
  const files = await verdicts(page);
  assert.deepEqual(
    ["debug/gcc/demo.debug", "src/main.cpp", "build.sh"].map((name) => files[`program/${name}`]),
    ["matched", "source", "skipped"],
  );

  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByText("Add a folder").click()]);
  await settled(page, () => chooser.setFiles(corpus("glibc-backtrace")));
  assert.equal((await verdicts(page))["glibc-backtrace/gcc.txt"], "profile");
  assert.equal(await total(page), "574 samples", "a profile in a folder does not displace the open one");
  assert.match((await messages(page)).join("\n"), /^\d profiles came in\. Choose one in the top bar\.$/);
});

test("bad files are explained, as text, and the others load", async (t) => {
  const page = await openPage(t);
  const [cut, junk, cutProfile] = ["cut.debug", "<b>junk", "cut.json"].map((name) => join(scratch(t), name));
  writeFileSync(cut, corpusBytes("program/debug/lld/demo.debug").subarray(0, 40));
  writeFileSync(junk, "<img src=x>");
  await drop(page, cut, junk, samply, ...demoSymbols("gcc", ".debug"));
  const [first, second] = await messages(page);
  assert.match(first, /^cut\.debug: it looks like an ELF file, but cannot be read/);
  assert.match(second, /^<b>junk: it is a web page/);

  writeFileSync(cutProfile, readFileSync(corpus("perf-gcc/perf.data")).subarray(0, 60));
  await drop(page, cutProfile);
  assert.match((await messages(page)).join("\n"), /^cut\.json: it looks like a perf[^\n]*$/);
  await assertHotFunctions(page);
});

test("several profiles are chosen from, switched between and compared", async (t) => {
  const page = await openPage(t);
  await drop(page, "perf-gcc/perf.data", copy("perf-lld/perf.data", scratch(t), "before.data"), "program/debug");
  await page.getByText("Which profile do you want to open?").waitFor();
  await press(page, /^perf\.data\s/);
  await assertHotFunctions(page);

  await showTab(page, "Compare");
  await settled(page, () => page.getByLabel("Baseline").selectOption("before.data"));
  assert.match(await page.locator(".compared").innerText(), /Before: .*549 samples.*After: .*574 samples/);

  await settled(page, () => page.getByLabel("Profile", { exact: true }).selectOption("before.data"));
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 194);
  assert.equal((await verdicts(page))["perf.data"], "baseline");

  await drop(page, "perf-gcc/perf.data");
  assert.equal(await total(page), "574 samples");
});

test("a file whose name tells nothing is assigned to a module, and taken back", async (t) => {
  const page = await openPage(t);
  await drop(page, samply, copy("program/debug/gcc/libgeom.so.nm", scratch(t), "listing.txt"));
  assert.equal(await moduleStatus(page, "libgeom.so"), "missing");
  const assign = (name) => settled(page, () => page.getByLabel("Symbol file for libgeom.so").selectOption(name));
  await assign("listing.txt");
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 195);
  assert.equal(await moduleStatus(page, "libgeom.so"), "guessed");
  await assign("");
  assert.equal(await moduleStatus(page, "libgeom.so"), "missing");
});

test("a list of addresses takes its load address from the settings", async (t) => {
  const page = await openPage(t);
  await drop(page, "program/debug/gcc/demo.debug");
  await page.getByRole("button", { name: "Paste text" }).click();
  await page.getByLabel("Text to symbolicate").fill("0x7f0000001d5d\n");
  await press(page, "Symbolicate");
  assert.doesNotMatch(await page.locator("pre.crash").innerText(), /main\.cpp/);

  await showTab(page, "Files");
  await page.getByLabel("load-address").fill("0x7f0000000000");
  await settled(page, () => page.keyboard.press("Enter"));
  await page.getByRole("tab").first().click();
  assert.match(await page.locator("pre.crash").innerText(), /check\(int\).*main\.cpp:63/);
});

test("every download opens again with the same figures", async (t) => {
  const page = await openPage(t);
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  const saved = [];
  for (const label of [/^Firefox Profiler/, /^pprof/, /^speedscope/, /^Folded/]) {
    const { name, bytes } = await download(page, label);
    assert.equal(bytes[0] === 0x1f, name.endsWith(".gz"), `${name} is gzipped just if its name says so`);
    saved.push(written(t, name, bytes));
  }
  for (const path of saved) {
    await showTab(page, "Files");
    await press(page, "Remove all");
    await drop(page, path);
    assert.match(await total(page), /^574 /, path);
    assert.ok(await selfCount(page, "Hot functions", "geom::"), path);
  }
});
