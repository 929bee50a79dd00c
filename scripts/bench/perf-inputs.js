// Makes large synthetic recordings out of the samples of the corpus's perf-gcc recording.
import { closeSync, existsSync, openSync, renameSync, writeSync } from "node:fs";
import { join } from "node:path";
import { corpusBytes } from "../lib/corpus.js";
import { cacheDir } from "../lib/paths.js";

const sampleRecord = 9;
const finishedRound = Buffer.from([68, 0, 0, 0, 0, 0, 8, 0]);
/** Where the fields lie in this recording's samples. */
const [timeAt, depthAt, chainAt] = [24, 40, 48];
const interval = 100_000n;

/**
 * Returns the path of a cached file, which fill writes if it is absent.
 * @param {string} name
 * @param {(write: (bytes: Buffer, position?: number) => void) => void} fill
 */
function cached(name, fill) {
  const path = join(cacheDir("bench", "perf"), name);
  if (!existsSync(path)) {
    const file = openSync(`${path}.part`, "w");
    fill((bytes, position) => writeSync(file, bytes, 0, bytes.length, position));
    closeSync(file);
    renameSync(`${path}.part`, path);
  }
  return path;
}

/** Splits perf.data into its header, its samples, its earlier records and the description after them. */
function recording() {
  const file = corpusBytes("perf-gcc/perf.data");
  const start = Number(file.readBigUInt64LE(40));
  const end = start + Number(file.readBigUInt64LE(48));
  const exitRecord = 4;
  const records = [];
  for (let at = start; at < end; at += file.readUInt16LE(at + 6))
    records.push(file.subarray(at, at + file.readUInt16LE(at + 6)));
  return {
    header: Buffer.from(file.subarray(0, start)),
    samples: records.filter((record) => record.readUInt32LE(0) === sampleRecord),
    others: records.filter((record) => ![sampleRecord, exitRecord].includes(record.readUInt32LE(0))),
    features: Buffer.from(file.subarray(end)),
    end,
  };
}

/**
 * Returns count samples, each with four more callers at its root, so that nearly all stacks differ.
 * @param {Buffer[]} samples
 * @param {number} count
 */
function varied(samples, count) {
  const user = samples.filter((sample) => sample.readUInt16LE(4) % 8 === 2);
  const callers = [...new Set(user.map((sample) => sample.readBigUInt64LE(chainAt + 8)))].slice(0, 18);
  return Array.from({ length: count }, (_, i) => {
    const original = samples[i % samples.length] ?? Buffer.alloc(0);
    const sample = Buffer.concat([original], original.length + 32);
    for (let level = 0; level < 4; level++) {
      const caller = callers[Math.floor(i / callers.length ** level) % callers.length] ?? 0n;
      sample.writeBigUInt64LE(caller + 1n, original.length + 8 * level);
    }
    sample.writeUInt16LE(sample.length, 6);
    sample.writeBigUInt64LE(sample.readBigUInt64LE(depthAt) + 4n, depthAt);
    return sample;
  });
}

/**
 * A perf.data that repeats the recording's own samples or, given stacks, that many varied ones.
 * @param {number} count
 * @param {number} [stacks]
 */
export function perfData(count, stacks) {
  return cached(`${count}-${stacks ?? "own"}.perf.data`, (write) => {
    const { header, samples, others, features, end } = recording();
    const pool = stacks ? varied(samples, stacks) : samples;
    let size = 0;
    const append = (/** @type {Buffer[]} */ parts) => {
      const bytes = Buffer.concat(parts);
      write(bytes);
      size += bytes.length;
    };
    append([header, ...others]);
    const start = samples.at(-1)?.readBigUInt64LE(timeAt) ?? 0n;
    for (let done = 0; done < count; ) {
      const round = [];
      for (; round.length < 2500 && done < count; done++) {
        const sample = Buffer.from(pool[done % pool.length] ?? []);
        sample.writeBigUInt64LE(start + BigInt(done) * interval, timeAt);
        round.push(sample);
      }
      append([...round, finishedRound]);
    }
    // The description starts with a table of file offsets, one for each bit of the header's bitmap.
    const sections = header.readBigUInt64LE(72).toString(2).replaceAll("0", "").length;
    for (let at = 0; at < 16 * sections; at += 16)
      features.writeBigUInt64LE(features.readBigUInt64LE(at) + BigInt(size - end), at);
    write(features);
    header.writeBigUInt64LE(BigInt(size - header.length), 48);
    write(header, 0);
  });
}

/**
 * perf script text of at least this size, and its number of samples.
 * @param {number} megabytes
 */
export function scriptText(megabytes) {
  const text = corpusBytes("perf-gcc/perf-script-mmap.txt").toString();
  const mappings = text.match(/^.*PERF_RECORD.*\n/gm)?.join("") ?? "";
  const samples = text.replace(/^.*PERF_RECORD.*\n/gm, "");
  const rounds = Math.ceil((megabytes * 1e6) / samples.length);
  const path = cached(`${megabytes}.perf.txt`, (write) => {
    write(Buffer.from(mappings));
    for (let round = 0; round < rounds; round++) {
      write(
        Buffer.from(samples.replace(/ (\d+)(\.\d{6}:)/g, (_, seconds, rest) => ` ${Number(seconds) + round}${rest}`)),
      );
    }
  });
  return { path, samples: rounds * (samples.split("\n\n").length - 1) };
}
