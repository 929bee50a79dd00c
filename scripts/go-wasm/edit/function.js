// Takes apart a function as Go's assembler lays it out (cmd/internal/obj/wasm):
//
//   locals; load SP
//   block $unwind                       only if it makes calls
//     loop $again
//       block … block; br_table on local 0; end
//       piece 0; end; piece 1; end; … last piece
//     end; unreachable
//   end; i32.const 1
//
// Local 0 is the program counter within the function. A jump sets it and branches to $again, and
// the scheduler passes it to resume a goroutine. A piece ends with its basic block or after a call.
//
// The runtime has two sources for the program counter at which it resumes a function: a return address
// that the function pushed, and the function table's `deferreturn`, after a recovered panic. Both are
// read here as the runtime reads them, since the shape of a piece does not tell whether it is resumed.
import { countersPerFunction, firstFunction } from "./function-table.js";
import { noResult, op, skipImmediates } from "./instructions.js";
import { Reader } from "./leb128.js";

/**
 * A step is code, or a jump to a piece. depth counts the piece's own open blocks.
 * @typedef {{code: Buffer} | {to: number, conditional: boolean, depth: number}} Step
 *
 * @typedef {object} Identity
 * @property {number} number the function's position in the code section
 * @property {number | undefined} deferreturn the program counter at which it goes on after a recovered panic
 * @property {number} sigpanic the operand of a call of runtime.sigpanic
 *
 * @typedef {object} GoFunction
 * @property {Buffer} prologue all that precedes $again
 * @property {Buffer} epilogue all that follows it
 * @property {number[]} pieceAt the piece of each program counter
 * @property {Step[][]} pieces running into the next piece is a jump too
 * @property {number[]} resumable the pieces, other than the first, at which the runtime may enter
 */

const hex = (/** @type {string} */ text) => Buffer.from(text, "hex");
const loadSP = hex("23002101");
/** A call gives 1 to unwind the stack. Unlike a branch to $unwind, this is alike everywhere, and so compresses. */
const unwindIfAsked = Buffer.from([op.if, noResult, op.i32Const, 1, op.return, op.end]);

/**
 * Returns nothing for a function that has no jumps, or was written by hand in another shape.
 * @param {Buffer} body
 * @param {Identity} identity
 * @returns {GoFunction | undefined}
 */
export function parseFunction(body, identity) {
  const code = new Reader(body);
  for (let numbers = 2 * code.number(); numbers > 0; numbers--) code.number();
  if (!code.take(loadSP)) return undefined;
  code.take([op.block, noResult]);
  const prologue = body.subarray(0, code.at);
  if (!code.take([op.loop, noResult])) return undefined;
  let blocks = 0;
  while (code.take([op.block, noResult])) blocks++;
  if (!code.take([op.localGet, 0, op.brTable])) return undefined;
  const pieceAt = Array.from({ length: code.number() + 1 }, () => code.number());
  if (!code.take([op.end])) return undefined;

  const pieces = [];
  const resumedAt = [];
  for (let index = 0; index < blocks; index++) {
    const { steps, runsOn, returnsTo } = parsePiece(code, blocks - 1 - index, pieceAt, identity);
    if (runsOn) {
      steps.push(index + 1 < blocks ? { to: index + 1, conditional: false, depth: 0 } : { code: hex("00") });
    }
    pieces.push(steps);
    resumedAt.push(...returnsTo);
  }
  if (identity.deferreturn !== undefined) {
    // The linker takes it to be one less than the return address of the call of runtime.deferreturn.
    if (!resumedAt.includes(identity.deferreturn + 1)) throw new Error("Go's function table does not fit its code.");
    resumedAt.push(identity.deferreturn);
  }
  const resumable = resumedAt.map((pc) => pieceOf(pieceAt, pc)).filter((piece) => piece !== 0);
  return { prologue, epilogue: body.subarray(code.at), pieceAt, pieces, resumable };
}

/**
 * The last entry of a br_table serves every greater program counter.
 * @param {number[]} pieceAt
 * @param {number} pc
 */
const pieceOf = (pieceAt, pc) => pieceAt[Math.min(pc, pieceAt.length - 1)];

/**
 * @param {Reader} code
 * @param {number} open how many blocks of later pieces lie between this one and $again
 * @param {number[]} pieceAt
 * @param {Identity} identity
 */
function parsePiece(code, open, pieceAt, { number, sigpanic }) {
  /** @type {Step[]} */
  const steps = [];
  /** @type {number[]} the program counters that the piece's calls return to */
  const returnsTo = [];
  const entry = (firstFunction + number) * countersPerFunction;
  let [copyFrom, returnAddress, callee, afterCall] = [code.at, -1, -1, -1];
  const add = (/** @type {number} */ at, /** @type {Step[]} */ ...more) => {
    if (at > copyFrom) steps.push({ code: code.bytes.subarray(copyFrom, at) });
    steps.push(...more);
    copyFrom = code.at;
  };
  for (let depth = 0, runsOn = true; ; ) {
    const at = code.at;
    const jump = takeJump(code, depth + open);
    if (jump) {
      add(at, { to: pieceOf(pieceAt, jump.pc), conditional: jump.conditional, depth });
      runsOn &&= jump.conditional || depth > 0;
      continue;
    }
    const opcode = code.bytes.readUInt8(code.at++);
    if (opcode === op.end && depth === 0) {
      add(at);
      return { steps, runsOn, returnsTo };
    }
    if (opcode === op.br || opcode === op.brIf) {
      const label = code.number();
      if (opcode === op.brIf && label === depth + open + 1) {
        if (returnAddress < 0) throw new Error("Go's wasm has a call that pushes no return address.");
        // Every check for nil calls sigpanic, which only ever unwinds, and is not resumed. A way on from
        // there would make the compiler save the live values of most loops around the call.
        if (callee === sigpanic) add(afterCall, { code: Buffer.from([op.return]) });
        else {
          returnsTo.push(returnAddress - entry);
          add(at, { code: unwindIfAsked });
        }
        returnAddress = callee = -1;
      } else if (label >= depth) throw new Error("Go's wasm has a branch of a new kind.");
    } else if (opcode === op.i64Const) {
      // The return address is the last constant before a call that points into this function.
      const value = code.number();
      if (value >= entry && value < entry + countersPerFunction) returnAddress = value;
    } else if (opcode === op.call) [callee, afterCall] = [code.number(), code.at];
    else skipImmediates(code, opcode);
    if (opcode === op.callIndirect) callee = -1;
    if (opcode === op.block || opcode === op.loop || opcode === op.if) depth++;
    else if (opcode === op.end) depth--;
    else if (depth === 0 && (opcode === op.return || opcode === op.unreachable)) runsOn = false;
  }
}

/**
 * Consumes a jump, with the `if` around it when that holds nothing else.
 * @param {Reader} code
 * @param {number} again the label of $again
 */
function takeJump(code, again) {
  const start = code.at;
  if (code.bytes[start] !== op.if && code.bytes[start] !== op.i32Const) return undefined;
  const conditional = code.take([op.if, noResult]);
  if (code.take([op.i32Const])) {
    const pc = code.number();
    const jumps = code.take([op.localSet, 0, op.br]) && code.number() === again + Number(conditional);
    if (jumps && (!conditional || code.take([op.end]))) return { pc, conditional };
  }
  code.at = start;
  return undefined;
}
