import type { Analysis } from "./analysis.ts";
import { baseName, funcName, homeOf, moduleOf, qualifierOf } from "./funcs.ts";
import { withoutCloneSuffix } from "./names.ts";
import { distinctDepth, tailOf } from "./paths.ts";
import type { Profile } from "./profile.ts";
import { callTree, childKey, TreeNode } from "./tree.ts";
import type { Slice } from "./weigh.ts";

/** The functions of two profiles under common keys. */
export interface Pairing {
  before: Int32Array;
  after: Int32Array;
  /** For each key, a function that has it: of the newer profile wherever that has one. `home` tells namesakes apart. */
  funcs: { profile: Profile; func: number; home: string }[];
}

/**
 * Pairs by module and readable name, since linkage names can hold a hash of the build. Modules that
 * only one side has count as one, since builds are often told apart by a version in the file's name.
 * Where either side has namesakes, both are paired by source file too.
 * The command line has the same rules, and the tests of both run testdata/pairing.json.
 */
export function pairFuncs(before: Profile, after: Profile): Pairing {
  const older = new Set(before.modules.map(({ name }) => name));
  const shared = new Set(after.modules.map(({ name }) => name).filter((name) => older.has(name)));
  const sides = [after, before].map((profile) => ({
    profile,
    names: Array.from(profile.funcs.name, (_, func) => {
      const module = moduleOf(profile, func).name;
      return `${shared.has(module) ? module : ""}\n${withoutCloneSuffix(funcName(profile, func))}`;
    }),
  }));
  const homes = pairingHomes(sides);
  const keys = new Map<string, number>();
  const funcs: Pairing["funcs"] = [];
  const [afterKeys, beforeKeys] = sides.map(({ profile, names }, side) =>
    Int32Array.from(names, (name, func) => {
      const home = homes[side].get(func) ?? "";
      const key = `${name}\n${home}`;
      if (!keys.has(key)) keys.set(key, funcs.push({ profile, func, home }) - 1);
      return keys.get(key) ?? 0;
    }),
  );
  return { after: afterKeys, before: beforeKeys, funcs };
}

/**
 * For each side, the files of the functions whose name has namesakes on either. Builds are made in different
 * folders, so a file is cut to the fewest trailing parts that keep the files of each side apart.
 */
function pairingHomes(sides: { profile: Profile; names: string[] }[]): Map<number, string>[] {
  const ambiguous = new Set(
    sides.flatMap(({ profile, names }) => names.filter((_, func) => qualifierOf(profile, func))),
  );
  const depths = new Map<string, number>();
  const found = sides.map(({ profile, names }) => {
    const groups = new Map<string, Map<number, string>>();
    names.forEach((name, func) => {
      if (!ambiguous.has(name)) return;
      const home = homeOf(profile, func);
      const group = `${name}\n${baseName(home)}`;
      groups.set(group, (groups.get(group) ?? new Map()).set(func, home));
    });
    for (const [group, members] of groups) {
      const homes = [...members.values()];
      for (const home of homes) depths.set(group, Math.max(depths.get(group) ?? 1, distinctDepth(home, homes)));
    }
    return [...groups];
  });
  return found.map(
    (groups) =>
      new Map(
        groups.flatMap(([group, members]) =>
          Array.from(members, ([func, home]): [number, string] => [func, tailOf(home, depths.get(group) ?? 1)]),
        ),
      ),
  );
}

/**
 * The part of a baseline that answers to a slice: the same metric, and threads of the same names,
 * over all of its time. Where there is none, it returns why.
 */
export function baselineSlice(baseline: Profile, profile: Profile, slice: Slice): Slice | string {
  const { name, unit } = profile.metrics[slice.metric];
  const metric = baseline.metrics.findIndex((other) => other.name === name && other.unit === unit);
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
  /** What the baseline's weights are multiplied by. */
  scale: number;
}

/** Normalising scales the baseline to the newer profile's total, so that shares are compared. */
export function compare(before: Analysis, after: Analysis, pairing: Pairing, normalised: boolean): Comparison {
  const scale = normalised && before.total !== 0 && after.total !== 0 ? after.total / before.total : 1;
  return { before, after, pairing, scale };
}

export interface Change {
  key: number;
  selfBefore: number;
  selfAfter: number;
  totalBefore: number;
  totalAfter: number;
}

/** Every function of either profile, the greatest change in self first, then in total. */
export function changes({ before, after, pairing, scale }: Comparison): Change[] {
  const [older, newer] = [before.rankFuncs(pairing.before), after.rankFuncs(pairing.after)];
  const rows = Array.from(new Set([...newer.order, ...older.order]), (key) => ({
    key,
    selfBefore: (older.self[key] ?? 0) * scale,
    selfAfter: newer.self[key] ?? 0,
    totalBefore: (older.total[key] ?? 0) * scale,
    totalAfter: newer.total[key] ?? 0,
  }));
  const inSelf = (row: Change) => Math.abs(row.selfAfter - row.selfBefore);
  const inTotal = (row: Change) => Math.abs(row.totalAfter - row.totalBefore);
  return rows.sort((a, b) => inSelf(b) - inSelf(a) || inTotal(b) - inTotal(a));
}

/**
 * A node of both call trees; `func` is a key of the pairing. Its total is the sum of both sides,
 * so that code which went away is as visible as code which is new.
 */
export class DiffNode extends TreeNode {
  before = 0;
  after = 0;
  private readonly members = { before: [] as TreeNode[], after: [] as TreeNode[] };

  constructor(
    private readonly comparison: Comparison,
    parent: TreeNode | null,
    key: number,
    inlined: boolean,
  ) {
    super(parent, key, inlined);
  }

  add(side: "before" | "after", node: TreeNode): void {
    this.members[side].push(node);
    this[side] += node.total * (side === "before" ? this.comparison.scale : 1);
    this.total = this.before + this.after;
  }

  protected open(): TreeNode[] {
    const children = new Map<number, DiffNode>();
    for (const side of ["before", "after"] as const) {
      for (const node of this.members[side].flatMap((member) => member.children())) {
        const func = this.comparison.pairing[side][node.func];
        const key = childKey(func, node.inlined);
        const child = children.get(key) ?? new DiffNode(this.comparison, this, func, node.inlined);
        children.set(key, child);
        child.add(side, node);
      }
    }
    return [...children.values()];
  }
}

export function diffTree(comparison: Comparison, inverted: boolean, collapseRecursion: boolean): DiffNode {
  const root = new DiffNode(comparison, null, 0, false);
  for (const side of ["before", "after"] as const) {
    root.add(side, callTree(comparison[side].byFunction(collapseRecursion), inverted));
  }
  return root;
}
