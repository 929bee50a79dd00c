// Gives a Go function real branches and loops. Go sends every jump through one table at the top of
// the function, so a browser's compiler sees no loops and keeps little in registers.
//
// Tables stay only for entering in the middle, as the scheduler does. The function has one, and so
// has each loop that can be entered so. They are passed over while the program counter is zero.
import { appendShortened } from "./frame.js";
import { parseFunction } from "./function.js";
import { noResult, op } from "./instructions.js";
import { leb128 } from "./leb128.js";
import { nestLoops } from "./loops.js";

/** @typedef {import("./function.js").Step} Step */
/** @typedef {import("./loops.js").Item} Item */
/** @typedef {import("./loops.js").Loop} Loop */

/**
 * The function, or a loop in it, while it is written. A label is the depth of a block or loop.
 * @typedef {object} Level
 * @property {Item[]} items
 * @property {Map<number, number>} positions for each piece, that of the item that holds it
 * @property {Map<number, number>} labels by position, the block that ends where the item begins
 * @property {number} current the position of the item being written
 * @property {{loop: Loop, label: number} | undefined} around
 */

/** @param {Item} item */
const piecesOf = (item) => (typeof item === "number" ? [item] : [...item.members]);

/**
 * @param {Buffer} body a function's locals and code
 * @param {import("./function.js").Identity} identity
 */
export function withDirectBranches(body, identity) {
  const parsed = parseFunction(body, identity);
  return parsed ? new Writer(parsed).write() : body;
}

class Writer {
  /** @type {number[]} */
  #bytes = [];
  /** How many blocks and loops are open inside $unwind. */
  #depth = 0;
  /** @type {Level[]} innermost first */
  #levels = [];
  #parsed;
  #items;
  /** For each piece, the jumps to it. */
  #arrivals;
  /** The pieces that the tables lead to. */
  #entries;

  /** @param {import("./function.js").GoFunction} parsed */
  constructor(parsed) {
    const { pieces, resumable } = parsed;
    const successors = pieces.map((steps) => steps.filter((step) => "to" in step).map((step) => step.to));
    this.#parsed = parsed;
    this.#entries = new Set(resumable);
    this.#items = nestLoops(successors, [0, ...this.#entries]);
    this.#arrivals = pieces.map(() => /** @type {{from: number, step: Step}[]} */ ([]));
    for (const from of this.#items.flatMap(piecesOf)) {
      for (const step of pieces[from]) if ("to" in step) this.#arrivals[step.to].push({ from, step });
    }
    this.#addSideEntries(this.#items);
  }

