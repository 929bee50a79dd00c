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
import { Reader } from "./leb128.js";

export const op = {
  unreachable: 0x00,
  block: 0x02,
  loop: 0x03,
  if: 0x04,
  end: 0x0b,
  br: 0x0c,
  brIf: 0x0d,
  brTable: 0x0e,
  return: 0x0f,
  localGet: 0x20,
  localSet: 0x21,
  i32Const: 0x41,
  i32Sub: 0x6b,
};
export const noResult = 0x40;

/**
 * A step is code to copy, a jump to a piece, or a branch to $unwind. depth counts the piece's own open blocks.
 * @typedef {{code: Buffer} | {to: number, conditional: boolean, depth: number} | {unwind: true, depth: number}} Step
 *
 * @typedef {object} Piece
 * @property {Step[]} steps running into the next piece is a jump too
 * @property {boolean} resumable the scheduler may enter here
 *
 * @typedef {object} GoFunction
 * @property {Buffer} prologue all that precedes $again
 * @property {Buffer} epilogue all that follows it
 * @property {number[]} pieceAt the piece of each program counter
 * @property {Piece[]} pieces
 */

const hex = (/** @type {string} */ text) => Buffer.from(text, "hex");
const loadSP = hex("23002101");
const pushReturnAddress = hex("200141086b");

/**
 * Returns nothing for a function that has no jumps, or was written by hand in another shape.
 * @param {Buffer} body
 * @returns {GoFunction | undefined}
 */
export function parseFunction(body) {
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

  /** @type {Piece[]} */
  const pieces = [];
  for (let index = 0, afterCall = false; index < blocks; index++) {
    // After a recovered panic, the runtime enters at a call of deferreturn, which is a piece by itself.
    const resumable = afterCall || code.sees(pushReturnAddress);
    const { steps, runsOn } = parsePiece(code, blocks - 1 - index, pieceAt);
    afterCall = steps.some((step) => "unwind" in step && step.depth === 0);
    if (runsOn) {
      steps.push(index + 1 < blocks ? { to: index + 1, conditional: false, depth: 0 } : { code: hex("00") });
    }
    pieces.push({ steps, resumable });
  }
  return { prologue, epilogue: body.subarray(code.at), pieceAt, pieces };
}

/**
 * @param {Reader} code
 * @param {number} open how many blocks of later pieces lie between this one and $again
 * @param {number[]} pieceAt
 */
function parsePiece(code, open, pieceAt) {
  /** @type {Step[]} */
  const steps = [];
  let copyFrom = code.at;
  const add = (/** @type {number} */ at, /** @type {Step[]} */ ...more) => {
    if (at > copyFrom) steps.push({ code: code.bytes.subarray(copyFrom, at) });
    steps.push(...more);
    copyFrom = code.at;
  };
  for (let depth = 0, runsOn = true; ; ) {
    const at = code.at;
    const jump = takeJump(code, depth + open);
    if (jump) {
      add(at, { to: pieceAt[Math.min(jump.pc, pieceAt.length - 1)], conditional: jump.conditional, depth });
      runsOn &&= jump.conditional || depth > 0;
      continue;
    }
    const opcode = code.bytes.readUInt8(code.at++);
    if (opcode === op.end && depth === 0) {
      add(at);
      return { steps, runsOn };
    }
    if (opcode === op.br || opcode === op.brIf) {
      const label = code.number();
      if (opcode === op.brIf && label === depth + open + 1) add(at, { unwind: true, depth });
      else if (label >= depth) throw new Error("Go's wasm has a branch of a new kind.");
    } else skipImmediates(code, opcode);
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
  const conditional = code.take([op.if, noResult]);
  if (code.take([op.i32Const])) {
    const pc = code.number();
    const jumps = code.take([op.localSet, 0, op.br]) && code.number() === again + Number(conditional);
    if (jumps && (!conditional || code.take([op.end]))) return { pc, conditional };
  }
  code.at = start;
  return undefined;
}

/**
 * @param {Reader} code
 * @param {number} opcode
 */
function skipImmediates(code, opcode) {
  const within = (/** @type {number} */ first, /** @type {number} */ last) => opcode >= first && opcode <= last;
  const [call, callIndirect, f32Const, f64Const, prefixed, memoryCopy, memoryFill] = [16, 17, 0x43, 0x44, 0xfc, 10, 11];
  const [isVariable, isLoadOrStore] = [within(0x20, 0x24), within(0x28, 0x3e)];
  let numbers = 0;
  if (isVariable || opcode === call || within(op.block, op.if) || within(0x3f, 0x42)) numbers = 1;
  else if (isLoadOrStore || opcode === callIndirect) numbers = 2;
  else if (opcode === f32Const) code.at += 4;
  else if (opcode === f64Const) code.at += 8;
  else if (opcode === prefixed) {
    const operation = code.number();
    if (operation > 7 && operation !== memoryCopy && operation !== memoryFill) throw unknown(`0xfc ${operation}`);
    numbers = operation === memoryCopy ? 2 : Number(operation === memoryFill);
  } else if (!within(0x45, 0xc4) && ![0x00, 0x01, 0x05, op.end, op.return, 0x1a, 0x1b].includes(opcode)) {
    throw unknown(`0x${opcode.toString(16)}`);
  }
  for (; numbers > 0; numbers--) code.number();
}

const unknown = (/** @type {string} */ name) => new Error(`Go's wasm has a new instruction, ${name}.`);
