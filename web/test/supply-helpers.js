// What the tests of stores and of remembered symbols share: servers on loopback, and tabs that may talk to one.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { launchChromium } from "../../scripts/lib/chromium.js";
import { nativeCommand } from "../../scripts/lib/native.js";
import { pageURL, showTab } from "./helpers.js";
import { selfCount, total } from "./page-helpers.js";

let shared;
after(async () => (await shared)?.close());

/** A browser context with empty storage, which is closed after the test. */
export async function newContext(t) {
  shared ??= launchChromium();
  const context = await (await shared).newContext();
  t.after(() => context.close());
  return context;
}

/** Opens the page, and gives it with the list of every request that it and its workers go on to make. */
export async function visit(t, context, url) {
  const [requests, faults] = [[], []];
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.stack));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(url);
  context.on("request", (request) => /^(blob|data):/.test(request.url()) || requests.push(request));
  await page.locator(".page[data-ready=true]").waitFor();
  return { page, requests };
}

/** Runs `symdrop serve` until the test ends, and gives its URL. */
export async function serve(t, args, env = {}) {
  await pageURL(); // The command embeds the page.
  const options = { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "inherit"] };
  const server = spawn(nativeCommand(), ["serve", "--addr", "127.0.0.1:0", ...args], options);
  t.after(() => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  return /http:\S+/.exec(line)[0];
}

/** Each request is a GET of an index by its id from this server, with no body and no query. */
export function assertOnlyIndexesWereAskedFor(requests, url) {
  assert.ok(requests.length > 0);
  for (const request of requests) {
    assert.deepEqual([request.method(), request.postDataBuffer()], ["GET", null]);
    assert.match(request.url().replace(new URL("symbols/", url).href, ""), /^[\dA-F]{33}\.symidx$/);
  }
}

/** The figures are those of perf report: see testdata/README.md. */
export async function assertDemoIsNamed(page) {
  assert.equal(await total(page), "574 samples");
  assert.equal(await selfCount(page, "Hot functions", "geom::potential"), 195);
  assert.equal(await selfCount(page, "Hot functions", "crunch"), 126);
  assert.equal(await selfCount(page, "Hot lines", "geom.cpp:19"), 146);
}

export async function assertDemoIsUnnamed(page) {
  assert.equal(await total(page), "574 samples");
  assert.equal(await selfCount(page, "Hot functions", "::"), undefined);
}

/** The badges in a module's card: its status, and who served it. */
export async function badges(page, name) {
  await showTab(page, "Modules");
  const card = page.getByRole("article", { name, exact: true });
  await card.waitFor();
  return card.locator(".badge").allInnerTexts();
}

/** The sorted modules in the list of remembered builds, once it has this many rows, each with a size. */
export async function remembered(page, count) {
  const rows = page.getByRole("table", { name: "Remembered builds" }).locator("tbody tr");
  await rows.nth(count).waitFor({ state: "detached" });
  await rows.nth(count - 1).waitFor();
  const cells = await rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
  for (const [, size] of cells) assert.match(size, /^[\d.]+ k?B$/);
  return cells.map(([module]) => module).sort();
}
