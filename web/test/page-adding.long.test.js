// Adding and removing files: nothing is lost, mixed up or passed over in silence.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { dropFiles } from "../../scripts/lib/chromium.js";
import { corpus, corpusBytes } from "../../scripts/lib/corpus.js";
import { drop, messages, openPage, paste, scratch, settled, showTab, written } from "./helpers.js";
import { copy, demoSymbols, press, samply, selfCount, total, verdictOf, verdicts } from "./page-helpers.js";
import { symdrop } from "./viewer-helpers.js";

const hotLine = corpusBytes("program/src/geom.cpp").toString().split("\n")[18].trim();
const said = async (page) => (await messages(page)).join("\n");

test("the example's files go when the user's first one comes", async (t) => {
  const page = await openPage(t);
  await press(page, "Try an example");
  await showTab(page, "Flame graph");
  await drop(page, "program/debug/gcc/demo.debug", written(t, "addresses.txt", "0x1d5d\n"));
  assert.match(await page.locator("pre.crash").innerText(), /main\.cpp:63/);
  assert.deepEqual(await verdicts(page), { "addresses.txt": "open", "demo.debug": "guessed" });
  assert.deepEqual(await messages(page), []);
});

test("an archive's profile opens over another, and its source files are shown", async (t) => {
  const dir = scratch(t);
  copy("perf-lld/perf.data", dir, "run/perf.data");
  copy("program/debug/lld/libgeom.so.debug", dir, "run/libgeom.so.debug");
  copy("program/src/geom.cpp", dir, "run/sources/src/geom.cpp");
  copy("glibc-backtrace/gcc.txt", dir, "run/sources/quotes_a_backtrace.py");
  execFileSync("tar", ["czf", "run.tar.gz", "run"], { cwd: dir });
  const page = await openPage(t);
  await drop(page, samply);
  await drop(page, join(dir, "run.tar.gz"));
  assert.equal(await total(page), "549 samples");
  assert.equal(await said(page), "perf.data is open now. samply-gcc.json.gz is still in the list above.");

  await showTab(page, "Source");
  await page.getByRole("grid", { name: "Source" }).getByText(hotLine).waitFor();
  await drop(page, samply);
  await drop(page, join(dir, "run.tar.gz"));
  assert.equal(await total(page), "549 samples", "it opens when it is dropped again, too");
});

test("a pack opens over another profile, with its source files", async (t) => {
  const pack = join(scratch(t), "slow.zip");
  symdrop(
    "pack",
    "-o",
    pack,
    "--sources",
    ...["program/src", "perf-lld/perf.data", "program/debug/lld"].map((name) => corpus(name)),
  );
  const page = await openPage(t);
  await drop(page, "perf-gcc/perf.data");
  await drop(page, pack);
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 194);
  assert.match(await said(page), /^\S*perf\.data is open now[^\n]*$/);
  await showTab(page, "Source");
  await page.getByRole("grid", { name: "Source" }).getByText(hotLine).waitFor();
});

test("a profile in a folder is offered, and does not displace the open one", async (t) => {
  const dir = scratch(t);
  copy("perf-lld/perf.data", dir, "run/perf.data");
  const page = await openPage(t);
  await drop(page, samply);
  await drop(page, join(dir, "run"));
  assert.equal(await total(page), "574 samples");
  await press(page, "Open it");
  assert.equal(await total(page), "549 samples");
});

test("files that differ only in their bytes are both kept, and each opens when it is dropped again", async (t) => {
  const twins = [7, 9].map((weight) => written(t, "a.folded", `main;work ${weight}\n`));
  for (const path of twins) utimesSync(path, 1, 1);
  const page = await openPage(t);
  for (const [twin, weight] of [0, 1, 0, 1].map((twin) => [twins[twin], [7, 9][twin]])) {
    await drop(page, twin);
    assert.equal(await total(page), `${weight} samples`);
  }
  assert.deepEqual(await verdicts(page), { "a.folded": "profile", "#2/a.folded": "open" });
  assert.deepEqual(await page.getByLabel("Profile", { exact: true }).locator("option").allInnerTexts(), [
    "a.folded (#1)",
    "a.folded (#2)",
  ]);

  // The browser cannot tell this overwritten file from the one that it has.
  writeFileSync(twins[1], "main;work 5\n");
  utimesSync(twins[1], 1, 1);
  await drop(page, twins[1]);
  assert.equal(await total(page), "5 samples");
});

