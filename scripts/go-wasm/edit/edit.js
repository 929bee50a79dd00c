// The edit that a Go program gets after linking. docs/wasm-build.md explains it.
// A change to any file in this folder needs a new run of ../suite.js.
import { withDirectBranches } from "./branches.js";
import { clearUnreadBuckets, readFunctionTable } from "./function-table.js";
import { leb128 } from "./leb128.js";
import { editSection, findSection, sectionId } from "./sections.js";
import { readSegments, writeSegments } from "./segments.js";

/**
 * Makes a Go program faster, by giving its functions real branches and loops, and smaller.
 * Each byte of its initial memory that it can read stays the same.
 * @param {Buffer} wasm
 */
export function edit(wasm) {
  const memory = readSegments(findSection(wasm, sectionId.data).content);
  const { sigpanic, deferreturns } = readFunctionTable(memory);
  // Go imports only functions, and a call counts them before those of the code section.
  const imports = findSection(wasm, sectionId.import).content.number();
  const faster = editSection(wasm, sectionId.code, (section) => {
    const bodies = Array.from({ length: section.number() }, (_, number) =>
      withDirectBranches(section.sized(), {
        number,
        deferreturn: deferreturns.get(number),
        sigpanic: imports + sigpanic,
      }),
    );
    const sized = bodies.flatMap((body) => [Buffer.from(leb128(body.length)), body]);
    return Buffer.concat([Buffer.from(leb128(bodies.length)), ...sized]);
  });
  clearUnreadBuckets(memory);
  return editSection(faster, sectionId.data, () => writeSegments(memory));
}
