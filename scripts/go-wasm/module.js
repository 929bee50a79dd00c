// Edits to a wasm module that Go's linker has no option for.
import { withDirectBranches } from "./branches.js";
import { op } from "./function.js";
import { leb128, Reader } from "./leb128.js";
import { dropTraceTables } from "./trace-tables.js";

const [memorySection, codeSection, dataSection] = [5, 10, 11];

/**
 * @param {Buffer} wasm
 * @param {number} id
 * @param {(section: Reader) => Buffer} edit
 */
function editSection(wasm, id, edit) {
  for (const module = new Reader(wasm, 8); ; ) {
    const start = module.at;
    const [found, section] = [module.number(), module.sized()];
    if (found === id) {
      const edited = edit(new Reader(section));
      const head = Buffer.from([id, ...leb128(edited.length)]);
      return Buffer.concat([wasm.subarray(0, start), head, edited, wasm.subarray(module.at)]);
    }
  }
}

/**
 * Gives a module's memory a maximum.
 * @param {Buffer} wasm
 * @param {number} bytes
 */
export function limitMemory(wasm, bytes) {
  return editSection(wasm, memorySection, (section) => {
    const [memories, hasMaximum, minimum] = [section.number(), section.number(), section.number()];
    if (memories !== 1 || hasMaximum) throw new Error("Go's wasm no longer has one memory with no maximum.");
    return Buffer.from([1, 1, ...leb128(minimum), ...leb128(bytes >>> 16)]);
  });
}

/**
 * Makes a Go program faster, by giving its functions real branches and loops.
 * @param {Buffer} wasm
 */
export function speedUp(wasm) {
  return editSection(wasm, codeSection, (section) => {
    const bodies = Array.from({ length: section.number() }, () => withDirectBranches(section.sized()));
    const sized = bodies.flatMap((body) => [Buffer.from(leb128(body.length)), body]);
    return Buffer.concat([Buffer.from(leb128(bodies.length)), ...sized]);
  });
}

/**
 * Makes a Go program smaller once gzipped. Its stack traces keep their functions, and lose
 * their lines, arguments and inlined calls.
 * @param {Buffer} wasm
 */
export function shrink(wasm) {
  return editSection(wasm, dataSection, (section) => {
    const memory = readSegments(section);
    dropTraceTables(memory);
    return writeSegments(memory);
  });
}

/** @param {Reader} section */
function readSegments(section) {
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
function writeSegments(memory) {
  const gap = Buffer.alloc(4096);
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