test("a recording that the next run overwrote is kept with its names, and can be the baseline", async (t) => {
  const dir = scratch(t);
  const symbols = copy("program/debug/gcc/libgeom.so.debug", dir, "libgeom.so.debug");
  const recording = copy("perf-gcc/perf.data", dir, "perf.data");
  for (const path of [symbols, recording]) utimesSync(path, 1, 1);
  const page = await openPage(t);
  await drop(page, recording, symbols);
  copy("program/debug/lld/libgeom.so.debug", dir, "libgeom.so.debug");
  copy("perf-lld/perf.data", dir, "perf.data");
  await drop(page, recording, symbols);
  assert.match(
    await said(page),
    /^perf\.data has changed on disk.*\nReplaced by a new version.*: libgeom\.so\.debug\.$/,
  );
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 194);
  await press(page, "Make it the baseline");
  await showTab(page, "Compare");
  await press(page, "Swap");
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 195);
});

test("symbol files that no module uses are named, whenever they come", async (t) => {
  const page = await openPage(t);
  await drop(page, copy("program/debug/gcc/demo.nm", scratch(t), "first.txt"));
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  assert.match(await said(page), /^No module uses first\.txt\. /);
  await drop(page, "macho/fat");
  assert.match(await said(page), /^No module uses fat\//);
  await drop(page, "node-jit/perf.data", "node-jit/perf-13308.map");
  assert.doesNotMatch(await said(page), /No module uses/);
});

test("removing one file or all can be undone", async (t) => {
  const page = await openPage(t);
  await drop(page, "perf-lld/perf.data");
  await drop(page, samply, ...demoSymbols("gcc", ".debug"));
  const before = await verdicts(page);
  for (const button of ["Remove perf.data", "Remove samply-gcc.json.gz", "Remove all"]) {
    await press(page, button);
    await press(page, "Undo");
    assert.deepEqual(await verdicts(page), before, button);
  }
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 195);
});

test("a typo in a setting is blamed on the setting, and is not kept", async (t) => {
  const page = await openPage(t);
  await drop(page, "program/debug/gcc/demo.debug", written(t, "addresses.txt", "0x7f0000001d5d\n"));
  await showTab(page, "Files");
  const set = async (value) => {
    await page.getByLabel("load-address").fill(value);
    await settled(page, () => page.keyboard.press("Enter"));
  };
  await set("0x7f0000000000");
  await set("0x7g");
  assert.match(await said(page), /^addresses\.txt: the file is sound, but a setting .*load-address is "0x7g"/);
  assert.equal((await verdicts(page))["addresses.txt"], "open");

  await drop(page, samply);
  await drop(page, "program/debug/gcc/demo.nm");
  await settled(page, () => page.getByLabel("Profile", { exact: true }).selectOption("addresses.txt"));
  await showTab(page, "Crash");
  assert.match(await page.locator("pre.crash").innerText(), /main\.cpp:63/);
});

test("verdicts tell of an assignment, and of every module that uses a file", async (t) => {
  const page = await openPage(t);
  const assign = async (module, file) => {
    await showTab(page, "Modules");
    await settled(page, () => page.getByLabel(`Symbol file for ${module}`).selectOption(file));
    return page.getByRole("article", { name: module, exact: true }).innerText();
  };
  await drop(page, "sourcemap/esbuild.min.cpuprofile", copy("sourcemap/esbuild.min.js.map", scratch(t), "other.map"));
  assert.match(await assign("esbuild.min.js", "other.map"), /other\.map was chosen by your assignment/);

  await drop(page, samply, copy("program/debug/gcc/libgeom.so.nm", scratch(t), "listing.txt"));
  await assign("libgeom.so", "listing.txt");
  await assign("demo", "listing.txt");
  assert.match(await verdictOf(page, "listing.txt"), /used for (demo, libgeom\.so|libgeom\.so, demo)\b/);
});

