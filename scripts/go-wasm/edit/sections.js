// Finds and replaces the sections of a WebAssembly module.
import { leb128, Reader } from "./leb128.js";

export const sectionId = { custom: 0, import: 2, memory: 5, code: 10, data: 11 };

/**
 * Lists the sections that have this id. `start` and `end` take in a section's id and length.
 * @param {Buffer} wasm
 * @param {number} id
 */
export function findSections(wasm, id) {
  const sections = [];
  for (const module = new Reader(wasm, 8); module.at < wasm.length; ) {
    const [start, found, content] = [module.at, module.number(), module.sized()];
    if (found === id) sections.push({ start, end: module.at, content: new Reader(content) });
  }
  return sections;
}

/**
 * @param {Buffer} wasm
 * @param {number} id
 */
export function findSection(wasm, id) {
  const [section] = findSections(wasm, id);
  if (!section) throw new Error(`This is no Go program for WebAssembly: it has no section ${id}.`);
  return section;
}

/**
 * @param {Buffer} wasm
 * @param {number} id
 * @param {(content: Reader) => Buffer} edit
 */
export function editSection(wasm, id, edit) {
  const { start, end, content } = findSection(wasm, id);
  const edited = edit(content);
  const head = Buffer.from([id, ...leb128(edited.length)]);
  return Buffer.concat([wasm.subarray(0, start), head, edited, wasm.subarray(end)]);
}
