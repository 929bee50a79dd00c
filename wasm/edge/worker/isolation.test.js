// What one request does to the worker must cost no other its answer.
import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { buildPage } from "../../../scripts/build.js";
import { buildEdge } from "../../../scripts/build-edge.js";
import { root } from "../../../scripts/lib/paths.js";
import { ownConnection, startWorker } from "../../../scripts/lib/workerd.js";

const authorized = { Authorization: "Bearer secret" };
const trapID = "D".repeat(33);
let worker;

before(async () => {
  const wrapper = join(root, "testdata", "edge", "mocked-worker.js");
  worker = await startWorker(await buildEdge(await buildPage()), {
    vars: { WRITE_TOKEN: "secret" },
    quiet: true,
    wrapper,
  });
});
after(() => worker?.stop());

const send = (method, path, body, Mock = "") =>
  fetch(worker.url + path, { method, body, headers: { ...ownConnection, ...authorized, Mock } });
const untilHeld = (count) => send("GET", `/held?count=${count}`);
const release = () => send("GET", "/release");

async function json(pending, status = 200) {
  const response = await pending;
  const body = await response.text();
  assert.equal(response.status, status, body.slice(0, 500));
  return JSON.parse(body);
}

/** A synthetic module whose function n lies at 16n. */
function symbols(id, functions, prefix = "f") {
  const lines = Array.from({ length: functions }, (_, n) => `FUNC ${(16 * n).toString(16)} 10 0 ${prefix}${n}\n`);
  return `MODULE Linux x86_64 ${id} m\n${lines.join("")}`;
}

let modules = 0;
const newID = () => `${++modules}`.padStart(33, "A");
const put = (body, mock) => json(send("PUT", "/symbols", body, mock));

async function newModule(functions = 10) {
  const id = newID();
  await put(symbols(id, functions));
  return id;
}

const lookUp = (id, numbers, mock) =>
  send(
    "POST",
    "/symbolicate/v5",
    JSON.stringify({ memoryMap: [["m", id]], stacks: [numbers.map((n) => [0, 16 * n])] }),
    mock,
  );

async function assertNames(id, numbers, mock) {
  const { results } = await json(lookUp(id, numbers, mock));
  assert.deepEqual(
    results[0].stacks[0].map((frame) => frame.function),
    numbers.map((n) => `f${n}`),
  );
}

async function trap() {
  const { error } = await json(lookUp(trapID, [0]), 500);
  assert.match(error, /fault in symdrop/);
  assert.doesNotMatch(error, /memory/);
}

test("a trap fails its own request, and those that were waiting for the store are answered", async () => {
  const [id, uploaded] = [await newModule(), newID()];
  const lookups = [1, 2, 3, 4].map((n) => assertNames(id, [n], "hold-get"));
  const upload = put(symbols(uploaded, 3), "hold-put");
  await untilHeld(5);
  await trap();
  await release();
  await Promise.all(lookups);
  assert.deepEqual((await upload).stored, [`${uploaded}.symidx`]);
  await assertNames(uploaded, [2]);
});

test("among 200 concurrent requests, only those that trap fail", async () => {
  const id = await newModule(200);
  await Promise.all(Array.from({ length: 200 }, (_, n) => (n % 20 === 7 ? trap() : assertNames(id, [n]))));
});

const manyFrames = Array.from({ length: 10_000 }, (_, n) => n % 10);

test("a response that is partly sent goes on after a trap", async () => {
  const streamed = assertNames(await newModule(), manyFrames, "hold-response");
  await untilHeld(1);
  await trap();
  await trap();
  await release();
  await streamed;
});

test("it is broken off if its beginning would now be different", async () => {
  const id = await newModule();
  const streamed = lookUp(id, manyFrames, "hold-response").then((response) => response.json());
  await untilHeld(1);
  await put(symbols(id, 10, "g"), "second");
  await trap();
  await release();
  await assert.rejects(streamed);
});

test("a request that runs Go out of memory fails alone", async () => {
  const id = await newModule();
  const lookup = assertNames(id, [3], "hold-get");
  await untilHeld(1);
  const distinctStacks = Array.from({ length: 1_500_000 }, (_, n) => `main;f${n} 1\n`).join("");
  const greedy = json(send("POST", "/symbolicate", gzipSync(distinctStacks, { level: 1 })), 503);
  await untilHeld(2); // The lookup has started again.
  await release();
  await lookup;
  assert.match((await greedy).error, /out of memory.*restarted/);
  await assertNames(id, [4]);
});

/** Sends a request's head and the start of its body, and leaves it open. */
async function begin(method, path, headers, start) {
  const open = request(worker.url + path, { method, headers: { ...authorized, ...headers } });
  open.on("error", () => {});
  await new Promise((resolve) => open.write(start, resolve));
  return open;
}

test("slow uploads stall neither lookups nor other uploads, and are stored once they end", async () => {
  const [id, slowID] = [await newModule(), newID()];
  const slowBody = symbols(slowID, 10_000);
  const slow = await begin("PUT", "/symbols", { "Content-Length": slowBody.length }, slowBody.slice(0, 100_000));
  const stalled = [await begin("PUT", "/symbols", { "Content-Length": 16 << 20 }, "x".repeat(1 << 20))];
  for (let n = 0; n < 10; n++) {
    stalled.push(await begin("PUT", "/symbols", {}, "MODULE"));
    stalled.push(await begin("POST", "/symbolicate/v5", { "Content-Length": 100 }, "{"));
  }
  await assertNames(id, [1]);
  await assertNames(id, manyFrames);
  await assertNames(await newModule(10_000), [9999]);
  slow.end(slowBody.slice(100_000));
  assert.match(await text((await once(slow, "response"))[0]), /"stored":\["/);
  await assertNames(slowID, [9999]);
  for (const open of stalled) open.destroy();
});

test("an upload whose connection breaks stores nothing", async () => {
  const id = newID();
  for (const headers of [{ "Content-Length": 1000 }, {}]) {
    const open = await begin("PUT", "/symbols", headers, symbols(id, 3));
    await json(lookUp(id, [0]));
    open.destroy();
  }
  await newModule(); // Uploads take turns, so the broken ones have had theirs.
  assert.deepEqual((await json(lookUp(id, [0]))).results[0].found_modules, { [`m/${id}`]: false });
});

for (const [earlier, title] of [
  [0, "no index"],
  [1, "a poorer one"],
]) {
  test(`an upload that saw ${title} keeps the richer index that another copy has stored since`, async () => {
    const id = newID();
    if (earlier) await put(symbols(id, earlier));
    const overtaken = put(symbols(id, 2), "hold-put");
    await untilHeld(1);
    await put(symbols(id, 3), "second");
    await release();
    assert.deepEqual((await overtaken).kept, [`${id}.symidx`]);
    await assertNames(id, [2]);
  });
}

test("an upload that meets R2's limit on writes to one key is tried again", async () => {
  const id = newID();
  await put(symbols(id, 2), "busy");
  await assertNames(id, [1]);
});
