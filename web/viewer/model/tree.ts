import { outermostNodes, ROOT } from "./calls.ts";
import type { Weighed } from "./weigh.ts";

/**
 * A node of a call tree as it is shown, with siblings of one function merged. Its children are
 * worked out when first asked for, so a view pays only for what is open or wide enough to draw.
 */
export abstract class TreeNode {
  total = 0;
  self = 0;
  readonly depth: number;
  private opened?: TreeNode[];

  constructor(
    readonly parent: TreeNode | null,
    readonly func: number,
    readonly inlined: boolean,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  /** Heaviest first. */
  children(): TreeNode[] {
    this.opened ??= this.freshChildren();
    return this.opened;
  }

  /** Every node below, each before its children. None is kept, since a whole tree can have millions. */
  *descendants(): Generator<TreeNode> {
    const waiting = this.freshChildren().reverse();
    for (let node = waiting.pop(); node; node = waiting.pop()) {
      yield node;
      for (const child of node.freshChildren().reverse()) waiting.push(child);
    }
  }

  private freshChildren(): TreeNode[] {
    return this.open().sort((a, b) => b.total - a.total || a.func - b.func);
  }

  protected abstract open(): TreeNode[];
}

/** Tells apart the children of one node. */
export function childKey(func: number, inlined: number | boolean): number {
  return 2 * func + Number(inlined);
}

class Callee extends TreeNode {
  private readonly members: number[] = [];

  constructor(
    private readonly weighed: Weighed,
    parent: TreeNode | null,
    func: number,
    inlined: boolean,
  ) {
    super(parent, func, inlined);
  }

  add(node: number): void {
    this.members.push(node);
    this.total += this.weighed.total[node];
    this.self += this.weighed.self[node];
  }

  protected open(): TreeNode[] {
    const { calls, total } = this.weighed;
    const children = new Map<number, Callee>();
    for (const member of this.members) {
      for (let node = calls.firstChild[member]; node !== ROOT; node = calls.nextSibling[node]) {
        if (total[node] === 0) continue;
        const key = childKey(calls.func[node], calls.inlined[node]);
        let child = children.get(key);
        if (!child) {
          child = new Callee(this.weighed, this, calls.func[node], calls.inlined[node] === 1);
          children.set(key, child);
        }
        child.add(node);
      }
    }
    return [...children.values()];
  }
}

class Caller extends TreeNode {
  /** Where each of this node's stacks goes on, and what that stack weighs. */
  private readonly onward: number[] = [];
  private readonly weights: number[] = [];

  constructor(
    private readonly weighed: Weighed,
    parent: TreeNode | null,
    func: number,
    inlined: boolean,
  ) {
    super(parent, func, inlined);
  }

  add(onward: number, weight: number): void {
    this.total += weight;
    if (onward === ROOT) return;
    this.onward.push(onward);
    this.weights.push(weight);
  }

  protected open(): TreeNode[] {
    const { calls } = this.weighed;
    const children = new Map<number, Caller>();
    for (let at = 0; at < this.onward.length; at++) {
      const node = this.onward[at];
      const key = childKey(calls.func[node], calls.inlined[node]);
      let child = children.get(key);
      if (!child) {
        child = new Caller(this.weighed, this, calls.func[node], calls.inlined[node] === 1);
        children.set(key, child);
      }
      child.add(calls.parent[node], this.weights[at]);
      // The rows under the root are where the samples end.
      if (!this.parent) child.self = child.total;
    }
    return [...children.values()];
  }
}

/** The tree from the outermost callers down or, inverted, from where the samples end upward. */
export function callTree(weighed: Weighed, inverted: boolean): TreeNode {
  if (!inverted) {
    const root = new Callee(weighed, null, 0, false);
    root.add(ROOT);
    return root;
  }
  const root = new Caller(weighed, null, 0, false);
  for (let node = 1; node < weighed.calls.count; node++)
    if (weighed.self[node] !== 0) root.add(node, weighed.self[node]);
  return root;
}

/** Finds a function in `callTree(weighed, inverted)`, on the heaviest stack that has it. */
export function findHeaviest(root: TreeNode, weighed: Weighed, inverted: boolean, func: number): TreeNode | undefined {
  if (inverted) return root.children().find((leaf) => leaf.func === func);
  const { calls, total } = weighed;
  const heaviest = outermostNodes(calls, func).reduce((a, b) => (a === ROOT || total[b] > total[a] ? b : a), ROOT);
  const path: number[] = [];
  for (let node = heaviest; node !== ROOT; node = calls.parent[node]) {
    path.push(childKey(calls.func[node], calls.inlined[node]));
  }
  const found = path.reduceRight<TreeNode | undefined>(
    (node, key) => node?.children().find((child) => childKey(child.func, child.inlined) === key),
    root,
  );
  return found === root ? undefined : found;
}

/** The rows of a tree table: the root's children, and the children of each open row. */
export function visibleRows(root: TreeNode, open: ReadonlySet<TreeNode>): TreeNode[] {
  const rows: TreeNode[] = [];
  const waiting = [...root.children()].reverse();
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    rows.push(node);
    const children = open.has(node) ? node.children() : [];
    for (let at = children.length - 1; at >= 0; at--) waiting.push(children[at]);
  }
  return rows;
}

/** A node, its heaviest child, that one's heaviest child, and so on. */
export function heaviestPath(from: TreeNode): TreeNode[] {
  const path = [];
  for (let node: TreeNode | undefined = from; node; node = node.children()[0]) path.push(node);
  return path;
}

export function ancestors(of: TreeNode): TreeNode[] {
  const path = [];
  for (let node = of.parent; node; node = node.parent) path.push(node);
  return path;
}