  write() {
    this.#writeLevel(this.#items, undefined);
    return Buffer.concat([this.#parsed.prologue, Buffer.from(this.#bytes), this.#parsed.epilogue]);
  }

  /**
   * A jump from outside a loop to any piece but its head has to go through the loop's table.
   * @param {Item[]} items
   */
  #addSideEntries(items) {
    for (const loop of items) {
      if (typeof loop === "number") continue;
      for (const piece of piecesOf(loop).slice(1)) {
        if (this.#arrivals[piece].some(({ from }) => !loop.members.has(from))) this.#entries.add(piece);
      }
      this.#addSideEntries(loop.items);
    }
  }

  /** @param {Item} item */
  #hasTable(item) {
    return piecesOf(item).some((piece, index) => index > 0 && this.#entries.has(piece));
  }

  /**
   * @param {Item[]} items
   * @param {Loop | undefined} loop
   */
  #writeLevel(items, loop) {
    const around = loop && { loop, label: this.#open(op.loop) };
    const positions = new Map(items.flatMap((item, position) => piecesOf(item).map((piece) => [piece, position])));
    const entries = loop && !this.#hasTable(loop) ? [] : [...positions.keys()].filter((at) => this.#entries.has(at));
    const labelled = this.#branchedTo(items, positions);
    for (const piece of entries) labelled.add(/** @type {number} */ (positions.get(piece)));
    // Code that only the scheduler enters may lie before the function's first piece.
    if (!loop && positions.get(0) !== 0) labelled.add(/** @type {number} */ (positions.get(0)));
    const labels = new Map([...labelled].sort((a, b) => b - a).map((position) => [position, this.#open(op.block)]));
    const level = { items, positions, labels, current: -1, around };
    this.#levels.unshift(level);
    if (entries.length > 0) this.#writeTable(level, new Set(loop ? entries : [0, ...entries]));
    if (!loop) this.#writeJump({ to: 0, conditional: false, depth: 0 }, true);
    for (const [position, item] of items.entries()) {
      level.current = position;
      if (labels.has(position)) this.#close();
      if (typeof item === "number") this.#writePiece(item);
      else this.#writeLevel(item.items, item);
    }
    this.#levels.shift();
    if (loop) this.#close();
  }

  /**
   * The positions of the items that an earlier one reaches other than by running into them.
   * @param {Item[]} items
   * @param {Map<number, number>} positions
   */
  #branchedTo(items, positions) {
    const branchedTo = new Set();
    for (const [piece, position] of positions) {
      for (const { from, step } of this.#arrivals[piece]) {
        const runsInto = items[position - 1] === from && step === this.#parsed.pieces[from].at(-1);
        if (!runsInto && (positions.get(from) ?? position) < position) branchedTo.add(position);
      }
    }
    return branchedTo;
  }

  /**
   * @param {Level} level
   * @param {Set<number>} entries
   */
  #writeTable({ positions, labels, around }, entries) {
    const { pieceAt } = this.#parsed;
    const isEntry = (/** @type {number} */ piece) => entries.has(piece);
    const [first, last] = [pieceAt.findIndex(isEntry), pieceAt.findLastIndex(isEntry)];
    this.#emit(op.localGet, 0);
    const onwards = this.#open(op.if);
    // Entering anywhere else would be a mistake here, which must not go unnoticed.
    const trap = this.#open(op.block);
    this.#emit(op.localGet, 0, ...(first > 0 ? [op.i32Const, ...leb128(first), op.i32Sub] : []));
    this.#emit(op.brTable, ...leb128(last - first + 1));
    for (const piece of [...pieceAt.slice(first, last + 1), -1]) {
      const entry = piece === 0 && !around ? onwards : labels.get(positions.get(piece) ?? -1);
      this.#emit(...leb128(this.#depth - (isEntry(piece) ? /** @type {number} */ (entry) : trap)));
    }
    this.#close();
    this.#emit(op.unreachable);
    this.#close();
  }

  /** @param {number} piece */
  #writePiece(piece) {
    const steps = this.#parsed.pieces[piece];
    for (const step of steps) {
      if ("code" in step) appendShortened(step.code, this.#bytes);
      else this.#writeJump(step, step === steps.at(-1));
    }
  }

  /**
   * @param {{to: number, conditional: boolean, depth: number}} jump
   * @param {boolean} isLast nothing of the piece follows it
   */
  #writeJump({ to, conditional, depth }, isLast) {
    const level = /** @type {Level} */ (this.#levels.find(({ positions }) => positions.has(to)));
    const position = /** @type {number} */ (level.positions.get(to));
    const back = position <= level.current ? level.around : undefined;
    const target = back?.loop ?? level.items[position];
    const pc = to === piecesOf(target)[0] ? 0 : this.#parsed.pieceAt.indexOf(to);
    const setCounter = this.#hasTable(target) ? [op.i32Const, ...leb128(pc), op.localSet, 0] : [];
    // Nothing else reads the counter before it is set again, so it is set whether or not the jump is taken.
    this.#emit(...setCounter);
    if (isLast && !back && level === this.#levels[0] && position === level.current + 1) return;
    const label = /** @type {number} */ (back?.label ?? level.labels.get(position));
    this.#emit(conditional ? op.brIf : op.br, ...leb128(this.#depth + depth - label));
  }

  /** @param {...number} bytes */
  #emit(...bytes) {
    this.#bytes.push(...bytes);
  }

  /** @param {number} opcode */
  #open(opcode) {
    this.#emit(opcode, noResult);
    return ++this.#depth;
  }

  #close() {
    this.#emit(op.end);
    this.#depth--;
  }
}
