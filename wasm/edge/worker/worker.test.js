import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { buildPage } from "../../../scripts/build.js";
import { buildEdge } from "../../../scripts/build-edge.js";
import { corpusBytes } from "../../../scripts/lib/corpus.js";
import { root } from "../../../scripts/lib/paths.js";
import { costOf, ownConnection, startWorker } from "../../../scripts/lib/workerd.js";

const folder = await buildEdge(await buildPage());
const token = "write-secret";
const v5Request = corpusBytes("symbolicate-v5/request.json").toString();

/** @type {Awaited<ReturnType<typeof startWorker>>} */
let worker;

before(async () => {
  worker = await startWorker(folder, { vars: { WRITE_TOKEN: token }, quiet: true });
});
after(() => worker?.stop());

/** @param {string} path @param {string | Uint8Array | FormData} body */
const post = (path, body) => fetch(worker.url + path, { method: "POST", body, headers: ownConnection });

/** @param {string | Uint8Array} body */
const put = (body, bearer = token) =>
  fetch(`${worker.url}/symbols`, {
    method: "PUT",
    body,
    headers: { ...ownConnection, Authorization: `Bearer ${bearer}` },
  });

/** @param {Response} response @param {number} status @returns {Promise<any>} */
async function json(response, status = 200) {
  const text = await response.text();
  assert.equal(response.status, status, text);
  return JSON.parse(text);
}

/** @param {string} id @param {number[]} offsets */
const lookUp = (id, offsets) =>
  post("/symbolicate/v5", JSON.stringify({ memoryMap: [["m", id]], stacks: [offsets.map((offset) => [0, offset])] }));

/** @param {string} id @param {number[]} offsets @returns {Promise<Array<string | undefined>>} */
async function functionsAt(id, offsets) {
  const { results } = await json(await lookUp(id, offsets));
  return results[0].stacks[0].map((/** @type {{function?: string}} */ frame) => frame.function);
}

const nameOf = (/** @type {number} */ n) => `f${n}_${(BigInt(n) ** 2n * 0x9e3779b97f4a7c15n).toString(36)}`;

/**
 * Uploads a synthetic module whose function n lies at 16n, and returns its id.
 * @param {string} digit @param {number} functions
 */
async function uploadSynthetic(digit, functions) {
  const id = digit.repeat(33);
  const lines = Array.from({ length: functions }, (_, n) => `FUNC ${(16 * n).toString(16)} 10 0 ${nameOf(n)}\n`);
  const { stored } = await json(await put(`MODULE Linux x86_64 ${id} m\n${lines.join("")}`));
  assert.deepEqual(stored, [`${id}.symidx`]);
  return id;
}

test("the worker is within Cloudflare's limit on a script's size", () => {
  const bytes = Buffer.concat(["worker.js", "worker.wasm"].map((name) => readFileSync(join(folder, name))));
  assert.ok(bytes.length < 63.9 * 2 ** 20, `${bytes.length} bytes`);
});

test("GET / is the page, with a policy that allows its own origin", async () => {
  const response = await fetch(worker.url);
  assert.match(response.headers.get("Content-Type") ?? "", /^text\/html/);
  const offline = readFileSync(join(root, "dist", "symdrop.html"), "utf8");
  assert.ok((await response.text()) === offline.replace("connect-src 'none'", "connect-src 'self'"));
});

test("a local worker answers only to a loopback Host", async () => {
  for (const [Host, status] of [
    ["localhost:1", 200],
    ["[::1]", 200],
    ["localhost.example", 403],
    ["127.0.0.1.example:80", 403],
  ]) {
    for (const [method, path, body] of [
      ["GET", "/"],
      ["POST", "/symbolicate/v5", v5Request],
    ]) {
      const [response] = await once(
        request(worker.url + path, { method, headers: { ...ownConnection, Host } }).end(body),
        "response",
      );
      assert.equal(response.statusCode, status, `${Host}${path}: ${(await text(response)).slice(0, 200)}`);
    }
  }
});

