// Reads and writes the data section, which holds a program's initial memory.
import { op } from "./instructions.js";
import { leb128 } from "./leb128.js";

/** @param {import("./leb128.js").Reader} section */
export function readSegments(section) {
  const segments = Array.from({ length: section.number() }, () => {
    const [mode, opcode, offset, end] = [section.number(), section.number(), section.number(), section.number()];
    if (mode !== 0 || opcode !== op.i32Const || end !== op.end) throw new Error("A data segment is of a new kind.");
    return { offset, bytes: section.sized() };
  });
  const memory = Buffer.alloc(segments.reduce((size, { offset, bytes }) => Math.max(size, offset + bytes.length), 0));
  for (const { offset, bytes } of segments) bytes.copy(memory, offset);
  return memory;
}

/**
 * Go starts a segment after every few zeros, and the 100,000 offsets that result hardly compress.
 * Here only long runs of zeros are left out.
 * @param {Buffer} memory
 */
export function writeSegments(memory) {
  const gap = Buffer.alloc(256);
  const segments = [];
  for (let start = 0; start < memory.length; ) {
    if (memory[start] === 0) {
      start++;
      continue;
    }
    const found = memory.indexOf(gap, start);
    const end = found < 0 ? memory.length : found;
    const head = Buffer.from([0, op.i32Const, ...leb128(start), op.end, ...leb128(end - start)]);
    segments.push(Buffer.concat([head, memory.subarray(start, end)]));
    start = end;
  }
  return Buffer.concat([Buffer.from(leb128(segments.length)), ...segments]);
}
