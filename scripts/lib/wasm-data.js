// Go's linker cuts a module's data at every run of zeros, into tens of thousands of segments.
// Their offsets compress far worse than the zeros would, and each takes time to check and copy.

const headerSize = 8;
const dataSection = 11;
const [i32Const, end] = [0x41, 0x0b];

/** A gap of zeros as long as this is still worth a segment of its own. */
const longGap = 4096;

/**
 * Encodes a number that is not negative so that it reads the same as signed and as unsigned LEB128.
 * @param {number} value
 * @returns {number[]}
 */
function leb128(value) {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)];
}

class Reader {
  at = 0;

  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  number() {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value;
    }
  }

  /** Reads a size and that many bytes. */
  sized() {
    const size = this.number();
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }

  /** @param {number} byte */
  expect(byte) {
    if (this.bytes[this.at++] !== byte) throw new Error("Go's wasm has a kind of data segment that is new.");
  }
}

/** @param {Buffer} section */
function mergeSegments(section) {
  const reader = new Reader(section);
  /** @type {{start: number, end: number, pieces: Buffer[]}[]} */
  const merged = [];
  for (let left = reader.number(); left > 0; left--) {
    reader.expect(0);
    reader.expect(i32Const);
    const start = reader.number();
    reader.expect(end);
    const data = reader.sized();
    const last = merged.at(-1);
    if (last && start >= last.end && start - last.end < longGap) {
      last.pieces.push(Buffer.alloc(start - last.end), data);
      last.end = start + data.length;
    } else {
      merged.push({ start, end: start + data.length, pieces: [data] });
    }
  }
  const segments = merged.flatMap((segment) => [
    Buffer.from([0, i32Const, ...leb128(segment.start), end, ...leb128(segment.end - segment.start)]),
    Buffer.concat(segment.pieces),
  ]);
  return Buffer.concat([Buffer.from(leb128(merged.length)), ...segments]);
}

/**
 * Returns a module that starts with the same memory, from a few data segments.
 * @param {Buffer} wasm
 */
export function withMergedData(wasm) {
  const reader = new Reader(wasm);
  for (reader.at = headerSize; ; ) {
    const start = reader.at;
    const [id, body] = [reader.number(), reader.sized()];
    if (id !== dataSection) continue;
    const merged = mergeSegments(body);
    const header = Buffer.from([id, ...leb128(merged.length)]);
    return Buffer.concat([wasm.subarray(0, start), header, merged, wasm.subarray(reader.at)]);
  }
}
