import type { Analysis } from "./analysis.ts";
import { DROPPED, ROOT } from "./calls.ts";
import type { Profile } from "./profile.ts";

/** What the narrowing leaves of a profile, for the engine to export. See wasm/engine/internal/protocol/excerpt.go. */
export interface Excerpt {
  /** How many samples, stacks and sites the profile has. The rest holds only for that very profile. */
  sizes: number[];
  /** The first sample of each run that is kept, and the one after its last. */
  samples: number[];
  /** For each stack after the empty one, how many calls of its frame are kept, and their sites, outermost first. */
  calls: number[];
}

/** `whole` is the profile as the engine has it. With "My code" on, the analysis is of one whose stacks skip frames. */
export function excerptOf({ profile, shapes, slice: { threads, range } }: Analysis, whole: Profile): Excerpt {
  const { stack, thread, time } = profile.samples;
  const { nodeOfStack, parent, site } = shapes.byLine();
  const chosen = new Set(threads);
  const [from, to] = range ?? [-Infinity, Infinity];
  const samples: number[] = [];
  const used = new Uint8Array(nodeOfStack.length);
  for (let sample = 0; sample < stack.length; sample++) {
    const outside = time.length > 0 && (time[sample] < from || time[sample] >= to);
    if (outside || nodeOfStack[stack[sample]] === DROPPED || (chosen.size > 0 && !chosen.has(thread[sample]))) continue;
    for (let id = stack[sample]; id !== 0 && !used[id]; id = profile.stacks.parent[id]) used[id] = 1;
    if (samples.at(-1) === sample) samples[samples.length - 1]++;
    else samples.push(sample, sample + 1);
  }
  const calls: number[] = [];
  for (let id = 1; id < whole.stacks.frame.length; id++) {
    const caller = nodeOfStack[profile.stacks.parent[id]];
    const kept: number[] = [];
    for (let node = nodeOfStack[id]; used[id] && node > ROOT && node !== caller; node = parent[node]) {
      if (site[node] !== 0) kept.unshift(site[node]);
    }
    calls.push(kept.length, ...kept);
  }
  return { sizes: [stack.length, whole.stacks.frame.length, whole.sites.func.length], samples, calls };
}
