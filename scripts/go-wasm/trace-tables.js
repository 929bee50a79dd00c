// Clears the tables that Go's runtime reads only to print a stack trace: a sixth of a gzipped program.
// The layouts are those of pcHeader, _func and moduledata in the runtime. Where a Go release
// changes them, the checks below fail and the tables are left alone.
import { Reader } from "./leb128.js";

/** Offsets in a function's record. The offsets of its pc-value tables and then its data end it. */
const field = { stackTable: 16, fileTable: 20, tableCount: 28, startLine: 36, dataCount: 43, tables: 44 };
/** PCDATA_UnsafePoint, which wasm never consults, PCDATA_InlTreeIndex and PCDATA_ArgLiveIndex. */
const traceTables = [0, 2, 3];
const inlineTree = 3;
/** FUNCDATA_InlTree, FUNCDATA_ArgInfo and FUNCDATA_ArgLiveInfo. */
const traceData = [inlineTree, 5, 6];
const noData = 0xffffffff;

/** @param {Buffer} memory a program's initial memory */
export function dropTraceTables(memory) {
  const layout = findLayout(memory);
  if (!layout) return;
  dropValueTables(memory, layout);
  dropFunctionData(memory, layout);
}

/** @typedef {NonNullable<ReturnType<typeof findLayout>>} Layout */

/** @param {Buffer} memory */
function findLayout(memory) {
  const [magic, headerSize, dataField] = [Buffer.from("f1ffffff00000108", "hex"), 72, 40];
  let header = memory.indexOf(magic);
  const word = (/** @type {number} */ n) => memory.readUInt32LE(header + 8 * n);
  // A program that reads Go binaries may hold the magic number elsewhere too.
  while (header >= 0 && word(4) !== headerSize) header = memory.indexOf(magic, header + 1);
  if (header < 0) return undefined;

  const [names, units, tables, index] = [header + word(4), header + word(5), header + word(7), header + word(8)];
  const module = memory.indexOf(Buffer.from(new BigUint64Array([BigInt(header), BigInt(names)]).buffer));
  if (module < 0) return undefined;
  const data = memory.readUInt32LE(module + 8 * dataField);
  const functions = Array.from({ length: word(1) }, (_, i) =>
    readFunction(memory, index + memory.readUInt32LE(index + 8 * i + 4)),
  );

  // The first call of every inline tree must name a function.
  const trees = functions.flatMap(({ dataFields }) => dataFields.slice(inlineTree, inlineTree + 1));
  const offsets = trees.map((at) => memory.readUInt32LE(at)).filter((offset) => offset !== noData);
  const isCall = (/** @type {number} */ at) => {
    const name = at + 8 <= memory.length ? names + memory.readUInt32LE(at + 4) : units;
    return name < units && memory[name - 1] === 0 && memory[name] !== 0;
  };
  const known = offsets.length > 0 && offsets.every((offset) => isCall(data + offset));
  return known ? { units, tables, index, data, functions } : undefined;
}

/**
 * Returns where a function's record holds the offsets of its tables and data.
 * @param {Buffer} memory
 * @param {number} record
 */
function readFunction(memory, record) {
  const tableCount = memory.readUInt32LE(record + field.tableCount);
  const length = tableCount + memory.readUInt8(record + field.dataCount);
  const fields = Array.from({ length }, (_, n) => record + field.tables + 4 * n);
  return { record, tableFields: fields.slice(0, tableCount), dataFields: fields.slice(tableCount) };
}

/**
 * Zeroes the file names and all pc-value tables, and puts back those that are needed.
 * The runtime takes offset 0 as "no table".
 * @param {Buffer} memory
 * @param {Layout} layout
 */
function dropValueTables(memory, { units, tables, index, functions }) {
  const old = new Reader(Buffer.from(memory.subarray(tables, index)));
  memory.fill(0, units, index);
  const keep = (/** @type {number} */ at) => {
    const start = memory.readUInt32LE(at);
    if (start === 0) return;
    // Pairs of numbers, up to a pair that starts with 0 and is not the first.
    old.at = start;
    old.number();
    do old.number();
    while (old.number() !== 0);
    old.bytes.copy(memory, tables + start, start, old.at);
  };
  for (const { record, tableFields } of functions) {
    keep(record + field.stackTable);
    memory.fill(0, record + field.fileTable, record + field.tableCount).writeUInt32LE(0, record + field.startLine);
    for (const [n, at] of tableFields.entries()) {
      if (traceTables.includes(n)) memory.writeUInt32LE(0, at);
      else keep(at);
    }
  }
}

/**
 * Functions share data that is equal, whatever it is for. Each piece ends where the next starts.
 * @param {Buffer} memory
 * @param {Layout} layout
 */
function dropFunctionData(memory, { data, functions }) {
  /** @type {Map<number, boolean>} */
  const needed = new Map();
  for (const [n, at] of functions.flatMap(({ dataFields }) => [...dataFields.entries()])) {
    const offset = memory.readUInt32LE(at);
    if (offset !== noData) needed.set(offset, needed.get(offset) || !traceData.includes(n));
    if (traceData.includes(n)) memory.writeUInt32LE(noData, at);
  }
  const starts = [...needed.keys()].sort((a, b) => a - b);
  for (const [i, start] of starts.entries()) {
    if (!needed.get(start)) memory.fill(0, data + start, data + (starts[i + 1] ?? start));
  }
}
