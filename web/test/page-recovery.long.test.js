// Huge, fatal, slow and changing files. Each must leave the open profile where it was.
import assert from "node:assert/strict";
import { appendFileSync, closeSync, openSync, rmSync, truncateSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { dropFiles, launchChromium } from "../../scripts/lib/chromium.js";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { download, drop, messages, openPage, scratch, settled, showTab, written } from "./helpers.js";
import { copy, press, samply, selfCount, total, verdicts } from "./page-helpers.js";

const libgeom = "program/debug/gcc/libgeom.so.debug";
const fiveGB = 5e9;

/** Writes a gzip file of `head` and then `megabytes` of `filler`, in members too short to pass for a bomb. */
function writeInflating(path, head, filler, megabytes) {
  const megabyte = Buffer.concat(Array(512).fill(gzipSync(Buffer.alloc(2048, filler))));
  writeFileSync(path, Buffer.concat([gzipSync(head), ...Array(megabytes).fill(megabyte)]));
  return path;
}

test("files of 5 GB give a result or a refusal", async (t) => {
  const page = await openPage(t);
  await drop(page, samply);
  const dir = scratch(t);

  // A sparse ELF file whose section headers lie past 4 GiB.
  const elf = corpusBytes(libgeom);
  const headersAt = Number(elf.readBigUInt64LE(0x28));
  elf.writeBigUInt64LE(BigInt(fiveGB), 0x28);
  const symbols = join(dir, "libgeom.so.debug");
  const descriptor = openSync(symbols, "w");
  writeSync(descriptor, elf, 0, headersAt, 0);
  writeSync(descriptor, elf, headersAt, elf.length - headersAt, fiveGB);
  closeSync(descriptor);
  const [recording, zeros] = [copy("perf-gcc/perf.data", dir, "perf.data"), join(dir, "zeros")];
  writeFileSync(zeros, "");
  for (const path of [recording, zeros]) truncateSync(path, fiveGB);

  await drop(page, symbols, recording, zeros);
  const [tooLarge, unknown] = await messages(page);
  assert.match(tooLarge, /^perf\.data: .*over the limit of 4 GiB/);
  assert.match(unknown, /^zeros: it is binary data/);
  assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 146);
});

test("an engine that runs out of memory starts again with the other files", async (t) => {
  const browser = await launchChromium([`--js-flags=--wasm-max-mem-pages=${(256 << 20) >> 16}`]);
  const page = await openPage(t, { browser });
  t.after(() => browser.close());
  await drop(page, samply);

  const fatal = writeInflating(join(scratch(t), "demo.debug.gz"), corpusBytes("program/debug/gcc/demo.debug"), 1, 400);
  await drop(page, fatal, libgeom);
  assert.match((await messages(page)).join(), /^demo\.debug\.gz was left out: the engine ran out of memory/);
  assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 146);
  assert.deepEqual(await verdicts(page), {
    "demo.debug.gz": "left out",
    "samply-gcc.json.gz": "open",
    "libgeom.so.debug": "matched",
  });
});

async function cancelLongRead(page, dir) {
  await dropFiles(page, [writeInflating(join(dir, "long.folded.gz"), "", "main;a;b;c;de 1\n", 700)]);
  await page.getByText("Reading long.folded.gz").waitFor();
  await press(page, "Cancel");
}

test("cancelling stops the reading, and keeps the files", async (t) => {
  const page = await openPage(t);
  await drop(page, samply, libgeom);
  await cancelLongRead(page, scratch(t));
  assert.match((await messages(page)).join(), /^Cancelled/);
  assert.equal(await total(page), "574 samples");
  assert.equal((await verdicts(page))["long.folded.gz"], "left out");
  assert.match((await download(page, /^Folded/)).bytes.toString(), /geom::potential/);
});

test("a file that changes after the drop is named, and its new version takes its place", async (t) => {
  const page = await openPage(t);
  const profile = copy(samply, scratch(t), "profile.json.gz");
  await drop(page, profile, libgeom, "program/debug/gcc/demo.nm");
  appendFileSync(profile, gzipSync(" "));

  // Removing a file makes the engine read the others again.
  await showTab(page, "Files");
  await press(page, "Remove demo.nm");
  const [removal, message, ...others] = await messages(page);
  assert.equal(removal, "Removed demo.nm.");
  assert.match(message, /^profile\.json\.gz: .*has changed.*add it again/);
  assert.deepEqual(others, []);
  assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 146);

  await drop(page, profile);
  assert.match((await messages(page)).join("\n"), /^profile\.json\.gz has changed on disk[^\n]*$/);
  assert.deepEqual(await verdicts(page), {
    "profile.json.gz": "open",
    "#2/profile.json.gz": "profile",
    "libgeom.so.debug": "matched",
  });
});

test("a download never lacks names that the page shows", async (t) => {
  const page = await openPage(t);
  const dir = scratch(t);
  const symbols = copy(libgeom, dir, "libgeom.so.debug");
  await drop(page, samply, symbols);
  await cancelLongRead(page, dir);
  rmSync(symbols);

  await page.getByRole("button", { name: "Download" }).click();
  await settled(page, () => page.getByRole("menuitem", { name: /^Folded/ }).click());
  const [file, step] = (await messages(page)).slice(-2);
  assert.match(file, /^libgeom\.so\.debug: .*add it again/);
  assert.match(step, /left undone/);
  await showTab(page, "Hot spots");
  assert.doesNotMatch(await page.locator(".workspace").innerText(), /geom::potential/);
});

test("damage that shows only when a symbol file is used is announced", async (t) => {
  const page = await openPage(t);
  const elf = Buffer.from(corpusBytes(libgeom));
  // The first unit of .debug_info has this header after its length: DWARF 5, a compile unit, 8-byte addresses.
  elf[elf.indexOf(Buffer.from([5, 0, 1, 8, 0, 0, 0, 0]))] = 9;
  await drop(page, samply, written(t, "libgeom.so.debug", elf));
  assert.match((await messages(page)).join(), /^libgeom\.so\.debug: not all of it can be read.*DWARF version 9/);
  assert.equal((await verdicts(page))["libgeom.so.debug"], "damaged");
});
