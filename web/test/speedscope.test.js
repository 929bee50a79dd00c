// The speedscope npm package is the judge of our speedscope export.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launchChromium } from "../../scripts/lib/chromium.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { scratch } from "./helpers.js";
import { symdrop } from "./viewer-helpers.js";

const speedscope = new URL("../../node_modules/speedscope/dist/release/index.html", import.meta.url);

test("speedscope opens the export, and shows the weights that pprof gives", async (t) => {
  const exported = join(scratch(t), "cpu.speedscope.json");
  symdrop("-o", exported, corpus("gperftools/cpu-lld.prof"), corpus("program/debug/lld"));

  // speedscope draws with WebGL, which a machine without a GPU has only in software.
  const browser = await launchChromium(["--enable-unsafe-swiftshader"]);
  t.after(() => browser.close());
  const viewer = await browser.newPage();
  await viewer.goto(speedscope.href);
  await viewer.setInputFiles("input[type=file]", exported);
  await viewer.getByText("Sandwich").click();
  const hottest = viewer.locator("tr", { hasText: "geom::potential" }).first();
  assert.match(await hottest.innerText(), /360\.00ms \(43%\)\s+316\.00ms \(37%\)/);
  assert.match(await viewer.locator("tr", { hasText: "crunch" }).first().innerText(), /200\.00ms \(24%\)/);
});
