// The machine code of a function: which piece of it to show, and what each instruction costs.
import type { Instruction } from "../../api/symdrop.d.ts";
import type { Analysis } from "./analysis.ts";
import { DROPPED } from "./calls.ts";
import { holderOf } from "./funcs.ts";
import { perObject } from "./lazy.ts";
import type { Profile } from "./profile.ts";
import type { Costs } from "./weigh.ts";

export interface SourceLine {
  file: string;
  line: number;
}

/**
 * A piece is one range of machine code: a function, or a cold part or a clone of one. Its key is its first frame.
 * This gives each frame's piece. Where no file tells a function's bounds, the function stands for the piece.
 */
export const pieceKeys = perObject((profile: Profile) => {
  const { site, module, funcStart, funcSize } = profile.frames;
  const first = new Map<bigint, number>();
  return site.map((_, frame) => {
    const key = funcSize[frame]
      ? (BigInt(module[frame]) << 64n) | funcStart[frame]
      : ~BigInt(holderOf(profile, site[frame]));
    if (!first.has(key)) first.set(key, frame);
    return first.get(key) ?? 0;
  });
});

/**
 * Sums the samples that are shown by their frames' keys, of which -1 is none. A sample counts once in the total of
 * each key on its stack. Hiding a function moves no sample, since no other instruction ran in its place.
 */
function weighFrames({ profile, shapes, stackWeights }: Analysis, keys: Int32Array, size: number): Costs {
  const { parent, frame } = profile.stacks;
  const { nodeOfStack } = shapes.byFunction();
  const [self, total] = [new Float64Array(size), new Float64Array(size)];
  // Each stack leads straight to the next one above it whose frame has a key.
  const keyed = new Int32Array(parent.length);
  const countedFor = new Int32Array(size);
  for (let stack = 1; stack < parent.length; stack++) {
    keyed[stack] = keys[frame[stack]] >= 0 ? stack : keyed[parent[stack]];
    const weight = stackWeights[stack];
    if (weight === 0 || nodeOfStack[stack] === DROPPED) continue;
    if (keyed[stack] === stack) self[keys[frame[stack]]] += weight;
    for (let above = keyed[stack]; above !== 0; above = keyed[parent[above]]) {
      const key = keys[frame[above]];
      if (countedFor[key] !== stack) total[key] += weight;
      countedFor[key] = stack;
    }
  }
  return { self, total };
}

/** The pieces in which a function has samples, its own and those that it is inlined into, heaviest first. */
export function piecesOf(analysis: Analysis, func: number, on?: SourceLine | null): { key: number; weight: number }[] {
  const { profile } = analysis;
  const { sites, frames } = profile;
  const [inFunc, onLine] = [new Uint8Array(sites.func.length), new Uint8Array(sites.func.length)];
  for (let site = 1; site < inFunc.length; site++) {
    const isOn = !on || (sites.line[site] === on.line && profile.string(sites.file[site]) === on.file);
    inFunc[site] = inFunc[sites.outer[site]] | Number(sites.func[site] === func);
    onLine[site] = onLine[sites.outer[site]] | Number(isOn);
  }
  const keys = pieceKeys(profile).map((key, frame) =>
    inFunc[frames.site[frame]] & onLine[frames.site[frame]] ? key : -1,
  );
  const { self, total } = weighFrames(analysis, keys, keys.length);
  return [...new Set(keys)]
    .filter((key) => key > 0 && total[key] !== 0)
    .sort((a, b) => self[b] - self[a] || total[b] - total[a])
    .map((key) => ({ key, weight: total[key] }));
}

/** A piece's instructions, placed among the profile's frames. */
export class Listing {
  /** Each frame's instruction, or -1. A return address has been stepped back into its call. */
  readonly rowOfFrame: Int32Array;
  private readonly start: bigint;
  private readonly offsets: number[];

  constructor(
    private readonly profile: Profile,
    private readonly piece: number,
    readonly instructions: Instruction[],
  ) {
    const { resolved, funcStart } = profile.frames;
    this.start = BigInt(instructions[0].address);
    this.offsets = instructions.map(({ address }) => Number(BigInt(address) - this.start));
    this.rowOfFrame = pieceKeys(profile).map((key, frame) =>
      key === piece ? this.rowAt(Number(resolved[frame] - funcStart[piece])) : -1,
    );
  }

  private rowAt(offset: number): number {
    let [low, high] = [0, this.offsets.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.offsets[middle] <= offset) low = middle + 1;
      else high = middle;
    }
    return low > 0 && offset < this.offsets[low - 1] + this.instructions[low - 1].size ? low - 1 : -1;
  }

  costs(analysis: Analysis): Costs {
    return weighFrames(analysis, this.rowOfFrame, this.instructions.length);
  }

  /** Where a jump or a call leads: to a row of this listing, or else to a frame of a piece that has samples. -1 is neither. */
  destination(row: number): { row: number; frame: number } {
    const { target } = this.instructions[row];
    if (!target) return { row: -1, frame: -1 };
    const { module, funcStart, funcSize } = this.profile.frames;
    const offset = BigInt(target) - this.start;
    const address = funcStart[this.piece] + offset;
    const holds = (start: bigint, frame: number) =>
      start <= address && address < start + funcSize[frame] && module[frame] === module[this.piece];
    return { row: this.rowAt(Number(offset)), frame: funcStart.findIndex(holds) };
  }
}

/** The lines that an instruction belongs to, innermost first: its own, and those of the inlined calls around it. */
export function linesAt(instruction: Instruction): SourceLine[] {
  return (instruction.frames ?? [instruction]).filter(({ file, line }) => file !== "" && line > 0);
}

/** By file and line, the rows that belong to it. The function's own file comes first. */
export function rowsByLine(instructions: Instruction[]): Map<string, Map<number, number[]>> {
  const files = new Map<string, Map<number, number[]>>();
  instructions.forEach((instruction, row) => {
    for (const { file, line } of linesAt(instruction).reverse()) {
      const lines = files.get(file) ?? new Map<number, number[]>();
      const rows = lines.get(line) ?? [];
      if (rows.at(-1) !== row) rows.push(row);
      files.set(file, lines.set(line, rows));
    }
  });
  return files;
}

/** The given rows that cost anything, by falling self and then falling total. */
export function hottestFirst({ self, total }: Costs, rows: Iterable<number>): number[] {
  return [...rows].filter((row) => total[row] !== 0).sort((a, b) => self[b] - self[a] || total[b] - total[a]);
}
