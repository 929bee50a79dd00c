// Makes large synthetic Tamarin buffers and Factor images by joining copies of the corpus's.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { corpusBytes } from "../lib/corpus.js";

/**
 * A 32-bit sampler buffer in which each copy has later times and higher object ids than the last.
 * @param {number} copies
 */
export function samplerBuffer(copies) {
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
export function factorImage(copies) {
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
export function factorRecording(dir) {
  const path = join(dir, "perf-script.txt");
  writeFileSync(path, corpusBytes("factor/demo.perf-script.txt").toString().replace("(0x4002000)", "(0x8002000)"));
  return path;
}
