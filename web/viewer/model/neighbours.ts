// The callers and callees of one function. Under recursion a stack holds a call several times, and counts for it once.
import { type Calls, ROOT } from "./calls.ts";
import { perObject } from "./lazy.ts";
import { childKey, TreeNode } from "./tree.ts";
import type { Weighed } from "./weigh.ts";

/** Numbers the nodes so that those under a node are the `size - 1` that follow it. */
const preorderOf = perObject(({ count, parent }: Calls) => {
  const size = new Int32Array(count).fill(1);
  for (let node = count - 1; node > ROOT; node--) size[parent[node]] += size[node];
  const [position, taken] = [new Int32Array(count), new Int32Array(count)];
  for (let node = 1; node < count; node++) {
    position[node] = position[parent[node]] + 1 + taken[parent[node]];
    taken[parent[node]] += size[node];
  }
  return { position, size };
});

/** The weight of the samples that pass through any of some nodes. */
export function weightThrough({ calls, total }: Weighed, nodes: number[]): number {
  const { position, size } = preorderOf(calls);
  let [weight, covered] = [0, 0];
  for (const node of [...nodes].sort((a, b) => position[a] - position[b])) {
    if (position[node] < covered) continue;
    weight += total[node];
    covered = position[node] + size[node];
  }
  return weight;
}

/** A chain of calls that starts or ends at the function, in all the places where it occurs. */
class Chain extends TreeNode {
  /** For each place, the node that the chain has reached, and its innermost node. */
  readonly ends: number[] = [];
  readonly innermost: number[] = [];

  constructor(
    private readonly weighed: Weighed,
    private readonly upward: boolean,
    parent: TreeNode | null,
    func: number,
    inlined: boolean,
  ) {
    super(parent, func, inlined);
  }

  weigh(): this {
    this.total = weightThrough(this.weighed, this.innermost);
    if (!this.upward) this.self = this.ends.reduce((sum, node) => sum + this.weighed.self[node], 0);
    return this;
  }

  protected open(): TreeNode[] {
    const { calls, total } = this.weighed;
    const children = new Map<number, Chain>();
    const extend = (node: number, innermost: number) => {
      if (node === ROOT || total[innermost] === 0) return;
      const [func, inlined] = [calls.func[node], calls.inlined[node] === 1];
      const child = children.get(childKey(func, inlined)) ?? new Chain(this.weighed, this.upward, this, func, inlined);
      children.set(childKey(func, inlined), child);
      child.ends.push(node);
      child.innermost.push(innermost);
    };
    this.ends.forEach((end, at) => {
      if (this.upward) extend(calls.parent[end], this.innermost[at]);
      else for (let node = calls.firstChild[end]; node !== ROOT; node = calls.nextSibling[node]) extend(node, node);
    });
    return Array.from(children.values(), (child) => child.weigh());
  }
}

/** Two trees whose root is the function: of all that calls it, and of all that it calls. */
export function neighbours(weighed: Weighed, func: number): { callers: TreeNode; callees: TreeNode } {
  const [callers, callees] = [true, false].map((upward) => {
    const root = new Chain(weighed, upward, null, func, false);
    for (let node = 1; node < weighed.calls.count; node++) {
      if (weighed.calls.func[node] !== func) continue;
      root.ends.push(node);
      root.innermost.push(node);
    }
    return root.weigh();
  });
  return { callers, callees };
}
