// A call tree whose first levels say whose samples they are: which program, process or thread.
import { type Calls, DROPPED, ROOT } from "./calls.ts";
import { perObject } from "./lazy.ts";
import type { Profile, Thread } from "./profile.ts";
import { processLabel, samplesByThread, threadTitle } from "./timeline.ts";
import { callTree, TreeNode } from "./tree.ts";
import type { Rooting } from "./view.ts";
import type { Slice, Weighed } from "./weigh.ts";

const programLabel = ({ process, name }: Thread) => process || name || "Process";

/** For each rooting, the labels of its levels. Threads with one label share a box. */
const LEVELS: Record<Rooting, ((thread: Thread) => string)[]> = {
  merged: [],
  program: [programLabel],
  process: [processLabel],
  thread: [processLabel, threadTitle],
};

function sampledThreads(profile: Profile): Thread[] {
  return profile.threads.filter((_, thread) => samplesByThread(profile)[thread].length > 0);
}

/** The rootings that divide a profile, less those that divide it as another does. */
export const usefulRootings = perObject((profile: Profile): Rooting[] => {
  const threads = sampledThreads(profile);
  const [programs, processes] = [programLabel, processLabel].map((labelOf) => new Set(threads.map(labelOf)).size);
  const useful = {
    merged: true,
    program: programs > 1 && programs < processes,
    process: processes > 1,
    thread: threads.length > processes,
  };
  return (Object.keys(useful) as Rooting[]).filter((rooting) => useful[rooting]);
});

/** One thread's weight by the node at which its samples end. */
interface Share {
  thread: Thread;
  total: number;
  ends: Map<number, number>;
}

/** A program, a process or a thread. Its calls are merged only once it is wide enough to draw. */
export class Owner extends TreeNode {
  constructor(
    parent: Owner | null,
    readonly label: string,
    shares: Share[],
    private readonly below: (owner: Owner) => TreeNode[],
  ) {
    super(parent, 0, false);
    this.total = shares.reduce((sum, { total }) => sum + total, 0);
  }

  protected open(): TreeNode[] {
    return this.below(this);
  }
}

/** Returns the tree, and how many levels of owners lie between its root and the calls. */
export function ownedTree(profile: Profile, calls: Calls, slice: Slice, rooting: Rooting, inverted: boolean) {
  // The threads of a lone process need no box for it.
  const levels = LEVELS[rooting].filter(
    (labelOf, level, all) => level === all.length - 1 || new Set(sampledThreads(profile).map(labelOf)).size > 1,
  );
  const ownerOf = (parent: Owner | null, label: string, shares: Share[]): Owner =>
    new Owner(parent, label, shares, (owner) => {
      if (owner.depth === levels.length) return callTree(pathsTo(calls, shares), inverted).children();
      const groups = new Map<string, Share[]>();
      for (const share of shares) {
        const label = levels[owner.depth](share.thread);
        if (!groups.get(label)?.push(share)) groups.set(label, [share]);
      }
      return Array.from(groups, ([label, members]) => ownerOf(owner, label, members));
    });
  return { root: ownerOf(null, "", sharesOf(profile, calls, slice)) as TreeNode, levels: levels.length };
}

function sharesOf(profile: Profile, { nodeOfStack }: Calls, { metric, threads, range }: Slice): Share[] {
  const { stack, time } = profile.samples;
  const weights = profile.weights(metric);
  const [from, to] = range ?? [-Infinity, Infinity];
  const chosen = new Set(threads);
  const sums = new Float64Array(nodeOfStack.length);
  return samplesByThread(profile).flatMap((samples, thread) => {
    if (chosen.size > 0 && !chosen.has(thread)) return [];
    const stacks: number[] = [];
    for (let at = 0; at < samples.length; at++) {
      const sample = samples[at];
      if (time.length > 0 && (time[sample] < from || time[sample] >= to)) continue;
      if (sums[stack[sample]] === 0) stacks.push(stack[sample]);
      sums[stack[sample]] += weights[sample];
    }
    const share = { thread: profile.threads[thread], total: 0, ends: new Map<number, number>() };
    for (const id of stacks) {
      const [node, weight] = [nodeOfStack[id], sums[id]];
      sums[id] = 0;
      if (node === DROPPED) continue;
      share.ends.set(node, (share.ends.get(node) ?? 0) + weight);
      share.total += weight;
    }
    return share.total === 0 ? [] : share;
  });
}

/** Only the calls that lead to some threads' samples, so that a thousand threads do not each cost the whole tree. */
function pathsTo(all: Calls, shares: Share[]): Weighed {
  const rows = new Map([[ROOT, ROOT]]);
  for (const { ends } of shares) {
    for (const end of ends.keys()) for (let node = end; !rows.has(node); node = all.parent[node]) rows.set(node, 0);
  }
  const nodes = Int32Array.from(rows.keys()).sort();
  const count = nodes.length;
  for (let row = 0; row < count; row++) rows.set(nodes[row], row);
  const rowOf = (node: number) => rows.get(node) ?? ROOT;
  const picked = (column: Int32Array | Uint8Array) => nodes.map((node) => column[node]);
  const calls: Calls = {
    count,
    parent: picked(all.parent).map(rowOf),
    firstChild: new Int32Array(count),
    nextSibling: new Int32Array(count),
    depth: picked(all.depth),
    func: picked(all.func),
    site: picked(all.site),
    inlined: new Uint8Array(picked(all.inlined)),
    nodeOfStack: new Int32Array(),
  };
  const self = new Float64Array(count);
  for (const { ends } of shares) for (const [node, weight] of ends) self[rowOf(node)] += weight;
  const total = self.slice();
  for (let row = count - 1; row > ROOT; row--) {
    const parent = calls.parent[row];
    total[parent] += total[row];
    calls.nextSibling[row] = calls.firstChild[parent];
    calls.firstChild[parent] = row;
  }
  return { calls, self, total };
}
