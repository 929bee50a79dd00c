// Opens ever larger Tamarin buffers and Factor images in the page, to show how time and memory grow.
// The inputs are synthetic: copies of the corpus's files, joined into one.
import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { corpus, corpusBytes } from "../lib/corpus.js";
import { printTable, sideBySide } from "../lib/measure.js";
import { cacheDir } from "../lib/paths.js";
import { measurePage } from "./measure-page.js";

/**
 * A 32-bit sampler buffer in which each copy has later times and higher object ids than the last.
 * @param {number} copies
 */
function samplerBuffer(copies) {
  const [timeSample, deallocation] = [0x55555555, 0xdddddddd];
  const original = corpusBytes("avm/controlflow-recursive.samples32.bin");
  const buffer = Buffer.concat(Array(copies).fill(original));
  for (let at = 0; at < buffer.length; ) {
    const shift = BigInt(Math.floor(at / original.length)) * 1_000_000n;
    const kind = buffer.readUInt32LE(at + 8);
    const depth = kind === deallocation ? 0 : buffer.readUInt32LE(at + 12);
    buffer.writeBigUInt64LE(buffer.readBigUInt64LE(at) + shift, at);
    at += 16 + Math.ceil((depth * 12) / 8) * 8;
    if (kind === timeSample) continue;
    buffer.writeBigUInt64LE(buffer.readBigUInt64LE(at) + shift, at);
    at += kind === deallocation ? 8 : 16;
  }
  return buffer;
}

/**
 * A 64-bit image in which each copy of the two heaps points into its own copy of the data heap.
 * @param {number} copies
 */
function factorImage(copies) {
  const headerCells = 95;
  const original = new BigUint64Array(Uint8Array.from(gunzipSync(corpusBytes("factor/demo.layout.image.gz"))).buffer);
  const header = original.slice(0, headerCells);
  const [, , base = 0n, dataSize = 0n, , codeSize = 0n] = header;
  header[3] = dataSize * BigInt(copies);
  header[5] = codeSize * BigInt(copies);
  const codeStart = headerCells + Number(dataSize / 8n);
  const heaps = [original.subarray(headerCells, codeStart), original.subarray(codeStart)].flatMap((heap) =>
    Array.from({ length: copies }, (_, copy) =>
      heap.map((cell) => (cell >= base && cell < base + dataSize ? cell + dataSize * BigInt(copy) : cell)),
    ),
  );
  return Buffer.concat([header, ...heaps].map((cells) => Buffer.from(cells.buffer)));
}

/**
 * The corpus's recording, with a code mapping that is large enough for any of the images.
 * @param {string} dir
 */
function factorRecording(dir) {
  const path = join(dir, "perf-script.txt");
  writeFileSync(path, corpusBytes("factor/demo.perf-script.txt").toString().replace("(0x4002000)", "(0x8002000)"));
  return path;
}

export default async function () {
  const dir = cacheDir("bench", "vms");
  const workloads = [
    {
      name: "sampler buffer",
      make: samplerBuffer,
      copies: [45, 225, 451],
      beside: corpus("avm/controlflow-recursive.names.tsv"),
      shows: /:fib/,
    },
    { name: "Factor image", make: factorImage, copies: [1, 5, 10], beside: factorRecording(dir), shows: /demo:fib/ },
  ];
  const rows = [["input", "MB", "seconds", "ms per MB", "tab's peak MB", "above the idle tab", "times the size"]];
  for (const { name, make, copies, beside, shows } of workloads) {
    for (const count of copies) {
      const path = join(dir, "input.bin");
      writeFileSync(path, make(count));
      const size = statSync(path).size / 1e6;
      let idle = 0;
      const [cost] = await sideBySide([
        async () => {
          const measured = await measurePage([path, beside]);
          assert.match(measured.text, shows);
          idle = measured.idleMegabytes;
          return measured;
        },
      ]);
      assert(cost);
      const used = cost.megabytes - idle;
      const figures = [size, cost.seconds, (1000 * cost.seconds) / size, cost.megabytes, used, used / size];
      rows.push([name, ...figures.map((figure) => figure.toFixed(figure < 10 ? 2 : 0))]);
    }
  }
  printTable(rows);
}
