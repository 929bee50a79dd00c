import { findFunc, firstFrames } from "./funcs.ts";
import { perObject } from "./lazy.ts";
import type { Profile } from "./profile.ts";
import type { Step } from "./view.ts";

/**
 * The profile's stacks after narrowing, as a tree in which a parent precedes its children.
 * Siblings of one function are not merged, so it is built in one pass with no hashing, and it
 * holds no weights, so it serves every choice of threads, range and metric.
 */
export interface Calls {
  count: number;
  parent: Int32Array;
  firstChild: Int32Array;
  nextSibling: Int32Array;
  depth: Int32Array;
  func: Int32Array;
  site: Int32Array;
  inlined: Uint8Array;
  /** The node at which each stack ends, or DROPPED. */
  nodeOfStack: Int32Array;
}

export const ROOT = 0;
/** The node of the samples that are left with no frame. */
const FRAMELESS = 1;
/** A stack that does not pass through the functions in focus, or that no sample passes through. */
export const DROPPED = -1;

export interface Focus {
  func: number;
  /** Its inlined copies count even where they are shown as the functions that hold them. */
  inlined: boolean;
}

export interface Narrowing {
  /** Each function is called, at any distance, by the one before. The last becomes the root. */
  focus: Focus[];
  /** By function. What a hidden function costs goes to its nearest caller that is shown. */
  hidden: Uint8Array;
  /** In a comparison, each function's key in the pairing. A focus then names a key. */
  keys?: Int32Array;
}

export interface Shape {
  /** Inlined code counts as itself, and not as the function that holds it. */
  inlines: boolean;
  /** Every line of an inline chain gets a node, even where the chain counts as one function. */
  everyLine?: boolean;
  /** A call of a function that is already on the stack goes back to its first appearance. */
  collapseRecursion?: boolean;
}

/** Finds the steps' functions in a profile. Focus on one that it lacks leaves nothing. */
export function resolveSteps(profile: Profile, steps: Step[]): Narrowing {
  const hiddenModules = new Set(steps.flatMap((step) => (step.kind === "hideModule" ? step.module : [])));
  const keptModules = new Set(steps.flatMap((step) => (step.kind === "onlyModule" ? step.module : [])));
  const hides = profile.modules.map(
    ({ name }) => hiddenModules.has(name) || (keptModules.size > 0 && !keptModules.has(name)),
  );
  const hidden = new Uint8Array(profile.funcs.module.length);
  for (let func = 0; func < hidden.length; func++) hidden[func] = Number(hides[profile.funcs.module[func]]);
  const focus: Focus[] = [];
  for (const step of steps) {
    if (!("func" in step)) continue;
    const func = findFunc(profile, step.func);
    if (step.kind === "hide") hidden[func] = 1;
    else focus.push({ func, inlined: step.inlines === true || firstFrames(profile)[func] === 0 });
  }
  return { focus, hidden };
}

/** Marks the stacks that samples pass through. In a Gecko profile, most may belong to markers alone. */
const sampledStacks = perObject(({ samples: { stack }, stacks: { parent } }: Profile) => {
  const sampled = new Uint8Array(parent.length);
  // With many samples to a stack, finding the few without any would cost more than it saves.
  if (stack.length > 10 * parent.length) return sampled.fill(1);
  for (let sample = 0; sample < stack.length; sample++) {
    for (let id = stack[sample]; !sampled[id]; id = parent[id]) sampled[id] = 1;
  }
  return sampled;
});

