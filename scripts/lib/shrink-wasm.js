// Edits to a wasm module that Go's linker has no option for.

const [memorySection, dataSection] = [5, 11];
const [i32Const, endOfExpression] = [0x41, 0x0b];

class Reader {
  /** @param {Buffer} bytes */
  constructor(bytes, at = 0) {
    this.bytes = bytes;
    this.at = at;
  }

  /** Reads a LEB128 number that is not negative. */
  number() {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 0x7f) * 2 ** shift;
      if (byte < 0x80) return value;
    }
  }

  /** Reads a length, and then that many bytes. */
  sized() {
    const size = this.number();
    this.at += size;
    return this.bytes.subarray(this.at - size, this.at);
  }
}

/**
 * The sign bit of the last byte stays clear, so the result serves as signed and as unsigned LEB128.
 * @param {number} value
 * @returns {number[]}
 */
function leb128(value) {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...leb128(value >>> 7)];
}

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
 * Makes a Go program smaller once gzipped. Its stack traces keep their functions and lose their lines.
 * @param {Buffer} wasm
 */
export function shrink(wasm) {
  return editSection(wasm, dataSection, (section) => {
    const memory = readSegments(section);
    dropLineTables(memory);
    return writeSegments(memory);
  });
}

/** @param {Reader} section */
function readSegments(section) {
  const segments = Array.from({ length: section.number() }, () => {
    const [mode, opcode, offset, end] = [section.number(), section.number(), section.number(), section.number()];
    if (mode !== 0 || opcode !== i32Const || end !== endOfExpression) throw new Error("A data segment is of a new kind.");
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
    const head = Buffer.from([0, i32Const, ...leb128(start), endOfExpression, ...leb128(end - start)]);
    segments.push(Buffer.concat([head, memory.subarray(start, end)]));
    start = end;
  }
  return Buffer.concat([Buffer.from(leb128(segments.length)), ...segments]);
}

/**
 * Zeroes the file and line tables of runtime.pclntab, whose layout is that of pcHeader and _func in
 * Go's runtime. The runtime takes offset 0 as "no table". A new layout gets a new magic number,
 * and is then left alone.
 * @param {Buffer} memory
 */
function dropLineTables(memory) {
  const header = findPCHeader(memory);
  if (header < 0) return;
  const word = (/** @type {number} */ n) => memory.readUInt32LE(header + 8 + 8 * n);
  const [functions, units, tables, records] = [word(0), header + word(4), header + word(6), header + word(7)];
  const [stackTable, fileTable, dataCount, startLine, dataTables] = [16, 20, 28, 36, 44];

  const old = new Reader(Buffer.from(memory.subarray(tables, records)));
  memory.fill(0, units, records);
  /** @param {number} field where a record holds a table's offset */
  const keep = (field) => {
    const start = memory.readUInt32LE(field);
    if (start === 0) return;
    // Pairs of numbers, up to a pair that starts with 0 and is not the first.
    old.at = start;
    old.number();
    do old.number();
    while (old.number() !== 0);
    old.bytes.copy(memory, tables + start, start, old.at);
  };
  for (let i = 0; i < functions; i++) {
    const record = records + memory.readUInt32LE(records + 8 * i + 4);
    keep(record + stackTable);
    for (let n = 0; n < memory.readUInt32LE(record + dataCount); n++) keep(record + dataTables + 4 * n);
    memory.fill(0, record + fileTable, record + dataCount).writeUInt32LE(0, record + startLine);
  }
}

/** @param {Buffer} memory */
function findPCHeader(memory) {
  const [magic, headerSize, namesField] = [Buffer.from("f1ffffff00000108", "hex"), 72, 32];
  let at = memory.indexOf(magic);
  // A program that reads Go binaries may hold the magic number elsewhere too.
  while (at >= 0 && memory.readUInt32LE(at + namesField) !== headerSize) at = memory.indexOf(magic, at + 1);
  return at;
}
