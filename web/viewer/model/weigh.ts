import { type Calls, DROPPED, ROOT } from "./calls.ts";
import { sampleCounts } from "./noise.ts";
import type { Profile } from "./profile.ts";
import type { Span } from "./view.ts";

/** Which samples count, and how. */
export interface Slice {
  metric: number;
  /** Empty is all threads. */
  threads: number[];
  range: Span | null;
  /** Weighs by the number of samples behind the metric, which tells how sure it is. */
  counts?: boolean;
}

/** Self is the weight of the samples that end in a thing, and total of those that pass through it. */
export interface Costs {
  self: Float64Array;
  total: Float64Array;
}

/** Calls, with the costs of each node. */
export interface Weighed extends Costs {
  calls: Calls;
}

export function weighStacks(profile: Profile, { metric, threads, range, counts }: Slice): Float64Array {
  const { stack, thread, time } = profile.samples;
  const weights = counts ? sampleCounts(profile, metric) : profile.weights(metric);
  const chosen = new Uint8Array(profile.threads.length).fill(threads.length === 0 ? 1 : 0);
  for (const index of threads) chosen[index] = 1;
  // The whole recording is a range too, so that the loop is already compiled for the first real one.
  const from = range ? range[0] : -Infinity;
  const to = range ? range[1] : Infinity;
  const timed = time.length > 0;
  const sums = new Float64Array(profile.stacks.frame.length);
  for (let sample = 0; sample < stack.length; sample++) {
    const outside = timed && (time[sample] < from || time[sample] >= to);
    sums[stack[sample]] += outside ? 0 : chosen[thread[sample]] * weights[sample];
  }
  return sums;
}

export function weighCalls(calls: Calls, stackWeights: Float64Array): Weighed {
  const self = new Float64Array(calls.count);
  for (let stack = 0; stack < stackWeights.length; stack++) {
    const node = calls.nodeOfStack[stack];
    if (node !== DROPPED) self[node] += stackWeights[stack];
  }
  const total = self.slice();
  for (let node = calls.count - 1; node > ROOT; node--) total[calls.parent[node]] += total[node];
  return { calls, self, total };
}

/** How the nodes of some calls are told apart. It holds no weights, so it serves every slice. */
export interface Keying {
  size: number;
  keyOfNode: Int32Array;
  /** 1 for a node with no ancestor of the same key. Only these count towards a total. */
  outermost: Uint8Array;
}

/** A node's key is `keys[column[node]]`, where `column` is its function or its site. */
export function keyNodes(
  { count, parent, firstChild, nextSibling }: Calls,
  column: Int32Array,
  keys: Int32Array,
): Keying {
  const size = keys.reduce((most, key) => Math.max(most, key), 0) + 1;
  const keyOfNode = new Int32Array(count);
  for (let node = 1; node < count; node++) keyOfNode[node] = keys[column[node]];
  const outermost = new Uint8Array(count);
  const onStack = new Int32Array(size);
  for (let node = firstChild[ROOT]; node !== ROOT; ) {
    outermost[node] = onStack[keyOfNode[node]]++ === 0 ? 1 : 0;
    let next = firstChild[node];
    for (; next === ROOT && node !== ROOT; node = parent[node]) {
      onStack[keyOfNode[node]]--;
      next = nextSibling[node];
    }
    node = next;
  }
  return { size, keyOfNode, outermost };
}

/** Sums costs by key, counting a sample once however often its stack has the key. */
export function tally(nodes: Costs, { size, keyOfNode, outermost }: Keying): Costs {
  const self = new Float64Array(size);
  const total = new Float64Array(size);
  for (let node = 1; node < keyOfNode.length; node++) {
    self[keyOfNode[node]] += nodes.self[node];
    total[keyOfNode[node]] += outermost[node] * nodes.total[node];
  }
  return { self, total };
}

/** The keys that cost anything, by falling self and then falling total. */
export function ranked({ self, total }: Costs): number[] {
  const keys: number[] = [];
  for (let key = 0; key < self.length; key++) if (self[key] !== 0 || total[key] !== 0) keys.push(key);
  return keys.sort((a, b) => self[b] - self[a] || total[b] - total[a]);
}

/** The depth of the deepest node that costs anything. */
export function deepest({ calls, self }: Weighed): number {
  let depth = 0;
  for (let node = 1; node < calls.count; node++) if (self[node] !== 0) depth = Math.max(depth, calls.depth[node]);
  return depth;
}