test("after uploads, the v5 corpus gets samply's answers", async () => {
  const before = await json(await post("/symbolicate/v5", v5Request));
  assert.deepEqual(Object.values(before.results[1].found_modules), [false, false]);
  const dsym = "macho/fat/orbit.dSYM/Contents/Resources/DWARF/orbit";
  for (const name of ["program/debug/lld/demo.debug", "program/debug/lld/libgeom.so.debug", dsym, "pe/orbit.pdb"]) {
    await json(await put(corpusBytes(name)));
  }
  // samply prints no return types, keeps "./" in paths, has its own words for errors, and leaves out unused modules.
  const comparable = (/** @type {string} */ text) =>
    JSON.parse(text, (key, value) => {
      if (key === "module_errors") return Object.keys(value);
      if (key === "file") return value.replace(/^\.\//, "");
      return key === "function" ? value.replace(/^unsigned int /, "") : (value ?? undefined);
    });
  assert.deepEqual(
    comparable(await (await post("/symbolicate/v5", v5Request)).text()),
    comparable(corpusBytes("symbolicate-v5/truth-response.json").toString()),
  );
});

test("other origins may call", async () => {
  const headers = { Origin: "https://profiler.firefox.com", "Access-Control-Request-Method": "POST" };
  const preflight = await fetch(`${worker.url}/symbolicate/v5`, { method: "OPTIONS", headers });
  assert.equal(preflight.status, 204);
  assert.equal(preflight.headers.get("Access-Control-Allow-Origin"), "*");
});

test("a profile comes back as a report with the viewer in it", async () => {
  const form = new FormData();
  for (const name of ["samply-import/samply-gcc.json.gz", "program/debug/gcc/libgeom.so.debug"]) {
    form.append("file", new Blob([new Uint8Array(corpusBytes(name))]), name);
  }
  const response = await post("/symbolicate?format=html", form);
  assert.match(response.headers.get("Symdrop-Modules") ?? "", /^matched=1, guessed=0/);
  const template = readFileSync(join(root, "web", "embedded", "report.html"), "utf8");
  const report = await response.text();
  const viewer = template.split("\n").reduce((a, b) => (a.length > b.length ? a : b));
  assert.ok(report.length > template.length && report.includes(viewer));
});

test("a wrong token stores nothing", async () => {
  const id = "A".repeat(33);
  const { error } = await json(await put(`MODULE Linux x86_64 ${id} m\nFUNC 0 10 0 f\n`, "guess"), 401);
  assert.match(error, /token/);
  assert.deepEqual(await functionsAt(id, [0]), [undefined]);
});

test("an oversize body is refused, whether or not it states its length", async () => {
  const body = new Uint8Array((16 << 20) + 1).fill(32);
  // The refusal comes before the body, and a client that is still sending may see only a closed connection.
  const announced = request(`${worker.url}/symbolicate/v5`, {
    method: "POST",
    headers: { "Content-Length": body.length },
  });
  announced.flushHeaders();
  const [refusal] = await once(announced, "response");
  assert.equal(refusal.statusCode, 413);
  assert.match(await text(refusal), /limit of 16777216 bytes/);
  announced.destroy();
  const streamed = { method: "POST", body: new Blob([body]).stream(), duplex: "half" };
  assert.match((await json(await fetch(`${worker.url}/symbolicate`, streamed), 413)).error, /limit/);
});

test("a damaged index is a server error until it is uploaded again", async () => {
  const id = "62B4250982925BC72C4073E69C35DD680";
  const index = readFileSync(join(root, "testdata", "frozen", "v1.symidx"));
  const damaged = index.map((byte, at) => (at === 300 ? byte ^ 1 : byte));
  assert.match((await json(await put(damaged), 400)).error, /checksum/);
  await worker.putObject(`${id}.symidx`, damaged);
  assert.match((await json(await lookUp(id, [0x1000]), 500)).error, /is damaged.*checksum/);
  await json(await put(index));
  assert.deepEqual(await functionsAt(id, [0x1000]), ["demo::fill()"]);
});

test("200 concurrent requests are all correct, and the worker is well afterwards", async () => {
  const functions = 30_000;
  const id = await uploadSynthetic("B", functions);
  const check = async (/** @type {number[]} */ numbers) => {
    const offsets = numbers.map((n) => 16 * n + 3);
    assert.deepEqual(await functionsAt(id, offsets), numbers.map(nameOf));
  };
  const requests = Array.from({ length: 200 }, (_, i) => [1, 2, 3].map((k) => (i * k * 7919) % functions));
  await Promise.all(requests.map(check));
  // This answer is long enough to be streamed.
  await check(Array.from({ length: 5000 }, (_, n) => 6 * n));
  const warm = await lookUp(id, [16 * 7919]);
  await json(warm);
  assert.equal(costOf(warm).reads, 0);
  assert.ok(costOf(warm).memoryBytes < 64e6);
});
