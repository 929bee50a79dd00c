import assert from "node:assert/strict";
import { test } from "node:test";
import { BlobReader } from "./blob-reader.ts";

const seeded = (seed) => (below) => {
  seed = (seed * 48271) % 0x7fffffff;
  return seed % below;
};

/** A blob that counts the requests that a browser would get. */
function counted(bytes) {
  const blob = new Blob([bytes]);
  const counting = {
    requests: 0,
    slice(...range) {
      counting.requests++;
      return blob.slice(...range);
    },
  };
  return counting;
}

async function read(reader, blob, offset, size) {
  const target = Buffer.alloc(size);
  await reader.read(blob, { offset, size, target: () => target });
  return target;
}

test("any run of reads gives the bytes of each file", async () => {
  const random = seeded(1);
  const files = [0, 1].map(() => Buffer.from(Uint32Array.from({ length: 1 << 20 }, () => random(1e9)).buffer));
  const blobs = files.map((bytes) => new Blob([bytes]));
  const reader = new BlobReader();
  for (let step = 0, end = 0; step < 300; step++) {
    const file = Number(random(5) === 0);
    const size = 1 + random([100, 70_000, 600_000][random(3)]);
    const offset = Math.min([end, end + random(1_500_000), random(4 << 20)][random(3)], (4 << 20) - size);
    end = offset + size;
    assert.ok((await read(reader, blobs[file], offset, size)).equals(files[file].subarray(offset, end)), `${step}`);
  }
  reader.rest();
});

test("reading onwards in several places takes one stream for each", async () => {
  const [blob, reader] = [counted(new Uint8Array(9 << 20)), new BlobReader()];
  for (let offset = 0; offset < 1 << 20; offset += 65_536) {
    for (const place of [0, 3 << 20, 6 << 20]) await read(reader, blob, place + offset, 65_536);
  }
  reader.rest();
  assert.equal(blob.requests, 3 * 2, "a plain read and then a stream");
});

test("a file that has become shorter is an error, and other files can still be read", async () => {
  const [blob, reader] = [new Blob(["abc"]), new BlobReader()];
  for (const size of [10, 1 << 20]) await assert.rejects(read(reader, blob, 1, size), /add it again/);
  assert.equal(String(await read(reader, new Blob(["xyz"]), 1, 2)), "yz");
});
