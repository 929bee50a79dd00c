// What the build reads and sets in a linked Go program, whether or not it gets the edit.
import { leb128 } from "./edit/leb128.js";
import { editSection, findSections, sectionId } from "./edit/sections.js";

/**
 * Gives a module's memory a maximum.
 * @param {Buffer} wasm
 * @param {number} bytes
 */
export function limitMemory(wasm, bytes) {
  return editSection(wasm, sectionId.memory, (section) => {
    const [memories, hasMaximum, minimum] = [section.number(), section.number(), section.number()];
    if (memories !== 1 || hasMaximum) throw new Error("Go's wasm no longer has one memory with no maximum.");
    return Buffer.from([1, 1, ...leb128(minimum), ...leb128(bytes >>> 16)]);
  });
}

/**
 * Returns the version of Go that linked a module, such as "go1.26.8".
 * @param {Buffer} wasm
 */
export function goVersionOf(wasm) {
  for (const { content } of findSections(wasm, sectionId.custom)) {
    if (content.sized().toString() !== "producers") continue;
    for (let fields = content.number(); fields > 0; fields--) {
      content.sized();
      for (let values = content.number(); values > 0; values--) {
        const [name, version] = [content.sized().toString(), content.sized().toString()];
        if (name === "Go") return version;
      }
    }
  }
  throw new Error("This is no Go program for WebAssembly: it names no Go version.");
}
