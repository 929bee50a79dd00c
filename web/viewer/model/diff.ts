import { Analysis } from "./analysis.ts";
import { countOf, noise } from "./noise.ts";
import type { Pairing, Side } from "./pairing.ts";
import type { Profile } from "./profile.ts";
import { callTree, childKey, TreeNode } from "./tree.ts";
import type { Slice } from "./weigh.ts";

/**
 * The part of a baseline that answers to a slice: the same metric, and threads of the same names,
 * over all of its time. Where there is none, it returns why.
 */
export function baselineSlice(baseline: Profile, profile: Profile, slice: Slice): Slice | string {
  const { name, unit } = profile.metrics[slice.metric];
  const same = baseline.metrics.findIndex((other) => other.name === name && other.unit === unit);
  // A speedscope file keeps only a metric's unit, and calls it "time" or "bytes".
  const usual = baseline.metrics[baseline.defaultMetric];
  const isNameless = usual?.unit === unit && [name, usual.name].some((one) => one === "time" || one === "bytes");
  const metric = same < 0 && isNameless ? baseline.defaultMetric : same;
  if (metric < 0) {
    return `The baseline has no metric “${name}”. It has ${baseline.metrics.map((other) => `“${other.name}”`).join(", ")}.`;
  }
  const names = new Set(slice.threads.map((thread) => profile.threads[thread]?.name));
  const threads = baseline.threads.flatMap((thread, index) => (names.has(thread.name) ? index : []));
  if (names.size > 0 && threads.length === 0) return "The baseline has no thread named like the chosen ones.";
  return { metric, threads, range: null };
}

export interface Comparison {
  before: Analysis;
  after: Analysis;
  pairing: Pairing;
  /** Each side weighed by its number of samples. */
  counts: Record<Side, Analysis>;
  /** What the baseline's weights are multiplied by. */
  scale: number;
}

/** Normalising scales the baseline to the newer profile's total, so that shares are compared. */
export function compare(before: Analysis, after: Analysis, pairing: Pairing, normalised: boolean): Comparison {
  const scale = normalised && before.total !== 0 && after.total !== 0 ? after.total / before.total : 1;
  return { before, after, pairing, scale, counts: { before: counted(before), after: counted(after) } };
}

function counted(analysis: Analysis): Analysis {
  const { profile, shapes, slice } = analysis;
  return countOf(profile, slice.metric) === slice.metric ? analysis : new Analysis(shapes, { ...slice, counts: true });
}

export interface Change {
  key: number;
  selfBefore: number;
  selfAfter: number;
  totalBefore: number;
  totalAfter: number;
  /** A change that is no larger than this may be due to sampling alone. */
  selfNoise: number;
  totalNoise: number;
}

/** Every function of either profile, the greatest change in self first, then in total. */
export function changes({ before, after, pairing, scale, counts }: Comparison): Change[] {
  const [older, newer] = [before.rankFuncs(pairing.before), after.rankFuncs(pairing.after)];
  const olderCounts = counts.before === before ? older : counts.before.rankFuncs(pairing.before);
  const newerCounts = counts.after === after ? newer : counts.after.rankFuncs(pairing.after);
  const figures = (cost: "self" | "total", key: number) => {
    const [was, now] = [(older[cost][key] ?? 0) * scale, newer[cost][key] ?? 0];
    return [was, now, noise(was, olderCounts[cost][key] ?? 0, now, newerCounts[cost][key] ?? 0)];
  };
  const rows = Array.from(new Set([...newer.order, ...older.order]), (key) => {
    const [selfBefore, selfAfter, selfNoise] = figures("self", key);
    const [totalBefore, totalAfter, totalNoise] = figures("total", key);
    return { key, selfBefore, selfAfter, selfNoise, totalBefore, totalAfter, totalNoise };
  });
  const inSelf = (row: Change) => Math.abs(row.selfAfter - row.selfBefore);
  const inTotal = (row: Change) => Math.abs(row.totalAfter - row.totalBefore);
  return rows.sort((a, b) => inSelf(b) - inSelf(a) || inTotal(b) - inTotal(a));
}

/** A node of one side's call tree, which gives weight, a number of samples, or both. */
interface Member {
  side: Side;
  node: TreeNode;
  weighs: boolean;
  counts: boolean;
}

/**
 * A node of both call trees; `func` is a key of the pairing. Its total is the sum of both sides,
 * so that code which went away is as visible as code which is new.
 */
export class DiffNode extends TreeNode {
  before = 0;
  after = 0;
  private readonly samples = { before: 0, after: 0 };
  private readonly members: Member[] = [];

  constructor(
    private readonly comparison: Comparison,
    parent: TreeNode | null,
    key: number,
    inlined: boolean,
  ) {
    super(parent, key, inlined);
  }

  get noise(): number {
    return noise(this.before, this.samples.before, this.after, this.samples.after);
  }

  add(member: Member): void {
    const { side, node, weighs, counts } = member;
    this.members.push(member);
    if (weighs) this[side] += node.total * (side === "before" ? this.comparison.scale : 1);
    if (counts) this.samples[side] += node.total;
    this.total = this.before + this.after;
  }

  protected open(): TreeNode[] {
    const children = new Map<number, DiffNode>();
    for (const member of this.members) {
      for (const node of member.node.children()) {
        const func = this.comparison.pairing[member.side][node.func];
        const key = childKey(func, node.inlined);
        const child = children.get(key) ?? new DiffNode(this.comparison, this, func, node.inlined);
        children.set(key, child);
        child.add({ ...member, node });
      }
    }
    return [...children.values()];
  }
}

export function diffTree(comparison: Comparison, inverted: boolean, collapseRecursion: boolean): DiffNode {
  const root = new DiffNode(comparison, null, 0, false);
  for (const side of ["before", "after"] as const) {
    for (const analysis of new Set([comparison[side], comparison.counts[side]])) {
      const node = callTree(analysis.byFunction(collapseRecursion), inverted);
      root.add({ side, node, weighs: analysis === comparison[side], counts: analysis === comparison.counts[side] });
    }
  }
  return root;
}
