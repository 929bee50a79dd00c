// The page over a store: on workerd, and on a mock server that fails in each way that a real one can.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { buildPage } from "../../scripts/build.js";
import { buildEdge } from "../../scripts/build-edge.js";
import { makeCore, needsCores } from "../../scripts/lib/cores.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { startWorker } from "../../scripts/lib/workerd.js";
import { download, drop, messages, scratch, settled, showTab, written } from "./helpers.js";
import { demoSymbols, press, samply } from "./page-helpers.js";
import {
  assertDemoIsNamed,
  assertOnlyIndexesWereAskedFor,
  badges,
  newContext,
  serve,
  visit,
} from "./supply-helpers.js";
import { symdrop } from "./viewer-helpers.js";

const workerFolder = await buildEdge(await buildPage());
const crashText = async (page) => (await download(page, /^Symbolicated text(?! with)/)).bytes.toString();

/** Indexes files into a new folder. */
function storeOf(t, files) {
  const folder = scratch(t);
  symdrop("index", "-o", folder, ...files);
  return folder;
}

async function workerOver(t, folder, vars) {
  const worker = await startWorker(workerFolder, { vars, quiet: true });
  t.after(worker.stop);
  for (const name of readdirSync(folder)) await worker.putObject(name, readFileSync(join(folder, name)));
  return `${worker.url}/`;
}

/** A synthetic module whose index has some megabytes, a log with frames all over it, and the frames' names. */
function synthetic(prefix, functions) {
  const nameOf = (n) => `${prefix}${n}_${createHash("sha512").update(`${prefix}${n}`).digest("hex")}`;
  const lines = Array.from({ length: functions }, (_, n) => `FUNC ${(16 * n).toString(16)} 10 0 ${nameOf(n)}\n`);
  const hit = [0, 24_000, 24_001, 30_000, 39_000];
  const frame = (n, depth) =>
    `    #${depth} 0x${(0x7f0000000000 + 16 * n + 8).toString(16)}  (/lib/big.so+0x${(16 * n + 8).toString(16)}) (BuildId: ${"1".repeat(32)})\n`;
  return {
    symbols: `MODULE Linux x86_64 ${"1".repeat(32)}0 big.so\n${lines.join("")}`,
    log: `==1==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000\n${hit.map(frame).join("")}`,
    names: hit.map(nameOf),
  };
}

const [older, newer] = [synthetic("older", 40_000), synthetic("newer", 41_000)];
const namesIn = (text) => text.match(/(older|newer)\w+/g) ?? [];

test("on workerd, a recording dropped alone is named from the bucket, by ranges and with the token", async (t) => {
  const files = [...demoSymbols("gcc", ".debug").map(corpus), written(t, "big.sym", older.symbols)];
  const url = await workerOver(t, storeOf(t, files), { READ_TOKEN: "read-secret", ALLOWED_ORIGINS: "" });
  const index = `${url}symbols/${"1".repeat(32)}0.symidx`;
  const authorised = { Authorization: "Bearer read-secret" };
  assert.equal((await fetch(index)).status, 401);
  assert.equal((await fetch(index, { headers: { ...authorised, Origin: "https://stranger.example" } })).status, 403);

  const { page, requests } = await visit(t, await newContext(t), url);
  await drop(page, samply);
  await page.getByLabel("Read token").fill("read-secret");
  await press(page, "Ask the store");
  await assertDemoIsNamed(page);
  assert.deepEqual(await badges(page, "demo"), ["matched", "served by the store"]);
  await drop(page, written(t, "crash.txt", older.log));
  assert.deepEqual(namesIn(await crashText(page)), older.names);
  assertOnlyIndexesWereAskedFor(requests, url);
  const whole = await (await fetch(index, { headers: authorised })).arrayBuffer();
  assert.ok(Buffer.from(whole).equals(readFileSync(join(storeOf(t, files.slice(2)), `${"1".repeat(32)}0.symidx`))));
});

