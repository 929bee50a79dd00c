// Orders the nodes of a control-flow graph so that every edge leads forwards, or back to the head
// of a loop that holds it. This is Bourdoncle's weak topological order.

/**
 * A node, or a loop: a list whose first item is the node at its head.
 * @typedef {number | Loop} Item
 * @typedef {{items: Item[], members: Set<number>}} Loop
 */

/**
 * Nodes that no root leads to are left out. Of a node's successors, the last is placed nearest.
 * @param {number[][]} successors
 * @param {number[]} roots
 * @returns {Item[]}
 */
export function nestLoops(successors, roots) {
  /** @type {number[][]} */
  const predecessors = successors.map(() => []);
  successors.forEach((targets, node) => {
    for (const target of targets) predecessors[target].push(node);
  });

  /** @type {(roots: number[], among: Set<number>) => Item[]} */
  const order = (roots, among) => {
    const nodes = postorder(successors, roots, among).reverse();
    const unplaced = new Set(nodes);
    return nodes.flatMap((head) => {
      if (!unplaced.delete(head)) return [];
      // In this order, whatever is unplaced and leads to the head is in a cycle with it.
      const members = new Set([head]);
      for (const member of members) {
        for (const source of predecessors[member]) if (unplaced.delete(source)) members.add(source);
      }
      if (members.size === 1 && !successors[head].includes(head)) return head;
      const body = new Set([...members].slice(1));
      return { items: [head, ...order(successors[head], body)], members };
    });
  };
  return order(roots, new Set(successors.keys()));
}

/**
 * @param {number[][]} successors
 * @param {number[]} roots
 * @param {Set<number>} unvisited is used up
 */
function postorder(successors, roots, unvisited) {
  const finished = [];
  // A function can have more pieces than JavaScript has stack.
  const path = [{ node: -1, next: roots.values() }];
  for (let top = path[0]; top; top = path[path.length - 1]) {
    const { value: node, done } = top.next.next();
    if (done) {
      path.pop();
      if (top.node >= 0) finished.push(top.node);
    } else if (unvisited.delete(node)) path.push({ node, next: successors[node].values() });
  }
  return finished;
}
