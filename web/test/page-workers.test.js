// The pool of helper workers. The expected count is that of testdata/corpus/README.md.
import assert from "node:assert/strict";
import { test } from "node:test";
import { corpusBytes } from "../../scripts/lib/corpus.js";
import { download, drop, messages, openPage, written } from "./helpers.js";
import { samply, selfCount } from "./page-helpers.js";

/** Zeros make each of the demo's debug files large enough to be worth a worker. */
const largeSymbols = (t) =>
  ["demo.debug", "libgeom.so.debug"].map((name, order) =>
    written(t, name, Buffer.concat([corpusBytes(`program/debug/gcc/${name}`), Buffer.alloc((4 - order) << 20)])),
  );

/** Opens the page on a machine with so many cores, and counts in `window.jobs` what its workers are given. */
async function openWith(t, cores, { fatal = false } = {}) {
  const page = await openPage(t, { deviceScaleFactor: 1 });
  await page.addInitScript(
    ([cores, fatal]) => {
      Object.defineProperty(navigator, "hardwareConcurrency", { value: cores });
      window.jobs = { given: 0, answered: 0 };
      const post = Worker.prototype.postMessage;
      Worker.prototype.postMessage = function (message) {
        if (message.collected instanceof Uint8Array) window.jobs.answered++;
        const isJob = message.request?.startsWith('{"op":"job"');
        if (isJob) window.jobs.given++;
        if (isJob && fatal) setTimeout(() => this.onerror({ message: "killed" }));
        else post.call(this, message);
      };
    },
    [cores, fatal],
  );
  await page.reload();
  await page.locator(".page[data-ready=true]").waitFor();
  return page;
}

test("one worker, two, and a helper that dies give one result", async (t) => {
  const results = new Set();
  for (const [cores, fatal, jobs] of [
    [1, false, { given: 0, answered: 0 }],
    [2, false, { given: 1, answered: 1 }],
    [2, true, { given: 1, answered: 0 }],
  ]) {
    const page = await openWith(t, cores, { fatal });
    await drop(page, samply, ...largeSymbols(t));
    assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 146);
    assert.deepEqual(await page.evaluate(() => window.jobs), jobs);
    assert.deepEqual(await messages(page), []);
    results.add((await download(page, /folded/i)).bytes.toString());
  }
  assert.equal(results.size, 1);
});
