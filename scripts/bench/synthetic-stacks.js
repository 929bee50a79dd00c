// A synthetic V8 profile, which both symdrop and speedscope read.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheDir } from "../lib/paths.js";

const FUNCTIONS = 5000;
const DEEPEST = 40;

/** @typedef {{id: number, callFrame: object, children: number[]}} ProfileNode */

/** Returns the same run of numbers from 0 to 1 every time. */
function seededRandom() {
  let state = 1;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
}

/**
 * Grows a tree in which each new stack leaves an earlier one near its end, for one to three calls.
 * @param {number} stacks
 * @param {() => number} random
 */
function growTree(stacks, random) {
  /** @type {ProfileNode[]} */
  const nodes = [{ id: 1, callFrame: { functionName: "(root)", url: "", lineNumber: -1 }, children: [] }];
  const [parents, depths] = [[0], [0]];
  /** @type {Set<number>} */
  const calls = new Set();
  /** @param {number} parent */
  const call = (parent) => {
    let func = Math.floor(FUNCTIONS * random() ** 2);
    while (calls.has(parent * FUNCTIONS + func)) func = (func + 1) % FUNCTIONS;
    calls.add(parent * FUNCTIONS + func);
    const callFrame = { functionName: `unit${func % 97}::work${func}`, url: `unit${func % 97}.js`, lineNumber: func };
    nodes[parent].children.push(nodes.push({ id: nodes.length + 1, callFrame, children: [] }));
    parents.push(parent);
    return depths.push(depths[parent] + 1) - 1;
  };
  const leaves = [call(0)];
  while (leaves.length < stacks) {
    let node = parents[leaves[Math.floor(leaves.length * random())]];
    while (depths[node] > DEEPEST - 3) node = parents[node];
    for (let more = 1 + Math.floor(3 * random()); more > 0; more--) node = call(node);
    leaves.push(node);
  }
  return { nodes, leaves };
}

/**
 * Writes, once, a profile in which every one of the distinct stacks has a sample.
 * @param {number} sampleCount
 * @param {number} stacks
 */
export function syntheticStacks(sampleCount, stacks) {
  const path = join(cacheDir("bench"), `synthetic-${sampleCount}-${stacks}.cpuprofile`);
  if (existsSync(path)) return path;
  const random = seededRandom();
  const { nodes, leaves } = growTree(stacks, random);
  const every = sampleCount / stacks;
  const samples = Array.from({ length: sampleCount }, (_, at) => {
    return 1 + leaves[at % every === 0 ? at / every : Math.floor(stacks * random() ** 3)];
  });
  const timeDeltas = samples.map(() => 1000);
  writeFileSync(path, JSON.stringify({ nodes, startTime: 0, endTime: 1000 * (sampleCount + 1), samples, timeDeltas }));
  return path;
}
