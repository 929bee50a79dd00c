// The edge worker on workerd, asked for 50 random addresses at a time in ceph's index.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { buildPage } from "../build.js";
import { buildEdge } from "../build-edge.js";
import { measureCommand, median, printTable } from "../lib/measure.js";
import { cacheDir, root } from "../lib/paths.js";
import { costOf, ownConnection, startWorker } from "../lib/workerd.js";
import { workload } from "./workloads.js";

const [frames, coldRounds, requests, clients] = [50, 5, 100, 16];

/** @typedef {{function?: string, line?: number}} Frame */

const megabytes = (/** @type {number} */ bytes) => `${(bytes / 1e6).toFixed(2)} MB`;

/** @param {Frame[]} chain */
const spell = (chain) => chain.map((frame) => `${frame.function ?? ""}:${frame.line ?? 0}`).join("\n") || ":0";

/**
 * Indexes the workload, and returns what `symdrop lookup` says of its addresses from the debug file.
 * @param {import("./workloads.js").Workload} work
 */
function prepare(work) {
  const folder = cacheDir("bench");
  const [symdrop, printed] = [join(folder, "symdrop"), join(folder, "printed.txt")];
  execFileSync("go", ["build", "-o", symdrop, "./cmd/symdrop"], { cwd: root, stdio: "inherit" });
  const indexing = measureCommand([symdrop, "index", "--no-system", "-o", folder, work.path], { stdout: printed });
  const index = readFileSync(printed, "utf8").trim();
  measureCommand([symdrop, "lookup", "--json", "--no-system", "-e", work.path], {
    stdin: work.addressFile,
    stdout: printed,
  });
  const lines = readFileSync(printed, "utf8").trimEnd().split("\n");
  return { index, indexing, expected: lines.map((line) => spell(JSON.parse(line).frames)) };
}

export default async function () {
  const work = workload("ceph");
  const { index, indexing, expected } = prepare(work);
  const built = await buildEdge(await buildPage());

  /**
   * Sends the nth batch of addresses, and checks the answer.
   * @param {string} url
   * @param {number} n
   */
  async function ask(url, n) {
    const stack = work.addresses.slice(n * frames, (n + 1) * frames).map((address) => [0, address]);
    const body = JSON.stringify({ memoryMap: [["ceph", basename(index, ".symidx")]], stacks: [stack] });
    const start = performance.now();
    const response = await fetch(`${url}/symbolicate/v5`, { method: "POST", body, headers: ownConnection });
    const text = await response.text();
    const milliseconds = performance.now() - start;
    if (!response.ok) throw new Error(text);
    /** @type {Array<Frame & {inlines?: Frame[]}>} */
    const answers = JSON.parse(text).results[0].stacks[0];
    for (const [i, frame] of answers.entries()) {
      if (spell([...(frame.inlines ?? []), frame]) !== expected[n * frames + i])
        throw new Error(`A wrong answer: ${JSON.stringify(frame)}`);
    }
    return { milliseconds, ...costOf(response) };
  }

  const store = cacheDir("bench", "r2");
  rmSync(store, { recursive: true });
  /** @type {<T>(use: (worker: Awaited<ReturnType<typeof startWorker>>) => Promise<T>) => Promise<T>} */
  const withNewWorker = async (use) => {
    const worker = await startWorker(built, { store });
    return use(worker).finally(worker.stop);
  };
  await withNewWorker(({ putObject }) => putObject(basename(index), readFileSync(index)));

  /** @typedef {Awaited<ReturnType<typeof ask>>[]} Costs */
  /** @type {{cold: Costs, warm: Costs, repeated: Costs, loaded: Costs}} */
  const costs = { cold: [], warm: [], repeated: [], loaded: [] };
  for (let n = 0; n < coldRounds; n++) costs.cold.push(await withNewWorker(({ url }) => ask(url, n)));
  const seconds = await withNewWorker(async ({ url }) => {
    for (let n = 0; n < requests; n++) costs.warm.push(await ask(url, n));
    for (let n = 0; n < requests; n++) costs.repeated.push(await ask(url, 0));
    const start = performance.now();
    let next = requests;
    const client = async () => {
      while (next < 2 * requests) costs.loaded.push(await ask(url, next++));
    };
    await Promise.all(Array.from({ length: clients }, client));
    return (performance.now() - start) / 1000;
  });

  const script = Buffer.concat(["worker.js", "worker.wasm"].map((name) => readFileSync(join(built, name))));
  console.log(`The worker is ${megabytes(script.length)} (Cloudflare allows 64 MiB).`);
  console.log(`The index is ${megabytes(statSync(index).size)}, from ${megabytes(statSync(work.path).size)},`);
  console.log(`written in ${indexing.seconds.toFixed(1)} s and ${indexing.megabytes.toFixed(0)} MB.`);
  /** @type {(name: string, list: Costs) => Array<string | number>} */
  const row = (name, list) => [
    name,
    `${median(list.map((cost) => cost.milliseconds)).toFixed(0)} ms`,
    `${median(list.map((cost) => cost.reads))} (${Math.max(...list.map((cost) => cost.reads))})`,
    megabytes(Math.max(...list.map((cost) => cost.memoryBytes))),
  ];
  printTable([
    [`${frames} frames`, "median latency", "range reads: median (most)", "most wasm memory"],
    row("cold: a new worker (targets: 40 reads, 64 MB)", costs.cold),
    row("warm: new addresses", costs.warm),
    row("warm: the same addresses", costs.repeated),
    row(`${clients} clients, new addresses: ${(requests / seconds).toFixed(0)} requests a second`, costs.loaded),
  ]);
}