export function buildCalls(profile: Profile, { focus, hidden, keys }: Narrowing, shape: Shape): Calls {
  const { stacks, frames, sites } = profile;
  const expand = shape.inlines || shape.everyLine === true;
  const calls = emptyCalls(expand ? countSites(profile) : stacks.frame.length, stacks.frame.length);
  const { nodeOfStack } = calls;
  const focusReached = new Int32Array(nodeOfStack.length);
  const seen = new Uint8Array(hidden.length);
  const chain: number[] = [];
  const sampled = sampledStacks(profile);
  for (let stack = 1; stack < nodeOfStack.length; stack++) {
    if (!sampled[stack]) continue;
    let node = nodeOfStack[stacks.parent[stack]];
    let reached = focusReached[stacks.parent[stack]];
    let length = 0;
    for (let site = frames.site[stacks.frame[stack]]; site !== 0; site = sites.outer[site]) chain[length++] = site;
    for (let link = length - 1; link >= 0; link--) {
      if (reached < focus.length) {
        const counts = shape.inlines || link === length - 1 || focus[reached].inlined;
        const own = sites.func[chain[link]];
        if (counts && (keys ? keys[own] : own) === focus[reached].func) reached++;
      }
      const func = sites.func[chain[shape.inlines ? link : length - 1]];
      if (reached < focus.length || hidden[func] || (!expand && link > 0)) continue;
      const earlier = shape.collapseRecursion && seen[func] ? findAbove(calls, node, func) : ROOT;
      node = earlier || addNode(calls, node, func, chain[link], expand && link < length - 1);
      seen[func] = 1;
    }
    nodeOfStack[stack] = node;
    focusReached[stack] = reached;
  }
  for (let stack = 0; stack < nodeOfStack.length; stack++) {
    if (!sampled[stack] || focusReached[stack] < focus.length) nodeOfStack[stack] = DROPPED;
    else if (nodeOfStack[stack] === ROOT) nodeOfStack[stack] = FRAMELESS;
  }
  return calls;
}

function countSites({ stacks, frames, sites }: Profile): number {
  const lengths = new Int32Array(sites.outer.length);
  for (let site = 1; site < lengths.length; site++) lengths[site] = lengths[sites.outer[site]] + 1;
  let count = 0;
  for (let stack = 1; stack < stacks.frame.length; stack++) count += lengths[frames.site[stacks.frame[stack]]];
  return count;
}

function emptyCalls(nodes: number, stacks: number): Calls {
  const capacity = nodes + FRAMELESS + 1;
  const column = () => new Int32Array(capacity);
  const calls = {
    count: 1,
    parent: column(),
    firstChild: column(),
    nextSibling: column(),
    depth: column(),
    func: column(),
    site: column(),
    inlined: new Uint8Array(capacity),
    nodeOfStack: new Int32Array(stacks),
  };
  addNode(calls, ROOT, 0, 0, false);
  return calls;
}

function addNode(calls: Calls, parent: number, func: number, site: number, inlined: boolean): number {
  const node = calls.count++;
  calls.parent[node] = parent;
  calls.nextSibling[node] = calls.firstChild[parent];
  calls.firstChild[parent] = node;
  calls.depth[node] = calls.depth[parent] + 1;
  calls.func[node] = func;
  calls.site[node] = site;
  calls.inlined[node] = inlined ? 1 : 0;
  return node;
}

function findAbove(calls: Calls, from: number, func: number): number {
  let node = from;
  while (node !== ROOT && calls.func[node] !== func) node = calls.parent[node];
  return node;
}

/** Marks each node that is, or is called by, one for which `wanted` is set. `column` is its function or its site. */
export function nodesUnder(calls: Calls, wanted: Uint8Array, column = calls.func): Uint8Array {
  const under = new Uint8Array(calls.count);
  for (let node = 1; node < calls.count; node++) under[node] = under[calls.parent[node]] | wanted[column[node]];
  return under;
}

/** The nodes of a function that it does not itself call, so that no sample lies under two of them. */
export function outermostNodes(calls: Calls, func: number): number[] {
  const under = new Uint8Array(calls.count);
  const nodes: number[] = [];
  for (let node = 1; node < calls.count; node++) {
    under[node] = under[calls.parent[node]];
    if (calls.func[node] === func && !under[node]) {
      under[node] = 1;
      nodes.push(node);
    }
  }
  return nodes;
}
