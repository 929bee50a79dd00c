// Races a stripped binary's index against its debug file's, in each of the ways that a store is written.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { buildCommand, buildPage } from "../build.js";
import { buildEdge } from "../build-edge.js";
import { corpusBytes } from "./corpus.js";
import { nativeCommand } from "./native.js";
import { root } from "./paths.js";
import { ownConnection, startWorker } from "./workerd.js";

const token = "secret";
/** The address of geom::potential, from libgeom.so.nm. */
const potential = 0x1150;
const [stripped, debug] = ["program/bin/gcc/libgeom.so", "program/debug/gcc/libgeom.so.debug"].map(corpusBytes);

/**
 * libgeom's two files under a build ID of their own, so that each race begins with no index.
 * @param {number} race
 * @returns {{id: string, files: Buffer[]}} the debug id, and the files in an order that alternates
 */
function build(race) {
  const files = (race % 2 ? [stripped, debug] : [debug, stripped]).map((bytes) => {
    const copy = Buffer.from(bytes);
    // The type of a build ID's note and its owner's name come just before the ID.
    const at = copy.indexOf("\x03\0\0\0GNU\0") + 8;
    copy.fill(0xaa, at, at + 16).writeUInt32LE(race, at);
    return copy;
  });
  return { id: `${race.toString(16).padStart(8, "0")}${"A".repeat(24)}0`.toUpperCase(), files };
}

/**
 * Runs the races, and then asks a server for an address of each build.
 * @param {number} races
 * @param {(files: Buffer[], race: number) => Promise<unknown>} race
 * @param {string} url
 * @returns {Promise<number>} how many of the builds have no lines
 */
async function countLosses(races, race, url) {
  let losses = 0;
  for (let n = 0; n < races; n++) await race(build(n).files, n);
  for (let n = 0; n < races; n += 100) {
    const memoryMap = Array.from({ length: Math.min(100, races - n) }, (_, i) => ["libgeom.so", build(n + i).id]);
    const body = JSON.stringify({ memoryMap, stacks: [memoryMap.map((_, i) => [i, potential])] });
    const response = await fetch(`${url}/symbolicate/v5`, { method: "POST", body, headers: ownConnection });
    /** @type {{line?: number}[]} */
    const frames = (await response.json()).results[0].stacks[0];
    losses += frames.filter((frame) => !frame.line).length;
  }
  return losses;
}

/**
 * @param {string} url
 * @param {Buffer} file
 * @param {Record<string, string>} [more] headers
 */
async function upload(url, file, more) {
  const headers = { ...ownConnection, Authorization: `Bearer ${token}`, ...more };
  const response = await fetch(`${url}/symbols`, { method: "PUT", body: new Uint8Array(file), headers });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
}

/**
 * Runs races with two `symdrop serve` processes over one new store, and checks that it is left with only its indexes.
 * @param {number} races
 * @param {(place: {urls: string[], folder: string, store: string}) => Parameters<typeof countLosses>[1]} makeRace
 */
async function onDisk(races, makeRace) {
  const folder = mkdtempSync(join(tmpdir(), "symdrop-"));
  const store = join(folder, "store");
  mkdirSync(store);
  const env = { ...process.env, SYMDROP_WRITE_TOKEN: token };
  const servers = [0, 1].map(() =>
    spawn(nativeCommand(), ["serve", "--addr", "127.0.0.1:0", "--store", store], { env }),
  );
  try {
    const printed = await Promise.all(servers.map((server) => once(server.stdout, "data")));
    const urls = printed.map((line) => `${line}`.match(/http:\/\/[^/]+/)?.[0] ?? "");
    const losses = await countLosses(races, makeRace({ urls, folder, store }), urls[0]);
    const left = readdirSync(store).filter((name) => !name.endsWith(".symidx"));
    if (left.length > 0) throw new Error(`The store also holds ${left.join(", ")}.`);
    return losses;
  } finally {
    for (const server of servers) server.kill();
    rmSync(folder, { recursive: true });
  }
}

/** @type {(races: number, commands: string[][]) => Promise<number>} */
const raceIndexRuns = (races, commands) =>
  onDisk(races, ({ folder, store }) => (files) => {
    const paths = files.map((_, i) => join(folder, `file-${i}`));
    for (const [i, path] of paths.entries()) writeFileSync(path, files[i]);
    const run = (/** @type {string[]} */ [program, ...first], /** @type {number} */ i) =>
      promisify(execFile)(program, [...first, "index", "--no-system", "-o", store, paths[i]]);
    return Promise.all(commands.map(run));
  });

/** Each runs a number of races, and gives how many were lost. @type {Record<string, (races: number) => Promise<number>>} */
export const storeRaces = {
  "uploads to one or two serve processes": (races) =>
    onDisk(
      races,
      ({ urls }) =>
        (files, n) =>
          Promise.all(files.map((file, i) => upload(urls[n % 4 < 2 ? i : 0], file))),
    ),
  "native index runs": (races) => raceIndexRuns(races, [[nativeCommand()], [nativeCommand()]]),
  async "WebAssembly index runs"(races) {
    const command = [process.execPath, await buildCommand()];
    return raceIndexRuns(races, [command, command]);
  },
  async "uploads to two copies of the worker"(races) {
    const wrapper = join(root, "testdata", "edge", "mocked-worker.js");
    const worker = await startWorker(await buildEdge(await buildPage()), { vars: { WRITE_TOKEN: token }, wrapper });
    const race = (/** @type {Buffer[]} */ [one, other]) =>
      Promise.all([upload(worker.url, one), upload(worker.url, other, { Mock: "second" })]);
    return countLosses(races, race, worker.url).finally(worker.stop);
  },
};
