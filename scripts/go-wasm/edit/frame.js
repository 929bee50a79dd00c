// Shortens the code that uses a function's frame. Go keeps the 32-bit stack pointer in local 1, but
// widens it to 64 bits to add a slot's offset, and then narrows the sum again.
import { isLoad, isStore, op, operandCount, skipImmediates } from "./instructions.js";
import { leb128, Reader } from "./leb128.js";

const getSP = [op.localGet, 1];
const setSP = [op.localTee, 1, op.globalSet, 0];
const returnAddressSize = 8;
const returnNormally = [op.i32Const, 0, op.return];
const afterFrameSize = [op.i32Add, ...setSP, ...getSP, op.i32Const, returnAddressSize, op.i32Add, ...setSP];

/**
 * @param {Buffer} bytes whole instructions
 * @param {number[]} out
 */
export function appendShortened(bytes, out) {
  const code = new Reader(bytes);
  /** @type {Map<number, number>} by the position of a load or store, what is added to its offset */
  const slots = new Map();
  while (code.at < bytes.length) {
    const start = code.at;
    if (code.take(getSP) && (shortenSlot(code, slots, out) || shortenReturn(code, out))) continue;
    code.at = start;
    const [opcode, slot] = [bytes[code.at++], slots.get(start)];
    if (slot === undefined) {
      skipImmediates(code, opcode);
      for (let at = start; at < code.at; at++) out.push(bytes[at]);
    } else out.push(opcode, code.number(), ...leb128(code.number() + slot));
  }
}

/**
 * Moves a slot's offset into the load or store that uses it, or else adds it in 32 bits.
 * @param {Reader} code after the stack pointer
 * @param {Map<number, number>} slots
 * @param {number[]} out
 */
function shortenSlot(code, slots, out) {
  const start = code.at;
  if (code.take([op.i64ExtendUnsigned])) {
    const offset = code.take([op.i64Const]) ? sizeBefore(code, [op.i64Add]) : 0;
    if (offset !== undefined && code.take([op.i32Wrap])) {
      const user = findAccess(new Reader(code.bytes, code.at));
      if (user !== undefined) slots.set(user, offset);
      out.push(...getSP, ...(user !== undefined || offset === 0 ? [] : [op.i32Const, ...leb128(offset), op.i32Add]));
      return true;
    }
  }
  code.at = start;
  return false;
}

/**
 * Pops the frame and the return address in one step.
 * @param {Reader} code after the stack pointer
 * @param {number[]} out
 */
function shortenReturn(code, out) {
  const frameSize = code.take([op.i32Const]) ? sizeBefore(code, afterFrameSize) : undefined;
  if (frameSize === undefined || !code.sees(returnNormally)) return false;
  out.push(...getSP, op.i32Const, ...leb128(frameSize + returnAddressSize), op.i32Add, op.globalSet, 0);
  return true;
}

/**
 * Consumes a constant and these bytes after it. It gives nothing for one that no frame's size could be.
 * @param {Reader} code
 * @param {number[]} bytes
 */
function sizeBefore(code, bytes) {
  const value = code.number();
  const isNegative = code.bytes[code.at - 1] >= 0x40;
  return !isNegative && value < 2 ** 30 && code.take(bytes) ? value : undefined;
}

/**
 * Returns the position of the load or store whose address is the value now on top of the stack.
 * @param {Reader} code
 */
function findAccess(code) {
  for (let above = 0; code.at < code.bytes.length; ) {
    const opcode = code.bytes[code.at];
    if (above === 0 ? isLoad(opcode) : above === 1 && isStore(opcode)) return code.at;
    const operands = operandCount(opcode);
    if (operands === undefined || operands > above) break;
    above += 1 - operands;
    code.at++;
    skipImmediates(code, opcode);
  }
  return undefined;
}
