// A pack must give, alone, what the machine that made it gives with all its files.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { buildAPI, buildCommand } from "../../scripts/build.js";
import { makeCore, needsCores } from "../../scripts/lib/cores.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { nativeCommand } from "../../scripts/lib/native.js";
import { download, drop, openPage, scratch, showTab } from "./helpers.js";
import { shows } from "./viewer-helpers.js";

const SORTER = `#include <stdlib.h>
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
int main(void) {
  static int numbers[500000];
  for (int i = 0; i < 500000; i++) numbers[i] = rand();
  qsort(numbers, 500000, sizeof *numbers, compare);
}
`;

const symdrop = (...args) => execFileSync(nativeCommand(), args, { encoding: "utf8", stdio: "pipe" });

function packOf(dir, ...args) {
  const zip = join(dir, "pack.zip");
  const { files, differences } = JSON.parse(symdrop("pack", "--json", "-o", zip, ...args));
  assert.deepEqual(differences, []);
  assert.ok(files.some(({ kind, from }) => kind === "excerpt" && from.endsWith("libc.so.6")));
  return zip;
}

test("a pack of a DWARF-mode recording unwinds through libc", needsCores, async (t) => {
  const cwd = scratch(t);
  writeFileSync(join(cwd, "sorter.c"), SORTER);
  execFileSync("gcc", ["-g", "-O2", "-o", "sorter", "sorter.c"], { cwd });
  const record = "record --no-buildid-cache -e cpu-clock:u -F 999 --call-graph dwarf ./sorter".split(" ");
  if (spawnSync("perf", record, { cwd }).status !== 0) return t.skip("perf is not installed, or may not record here");
  const recording = join(cwd, "perf.data");
  const zip = packOf(cwd, recording);
  const want = symdrop("--format", "folded", recording);
  assert.match(want, /_start;.*;main;.*qsort.*;compare \d+/);
  assert.equal(symdrop("--format", "folded", "--no-system", zip), want);

  const page = await openPage(t);
  await drop(page, zip);
  assert.equal(String((await download(page, /^Folded/)).bytes), want);
});

test("a pack of a core shows its stack, variables and source", needsCores, async (t) => {
  const dir = scratch(t);
  const [core] = makeCore(dir, "symtab/internal/variables/testdata/kinds.c.txt");
  const zip = packOf(dir, "--sources", dir, core);
  assert.equal(symdrop("--locals", "--no-system", zip), symdrop("--locals", core));

  const page = await openPage(t);
  await drop(page, zip);
  await page.locator(".variables").getByText("{x = 3, y = 7}").waitFor();
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.getByRole("button", { name: "Copy as text" }).click();
  await shows(() => page.evaluate(() => navigator.clipboard.readText()), symdrop(core));
  await showTab(page, "Source");
  await page.locator('table[aria-label="Source"]').getByText("KEEP(innermost(total, seed))").waitFor();
});

test("the npm API writes the pack that the native command does, and reads it", async (t) => {
  await Promise.all([buildAPI(), buildCommand()]);
  const { pack, symbolicate } = await import("symdrop");
  const dir = scratch(t);
  const [core, program] = [corpus("cores/arm64.core.zst"), corpus("cores/tiny-arm64")];
  await assert.rejects(pack([program], join(dir, "none.zip")), /^Error: none of the files is a profile/);
  await assert.rejects(pack([core], join(dir, "none.zip"), { signal: AbortSignal.timeout(1) }), {
    name: "TimeoutError",
  });
  assert.deepEqual(readdirSync(dir), []);

  const report = await pack([core], join(dir, "api.zip"), { assign: { "tiny-arm64": program } });
  assert.ok(report.holdsMemory && report.warnings.some((warning) => warning.includes("holds memory")));
  symdrop("pack", "--no-system", "-o", join(dir, "native.zip"), core, "--symbols", `tiny-arm64=${program}`);
  assert.deepEqual(readFileSync(join(dir, "api.zip")), readFileSync(join(dir, "native.zip")));
  const result = await symbolicate([join(dir, "api.zip")]);
  t.after(() => result.close());
  assert.match(
    new TextDecoder().decode(await result.export("text", { locals: true })),
    /store at tiny.c:5.*\n +value = 7/,
  );
});