test("the Symbols tab takes a place as the page prints it", async (t) => {
  const page = await openPage(t);
  // lld puts code a page above its file offset, which is what perf records.
  await drop(page, "perf-lld/perf.data");
  const [printed] = /libgeom\.so\+0x[\da-f]+/.exec(await page.getByRole("grid", { name: "Hot functions" }).innerText());
  await drop(page, ...demoSymbols("lld", ".debug"));
  await settled(page, () => showTab(page, "Symbols"));
  const place = page.getByRole("region", { name: "What is at this address" });
  const type = (text) => settled(page, () => page.getByLabel("Address", { exact: true }).fill(text));
  await type(printed);
  await place.getByText(/^geom::potential/).waitFor();
  await type("geom::potential+0x10");
  await place.getByText("+ 0x10 in libgeom.so").waitFor();
  await type("nosuch(+0x10)");
  await place.getByText('no module or function is called "nosuch"').waitFor();
});

/** Holds the engine's resolving back until `release` is called in the page, as a slow symbol file would. */
function holdNames(page) {
  return page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    const released = new Promise((resolve) => Object.assign(globalThis, { release: resolve }));
    Worker.prototype.postMessage = function (message, ...rest) {
      if (message.request?.includes('"op":"view"')) released.then(() => post.call(this, message, ...rest));
      else post.call(this, message, ...rest);
    };
  });
}

/** Drops the demo with a symbol file that is padded to a size worth a preview, and waits for that. */
async function openPreview(t) {
  const large = copy("program/debug/gcc/libgeom.so.debug", scratch(t), "libgeom.so.debug");
  truncateSync(large, 40e6);
  const page = await openPage(t);
  await holdNames(page);
  await dropFiles(page, [corpus(samply), large]);
  await page.getByText("Names are on their way").waitFor();
  return page;
}

test("while large symbol files are read the profile shows its addresses, and the names keep the view", async (t) => {
  const page = await openPreview(t);
  assert.equal(await total(page), "574 samples");
  assert.ok(await selfCount(page, "Hot functions", "libgeom.so+0x"));
  assert.equal(await page.getByRole("region", { name: "Findings" }).count(), 0);
  await showTab(page, "Call tree");
  await page.keyboard.press("b");
  await settled(page, () => page.evaluate("release()"));
  assert.match(await page.getByRole("tab", { selected: true }).innerText(), /Call tree/);
  assert.match(
    await page.getByRole("grid").or(page.getByRole("treegrid")).first().innerText(),
    /195.*geom::potential/s,
  );
  assert.equal(await page.getByText("Names are on their way").count(), 0);
});

test("cancelling the wait for names keeps the profile", async (t) => {
  const page = await openPreview(t);
  await page.getByRole("button", { name: "Cancel" }).click();
  await settled(page, () => page.evaluate("release()"));
  assert.deepEqual(await verdicts(page), { "libgeom.so.debug": "left out", "samply-gcc.json.gz": "open" });
});

test("cancelling keeps the files of a drop that was waiting its turn", async (t) => {
  const page = await openPreview(t);
  await dropFiles(page, [corpus("program/debug/gcc/demo.debug")]);
  await page.locator('.page[data-pending="2"]').waitFor();
  await page.getByRole("button", { name: "Cancel" }).click();
  await settled(page, () => page.evaluate("release()"));
  assert.deepEqual(await messages(page), ["Cancelled, with 2 files left out. See the file list."]);
  assert.deepEqual(await verdicts(page), {
    "demo.debug": "left out",
    "libgeom.so.debug": "left out",
    "samply-gcc.json.gz": "open",
  });
});

test("pasting the same text again adds nothing", async (t) => {
  const page = await openPage(t);
  for (let time = 0; time < 2; time++) await paste(page, corpusBytes("glibc-backtrace/gcc.txt").toString());
  assert.deepEqual(await verdicts(page), { "pasted.txt": "open" });
});
