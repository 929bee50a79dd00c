// What is known of one function: where it spends, and where it is called from.
import type { Analysis } from "./analysis.ts";
import { DROPPED, ROOT } from "./calls.ts";
import { holderOf } from "./funcs.ts";
import { funcLineKeys, lineKeys } from "./lines.ts";
import { weightThrough } from "./neighbours.ts";

export interface Share {
  key: number;
  weight: number;
}

class Shares {
  private readonly weights = new Map<number, number>();

  add(key: number, weight: number): void {
    if (weight !== 0) this.weights.set(key, (this.weights.get(key) ?? 0) + weight);
  }

  heaviestFirst(): Share[] {
    return Array.from(this.weights, ([key, weight]) => ({ key, weight })).sort((a, b) => b.weight - a.weight);
  }
}

/**
 * A function's total by line, keyed by site: what each line spends itself, and in the other
 * functions that it calls.
 */
export function linesOf(analysis: Analysis, func: number): Share[] {
  const { calls, self } = analysis.byLine();
  const keys = lineKeys(analysis.profile);
  // A sample goes to the innermost line that its stack has in the function.
  const lineOfNode = new Int32Array(calls.count);
  const shares = new Shares();
  for (let node = 1; node < calls.count; node++) {
    lineOfNode[node] = calls.func[node] === func ? keys[calls.site[node]] : lineOfNode[calls.parent[node]];
    if (lineOfNode[node] !== 0) shares.add(lineOfNode[node], self[node]);
  }
  return shares.heaviestFirst();
}

/** The lines that call a function, keyed by site. A sample counts once for each of them that its stack has. */
export function callSitesOf(analysis: Analysis, func: number): Share[] {
  const weighed = analysis.byLine();
  const { calls } = weighed;
  const keys = funcLineKeys(analysis.profile);
  const callsFrom = new Map<number, number[]>();
  for (let node = 1; node < calls.count; node++) {
    // Where inlined code counts as its holder, the links of an inline chain are no calls.
    const isCall = calls.parent[node] !== ROOT && (analysis.shapes.inlines || !calls.inlined[node]);
    if (calls.func[node] !== func || !isCall) continue;
    const site = keys[calls.site[calls.parent[node]]];
    if (!callsFrom.get(site)?.push(node)) callsFrom.set(site, [node]);
  }
  const shares = new Shares();
  for (const [site, nodes] of callsFrom) shares.add(site, weightThrough(weighed, nodes));
  return shares.heaviestFirst();
}

/** The samples that end in a function by label, keyed by string. Empty when it has no labels. */
export function labelsOf({ profile, stackWeights, shapes }: Analysis, func: number): Share[] {
  const { stacks, frames } = profile;
  if (frames.label.every((label) => label === 0)) return [];
  const { nodeOfStack } = shapes.byFunction();
  const shares = new Shares();
  for (let stack = 1; stack < stackWeights.length; stack++) {
    if (stackWeights[stack] === 0 || nodeOfStack[stack] === DROPPED) continue;
    const frame = stacks.frame[stack];
    if (holderOf(profile, frames.site[frame]) === func) shares.add(frames.label[frame], stackWeights[stack]);
  }
  const labels = shares.heaviestFirst();
  return labels.some(({ key }) => key !== 0) ? labels : [];
}

/** The function that most of the weight on a site's line of its own function counts as: that, or one that it is inlined into. */
export function funcOfLine(analysis: Analysis, site: number): number {
  const { calls, total } = analysis.byLine();
  const keys = funcLineKeys(analysis.profile);
  const shares = new Shares();
  for (let node = 1; node < calls.count; node++) {
    if (keys[calls.site[node]] === keys[site]) shares.add(calls.func[node], total[node]);
  }
  return shares.heaviestFirst()[0]?.key ?? analysis.profile.sites.func[site];
}

/** The function whose row stands for `func`: itself or, where it has no row because it is inlined, its heaviest holder. */
export function shownAs(analysis: Analysis, func: number): number {
  if (func <= 0 || analysis.shapes.inlines || analysis.functions().total[func] !== 0) return func;
  const { calls, total } = analysis.byLine();
  const shares = new Shares();
  for (let node = 1; node < calls.count; node++) {
    if (analysis.profile.sites.func[calls.site[node]] === func) shares.add(calls.func[node], total[node]);
  }
  return shares.heaviestFirst()[0]?.key ?? func;
}
