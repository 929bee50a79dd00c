// The threads of a crash, as lists of calls.
import { moduleOf } from "./funcs.ts";
import { type Crash, FOUND, type Profile, PSEUDO } from "./profile.ts";

/** Names one call of a crash. `depth` counts the frames of the sample's stack, and `call` the frame's inline chain. */
export type CallRef = readonly [sample: number, depth: number, call: number];

export interface Call {
  /** The position among the thread's real frames. Inlined calls share that of their frame. */
  number: number;
  depth: number;
  call: number;
  frame: number;
  site: number;
  /** The frame pointer gave it in place of unwind rules, and skips a function that keeps none. */
  stepped: boolean;
}

/** Stands for the further turns of a cycle, whose first turn is the `period` frames above. */
export interface Fold {
  depth: number;
  period: number;
  times: number;
}

const LONGEST_CYCLE = 256;
const FEWEST_FOLDED = 8;

/** Groups the samples by stack. The crashed one comes first, by itself. */
export function equalStacks({ samples }: Profile, { crashed }: Crash): number[][] {
  const groups = new Map<number, number[]>(crashed in samples.stack ? [[-1, [crashed]]] : []);
  samples.stack.forEach((stack, sample) => {
    if (sample === crashed) return;
    if (groups.has(stack)) groups.get(stack)?.push(sample);
    else groups.set(stack, [sample]);
  });
  return [...groups.values()];
}

/** The frames of a sample, innermost first. */
function framesOf({ samples, stacks }: Profile, sample: number): number[] {
  const frames = [];
  for (let stack = samples.stack[sample]; stack !== 0; stack = stacks.parent[stack]) frames.push(stacks.frame[stack]);
  return frames;
}

/** Finds the cycle whose whole turns cover the most frames from `start`. Both are 1 if none is worth folding. */
function repetition(frames: number[], start: number): { period: number; length: number } {
  let best = { period: 1, length: 1 };
  for (let period = 1; period <= LONGEST_CYCLE && start + 2 * period <= frames.length; period++) {
    let length = period;
    while (frames[start + length] === frames[start + length - period]) length++;
    length -= length % period;
    if (length - period >= FEWEST_FOLDED && length > best.length) best = { period, length };
  }
  return best;
}

/** Lists a sample's calls, innermost first, with the repeats of a recursion folded. */
export function rowsOf(profile: Profile, sample: number): (Call | Fold)[] {
  const frames = framesOf(profile, sample);
  const rows: (Call | Fold)[] = [];
  for (let start = 0, unlisted = 0; start < frames.length; ) {
    const { period, length } = repetition(frames, start);
    for (let depth = start; depth < start + period; depth++) {
      const frame = frames[depth];
      const stepped = depth > 0 && isStepped(profile, frame, frames[depth - 1]);
      for (let site = profile.frames.site[frame], call = 0; site !== 0; site = profile.sites.outer[site], call++) {
        rows.push({ number: depth + unlisted, depth, call, frame, site, stepped });
      }
      unlisted += Math.max((profile.crash?.leftOut(frame) ?? 0) - 1, 0);
    }
    if (length > period) rows.push({ depth: start + period, period, times: length / period - 1 });
    start += length;
  }
  return rows;
}

/** As in profile/crash/dump_text.go. */
function isStepped(profile: Profile, frame: number, callee: number): boolean {
  const { frames, sites, crash } = profile;
  const module = moduleOf(profile, sites.func[frames.site[callee]]).name;
  return FOUND[frames.found[frame]] === "frame-pointer" && crash?.withoutRules.includes(module) === true;
}

export function isCall(row: Call | Fold): row is Call {
  return "site" in row;
}

/** Whether a call is only a remark, such as why the stack stops. */
export function isRemark({ funcs, sites }: Profile, { site }: Call): boolean {
  return (funcs.flags[sites.func[site]] & PSEUDO) !== 0;
}

/**
 * Returns the call that `wanted` names, if it is still there. Otherwise it is the crashed thread's first with a line,
 * since a crash often ends in a library that has none.
 */
export function chosenCall(profile: Profile, wanted: CallRef | null): (Call & { sample: number }) | undefined {
  const pick = (sample: number, fits: (call: Call) => boolean) => {
    const calls = sample in profile.samples.stack ? rowsOf(profile, sample).filter(isCall) : [];
    const found = calls.find(fits);
    return found && { ...found, sample };
  };
  const first = Math.max(profile.crash?.crashed ?? 0, 0);
  return (
    (wanted && pick(wanted[0], ({ depth, call }) => depth === wanted[1] && call === wanted[2])) ??
    pick(first, ({ site }) => profile.sites.line[site] > 0) ??
    pick(first, () => true)
  );
}

/** Says what happened, as a title and a sentence of plain words. The second may be empty. */
export function headline(profile: Profile, { reason, explanation, address, crashed, isDump }: Crash): [string, string] {
  const stacks = profile.samples.stack.length;
  const { process = "", pid = 0 } = profile.threads[0] ?? {};
  const who = `${process || "The program"}${pid ? ` (pid ${pid})` : ""}`;
  const how = `${reason && ` with ${reason}`}${address && ` at address ${address}`}`;
  const plain = explanation && `${explanation[0].toUpperCase()}${explanation.slice(1)}.`;
  if (!isDump && !reason)
    return [stacks === 1 ? "One stack" : `${stacks} stacks`, "The text gives no reason for a crash."];
  return [
    `${who} ${crashed < 0 && isDump ? "was dumped without a crash" : isDump ? "crashed" : "stopped"}${how}`,
    plain,
  ];
}
