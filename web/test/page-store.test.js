// The page as `symdrop serve` gives it, with symbols behind it.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { corpus } from "../../scripts/lib/corpus.js";
import { assertAccessible } from "./accessibility.js";
import { download, drop, messages, pageURL } from "./helpers.js";
import { demoSymbols, press, samply } from "./page-helpers.js";
import {
  assertDemoIsNamed,
  assertDemoIsUnnamed,
  assertOnlyIndexesWereAskedFor,
  badges,
  newContext,
  serve,
  visit,
} from "./supply-helpers.js";

const connections = (html) => /connect-src ([^;]*)/.exec(html)[1];

test("a recording dropped alone is named by the server's files, once the page has the read token", async (t) => {
  const token = "read-secret";
  const url = await serve(t, demoSymbols("gcc", ".debug").map(corpus), { SYMDROP_READ_TOKEN: token });
  assert.equal(connections(await (await fetch(url)).text()), "'self'");
  assert.equal(connections(readFileSync(new URL(await pageURL()), "utf8")), "'none'");
  const { page, requests } = await visit(t, await newContext(t), url);
  await drop(page, samply);
  await assertDemoIsUnnamed(page);
  const form = page.getByRole("form", { name: "The store's token" });
  assert.match(await form.innerText(), /needs its read token/);
  await assertAccessible(page);

  await page.getByLabel("Read token").fill("a guess");
  await press(page, "Ask the store");
  assert.match(await form.innerText(), /refused that token/);
  await page.getByLabel("Read token").fill(token);
  await press(page, "Ask the store");
  await assertDemoIsNamed(page);
  assert.equal(await form.count(), 0);
  assert.match(
    (await messages(page)).join(),
    /^The store at 127\.0\.0\.1:\d+ was asked for \d modules by id, and served 2\./,
  );
  assert.deepEqual(await badges(page, "libgeom.so"), ["matched", "served by the store"]);
  assert.deepEqual(await badges(page, "libc.so.6"), ["missing"]);
  assert.ok(!page.url().includes(token));
  const report = (await download(page, /^HTML report/)).bytes.toString();
  const blocks = [...report.matchAll(/id="symdrop-\w+">([^<]*)</g)].map(([, text]) => {
    const bytes = Buffer.from(text, "base64");
    return bytes[0] === 0x1f ? gunzipSync(bytes) : bytes;
  });
  assert.ok(blocks.join().includes("geom::potential"));
  assert.ok(![report, ...blocks].join().includes(token));
  assert.doesNotMatch(/content="(default-src[^"]*)"/.exec(report)[1], /'self'/);

  await drop(page, "program/debug/gcc/libgeom.so.debug");
  assert.deepEqual(await badges(page, "libgeom.so"), ["matched"]);
  assert.deepEqual(await badges(page, "demo"), ["matched", "served by the store"]);
  assertOnlyIndexesWereAskedFor(requests, url);
});
