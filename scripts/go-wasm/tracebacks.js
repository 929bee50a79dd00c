// Removes what Go's runtime keeps only to print stack traces: lines, inlined calls, arguments and most names.
// The engine's hosts show no stack trace of Go's, and these are a sixth of its download. See docs/wasm-build.md.
import { findModule } from "./edit/function-table.js";
import { editSection, sectionId } from "./edit/sections.js";
import { readSegments, writeSegments } from "./edit/segments.js";

/** Fields of the runtime's moduledata, counted in words of 8 bytes. A slice's length follows its start. */
const moduleField = { names: 1, units: 4, tables: 10, records: 13, index: 16, data: 40 };
/** Offsets in the runtime's _func. After it come the offsets of a function's tables, and then of its data. */
const field = { name: 4, frameSizes: 16, files: 20, lines: 24, tableCount: 28, unit: 32, dataCount: 43, end: 44 };
/** The PCDATA and FUNCDATA numbers of internal/abi that go. WebAssembly has no signals, and so no unsafe points. */
const droppedTables = Object.values({ unsafePoints: 0, inlinedCalls: 2, liveArguments: 3 });
const droppedData = Object.values({ inlinedCalls: 3, arguments: 5, liveArguments: 6 });
const noData = 0xffffffff;
/** The runtime takes a method's name apart when it is called through a nil pointer, so this has that form. */
const anyName = "go.(*T).f";

/** @param {Buffer} wasm a program from a Go version that gets the edit */
export function withoutTracebacks(wasm) {
  return editSection(wasm, sectionId.data, (section) => {
    const memory = readSegments(section);
    const module = findModule(memory);
    const word = (/** @type {number} */ n) => memory.readUInt32LE(module + 8 * n);
    const slice = (/** @type {number} */ n) => memory.subarray(word(n), word(n) + word(n + 1));
    const records = Array.from({ length: word(moduleField.index + 1) - 1 }, (_, i) =>
      memory.subarray(word(moduleField.records) + memory.readUInt32LE(word(moduleField.index) + 8 * i + 4)),
    );
    dropNames(records, slice(moduleField.names));
    dropTables(records, slice(moduleField.tables));
    dropData(records, memory.subarray(word(moduleField.data)));
    memory.fill(0, word(moduleField.units), word(moduleField.tables)); // The units and their files.
    return writeSegments(memory);
  });
}

/**
 * The runtime tells its own goroutines, and the frames of reflect's stubs, by their names. So those stay.
 * @param {Buffer[]} records
 * @param {Buffer} names
 */
function dropNames(records, names) {
  const old = Buffer.from(names);
  // Offset 0 stands for no name.
  let end = 1 + names.fill(0).write(`${anyName}\0`, 1);
  for (const record of records) {
    const start = record.readUInt32LE(field.name);
    const name = old.toString("latin1", start, old.indexOf(0, start) + 1);
    const stays = /^(runtime|reflect)\./.test(name);
    record.writeUInt32LE(stays ? end : 1, field.name);
    if (stays) end += names.write(name, end, "latin1");
  }
}

/**
 * Functions share equal tables, so the bytes that go are those that no table that stays has.
 * @param {Buffer[]} records
 * @param {Buffer} tables
 */
function dropTables(records, tables) {
  const old = Buffer.from(tables);
  tables.fill(0);
  for (const record of records) {
    record.fill(0, field.files, field.tableCount).fill(0, field.unit, field.unit + 8); // With the first line.
    const kept = [record.readUInt32LE(field.frameSizes)];
    for (let kind = 0; kind < record.readUInt32LE(field.tableCount); kind++) {
      if (droppedTables.includes(kind)) record.writeUInt32LE(0, field.end + 4 * kind);
      else kept.push(record.readUInt32LE(field.end + 4 * kind));
    }
    for (const start of kept) if (start > 0) old.copy(tables, start, start, endOfTable(old, start));
  }
}

/**
 * A table is pairs of varints, up to a zero that does not begin the first pair.
 * @param {Buffer} tables
 * @param {number} start
 */
function endOfTable(tables, start) {
  let at = start;
  for (let varints = 0; varints === 0 || varints % 2 === 1 || tables[at] !== 0; at++) if (tables[at] < 0x80) varints++;
  return at + 1;
}

/**
 * A piece of data has no size, and so is taken to end where the next begins.
 * @param {Buffer[]} records
 * @param {Buffer} data
 */
function dropData(records, data) {
  /** @type {Map<number, boolean>} */
  const stays = new Map();
  for (const record of records) {
    const offsets = record.subarray(field.end + 4 * record.readUInt32LE(field.tableCount));
    for (let kind = 0; kind < record[field.dataCount]; kind++) {
      const [start, isDropped] = [offsets.readUInt32LE(4 * kind), droppedData.includes(kind)];
      if (start !== noData) stays.set(start, stays.get(start) || !isDropped);
      if (isDropped) offsets.writeUInt32LE(noData, 4 * kind);
    }
  }
  const starts = [...stays.keys()].sort((a, b) => a - b);
  for (let i = 1; i < starts.length; i++) if (!stays.get(starts[i - 1])) data.fill(0, starts[i - 1], starts[i]);
}