test(
  "a core and a minidump resolve from a store as from their files, in the page and by POST",
  needsCores,
  async (t) => {
    const [core, program] = makeCore(scratch(t), "symtab/internal/variables/testdata/kinds.c.txt");
    const dumps = [[core, program], ["cores/synthetic.dmp", "cores/synthetic.sym"].map(corpus)];
    const store = storeOf(t, [dumps[0][1], dumps[1][1]]);
    for (const url of [await workerOver(t, store), await serve(t, ["--store", store])]) {
      const { page, requests } = await visit(t, await newContext(t), url);
      for (const [dump, symbols] of dumps) {
        const expected = symdrop(dump, symbols);
        assert.match(expected, /#2 +\w/);
        await drop(page, dump);
        assert.equal(await crashText(page), expected);
        const posted = await fetch(`${url}symbolicate`, { method: "POST", body: readFileSync(dump) });
        assert.equal(await posted.text(), expected);
      }
      for (const request of requests) assert.equal(request.method(), "GET");
    }
  },
);

test("a store that fails gives a message or right names, and the profile stays", async (t) => {
  const folder = scratch(t);
  const [first, second] = [older, newer].map(({ symbols }) => {
    writeFileSync(join(folder, "big.sym"), symbols);
    return readFileSync(symdrop("index", "-o", scratch(t), join(folder, "big.sym")).trim());
  });
  const other = readFileSync(symdrop("index", "-o", folder, corpus("cores/synthetic.sym")).trim());
  const flipped = (at) => first.map((byte, i) => (at(i) ? byte ^ 1 : byte));
  const log = written(t, "crash.txt", older.log);

  /** Each of these answers the nth request for an index. */
  const ranges = (bytes) => (request, response) => {
    const [from, last] = request.headers.range.match(/\d+/g).map(Number);
    const body = bytes.subarray(from, last + 1);
    response.writeHead(206, { "Content-Range": `bytes ${from}-${from + body.length - 1}/${bytes.length}` }).end(body);
  };
  const reply = (status, body) => (_, response) => response.writeHead(status).end(body);
  const hangUp = (request) => request.socket.destroy();
  const firstThen = (start, rest) => (request, response, n) => (n === 0 ? start : rest)(request, response);
  const startOnly = (rest) => (request, response) =>
    (request.headers.range.startsWith("bytes=0-") ? ranges(first) : rest)(request, response);

  let [answer, asked] = [undefined, 0];
  const server = createServer((request, response) => {
    if (request.url.startsWith("/team/symbols/")) return answer(request, response, asked++);
    response.writeHead(200, { "Content-Type": "text/html" }).end(readFileSync(join(workerFolder, "assets/index.html")));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const { page } = await visit(t, await newContext(t), `http://127.0.0.1:${server.address().port}/team/`);

  /** Empties the page, and changes how the store behaves. */
  async function start(behaviour) {
    if (answer) {
      await showTab(page, "Files");
      await press(page, "Remove all");
    }
    [answer, asked] = [behaviour, 0];
  }

  for (const [name, behaviour, names, message, mostRequests] of [
    ["sound", ranges(first), older.names, /served 1\./, 4],
    ["ignores Range", reply(200, first), older.names, /served 1\./, 1],
    ["ignores Range later", firstThen(ranges(first), reply(200, first)), older.names, /served 1\./, 2],
    ["still indexing", firstThen(reply(202), ranges(first)), older.names, /served 1\./, 5],
    ["replaces the index", firstThen(ranges(first), ranges(second)), newer.names, /served 1\./, 6],
    ["lacks it", reply(404), [], /served 0\./, 1],
    ["has another build under the name", ranges(other), [], /is of another build/, 1],
    ["forbids", reply(403, '{"error":"not you"}'), [], /status 403 \(not you\)/, 1],
    ["breaks", reply(502, "<html>Bad gateway"), [], /status 502\./, 1],
    ["sends a sign-in page", reply(200, "<html>Sign in"), [], /no symbol index/, 1],
    ["is dead", hangUp, [], /cannot be reached/, 3],
    ["dies after the start", startOnly(hangUp), [], /cannot be reached/, 8],
    ["loses the index after the start", startOnly(reply(404)), [], /status 404/, 4],
    ["has a damaged header", ranges(flipped((i) => i === 21)), [], /big\.so is damaged .*checksum/, 1],
    ["has damaged blocks", ranges(flipped((i) => i > 2 << 20)), [], /big\.so is damaged .*checksum/, 4],
  ]) {
    await t.test(name, async () => {
      await start(behaviour);
      await drop(page, log);
      assert.match((await messages(page)).join(" "), message);
      const text = await crashText(page);
      assert.deepEqual(namesIn(text), names);
      assert.equal(text.match(/#\d/g).length, 5);
      assert.ok(asked <= mostRequests, `${asked} requests`);
    });
  }

  const asking = page.getByRole("status").filter({ hasText: /Asking the store at 127\.0\.0\.1:\d+ for the symbols/ });
  await t.test("is silent, and is cancelled", async () => {
    await start(() => {});
    await Promise.all([drop(page, log), asking.getByRole("button", { name: "Cancel" }).click()]);
    assert.equal((await crashText(page)).match(/#\d/g).length, 5);
  });
  await t.test("is silent for too long, and then recovers", async () => {
    await page.clock.install();
    await showTab(page, "Modules");
    await settled(page, async () => {
      await page.getByRole("button", { name: "Ask the store again" }).click();
      await asking.waitFor();
      await page.clock.fastForward(21_000);
    });
    assert.match((await messages(page)).join(), /sent nothing for 20 seconds/);
    answer = ranges(first);
    await press(page, "Ask the store again");
    assert.deepEqual(namesIn(await crashText(page)), older.names);
  });
});
