// The instructions of WebAssembly that Go's assembler writes.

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
  call: 0x10,
  callIndirect: 0x11,
  localGet: 0x20,
  localSet: 0x21,
  localTee: 0x22,
  globalGet: 0x23,
  globalSet: 0x24,
  i32Const: 0x41,
  i64Const: 0x42,
  i32Add: 0x6a,
  i32Sub: 0x6b,
  i64Add: 0x7c,
  i32Wrap: 0xa7,
  i64ExtendUnsigned: 0xad,
};
export const noResult = 0x40;

const [f32Const, f64Const, prefixed, memoryCopy, memoryFill] = [0x43, 0x44, 0xfc, 10, 11];

/** @type {(opcode: number, first: number, last: number) => boolean} */
const within = (opcode, first, last) => opcode >= first && opcode <= last;

export const isLoad = (/** @type {number} */ opcode) => within(opcode, 0x28, 0x35);
export const isStore = (/** @type {number} */ opcode) => within(opcode, 0x36, 0x3e);

/**
 * For the commonest instructions that give one value and do not branch, how many values they take.
 * @param {number} opcode
 */
export function operandCount(opcode) {
  if (opcode === op.localGet || opcode === op.globalGet || within(opcode, op.i32Const, f64Const)) return 0;
  const isConversion = within(opcode, op.i32Wrap, 0xc4);
  if (isConversion || isLoad(opcode) || opcode === op.localTee) return 1;
  const isIntegerArithmetic = within(opcode, op.i32Add, 0x78) || within(opcode, op.i64Add, 0x8a);
  return isIntegerArithmetic ? 2 : undefined;
}

/**
 * @param {import("./leb128.js").Reader} code
 * @param {number} opcode any but br_table
 */
export function skipImmediates(code, opcode) {
  let numbers = 0;
  if (within(opcode, op.localGet, op.globalSet) || within(opcode, 0x3f, op.i64Const)) numbers = 1;
  else if (within(opcode, op.block, op.if) || within(opcode, op.br, op.brIf) || opcode === op.call) numbers = 1;
  else if (isLoad(opcode) || isStore(opcode) || opcode === op.callIndirect) numbers = 2;
  else if (opcode === f32Const) code.at += 4;
  else if (opcode === f64Const) code.at += 8;
  else if (opcode === prefixed) {
    const operation = code.number();
    if (operation > 7 && operation !== memoryCopy && operation !== memoryFill) throw unknown(`0xfc ${operation}`);
    numbers = operation === memoryCopy ? 2 : Number(operation === memoryFill);
  } else if (!within(opcode, 0x45, 0xc4) && ![0x00, 0x01, 0x05, op.end, op.return, 0x1a, 0x1b].includes(opcode)) {
    throw unknown(`0x${opcode.toString(16)}`);
  }
  for (; numbers > 0; numbers--) code.number();
}

const unknown = (/** @type {string} */ name) => new Error(`Go's wasm has a new instruction, ${name}.`);
