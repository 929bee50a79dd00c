// Reads the table in which Go's runtime looks up functions. The layouts are those of pcHeader,
// functab and _func in the runtime.

const magic = Buffer.from("f1ffffff00000108", "hex");
/** The header's fields, counted in words of 8 bytes. */
const headerField = { count: 1, names: 4, index: 8 };
const headerSize = 72;
/** Offsets in a function's record. */
const recordField = { entry: 0, name: 4, deferreturn: 12 };

/** The table, like an address of code, numbers functions from here. */
export const firstFunction = 0x1000;
/** An address of code is (firstFunction + the function's number) * countersPerFunction + a program counter. */
export const countersPerFunction = 0x10000;

/**
 * Functions are numbered as in the code section.
 * @param {Buffer} memory a program's initial memory
 * @returns {{sigpanic: number, deferreturns: Map<number, number>}} the number of runtime.sigpanic, and
 * for each function that defers, the program counter at which it goes on after a recovered panic
 */
export function readFunctionTable(memory) {
  const header = memory.readUInt32LE(findModule(memory));
  const word = (/** @type {number} */ n) => memory.readUInt32LE(header + 8 * n);
  const [names, index] = [header + word(headerField.names), header + word(headerField.index)];
  const sigpanicName = Buffer.from("runtime.sigpanic\0");
  const deferreturns = new Map();
  let sigpanic = -1;
  for (let i = 0; i < word(headerField.count); i++) {
    const record = index + memory.readUInt32LE(index + 8 * i + 4);
    const field = (/** @type {number} */ offset) => memory.readUInt32LE(record + offset);
    const [number, name] = [field(recordField.entry) - firstFunction, names + field(recordField.name)];
    if (field(recordField.deferreturn) !== 0) deferreturns.set(number, field(recordField.deferreturn));
    if (sigpanicName.compare(memory, name, name + sigpanicName.length) === 0) sigpanic = number;
  }
  if (sigpanic < 0) throw new Error("Go's function table has no runtime.sigpanic.");
  return { sigpanic, deferreturns };
}

/**
 * The runtime finds a function by a table of buckets, each for 4,096 program counters. In WebAssembly every function
 * has 65,536, and runtime.findfunc looks up only the first. The rest of the table is a fifth of a program.
 * @param {Buffer} memory a program's initial memory
 */
export function clearUnreadBuckets(memory) {
  const module = findModule(memory);
  const [buckets, lowest, highest] = [19, 20, 21].map((word) => Number(memory.readBigUInt64LE(module + 8 * word)));
  const [bytesPerFunction, bytesRead] = [16 * 20, 5];
  for (let number = 0; number < Math.floor((highest - lowest) / countersPerFunction); number++) {
    const start = buckets + number * bytesPerFunction;
    if (memory.readUInt32LE(start) !== number) throw new Error("Go's table of buckets has a new layout.");
    memory.fill(0, start + bytesRead, start + bytesPerFunction);
  }
}

/**
 * Returns the address of the runtime's moduledata, which starts with pointers to the table's header and to the names
 * that follow it. A program that reads Go binaries holds the header's magic number elsewhere too.
 * @param {Buffer} memory
 */
export function findModule(memory) {
  for (let at = memory.indexOf(magic); at >= 0; at = memory.indexOf(magic, at + 1)) {
    const pointers = new BigUint64Array([BigInt(at), BigInt(at + headerSize)]);
    const module = memory.indexOf(Buffer.from(pointers.buffer));
    if (module >= 0) return module;
  }
  throw new Error("Go's function table has a new layout.");
}
