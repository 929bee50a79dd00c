import { type Calls, DROPPED, ROOT } from "./calls.ts";
import type { Box, Viewport } from "./flame.ts";
import { perObject } from "./lazy.ts";
import type { Profile } from "./profile.ts";
import { groupTracks, sampleInterval, samplesByThread, timeSpan } from "./timeline.ts";
import type { Span } from "./view.ts";
import type { Slice } from "./weigh.ts";

/** One thread's samples in order, over the whole recording. They are read in place, since a frame shows few. */
interface Run {
  thread: number;
  depth: number;
  length: number;
  node(at: number): number;
  start(at: number): number;
  end(at: number): number;
}

/** A run under a heading at `row`. */
interface Lane extends Run {
  row: number;
}

/** Stacks along an axis of milliseconds or, where the recording has no times, of weight. */
export interface Chart {
  calls: Calls;
  lanes: Lane[];
  axis: Span;
  timed: boolean;
  rows: number;
}

/** A thread's heading, which has the node ROOT, or a call in it. */
export interface ChartItem {
  thread: number;
  node: number;
}

/** By metric and thread. A change of range, the commonest change, needs no new run. */
const keptRuns = perObject((_: Calls) => new Map<string, Run>());

export function buildChart(profile: Profile, calls: Calls, { metric, threads, range: chosenRange }: Slice): Chart {
  const span = timeSpan(profile);
  const range = span && (chosenRange ?? span);
  const chosen = new Set(threads);
  const lanes: Lane[] = [];
  let rows = 0;
  for (const { thread } of groupTracks(profile, metric).flatMap((process) => process.tracks)) {
    if (chosen.size > 0 && !chosen.has(thread)) continue;
    const run = keptRuns(calls).get(`${metric} ${thread}`) ?? buildRun(profile, calls, metric, thread);
    keptRuns(calls).set(`${metric} ${thread}`, run);
    const [from, to] = range ?? [0, Infinity];
    const first = firstEndingAfter(run, from, 0);
    if (first === run.length || run.start(first) >= to) continue;
    lanes.push({ ...run, row: rows });
    rows += run.depth + 2;
  }
  const axis = range ?? [0, lanes.reduce((most, { end, length }) => Math.max(most, end(length - 1)), 0)];
  return { calls, lanes, axis, timed: range !== null, rows };
}

function buildRun(profile: Profile, calls: Calls, metric: number, thread: number): Run {
  const { stack, time } = profile.samples;
  const weights = profile.weights(metric);
  const samples = samplesByThread(profile)[thread];
  const { shown, depth } = shownAmong(samples, stack, weights, calls);
  const position = (at: number) => (shown ? shown[at] : at);
  const length = (shown ?? samples).length;
  const run = { thread, depth, length, node: (at: number) => calls.nodeOfStack[stack[samples[position(at)]]] };
  if (!timeSpan(profile)) {
    const sums = new Float64Array(length + 1);
    for (let at = 0; at < length; at++) sums[at + 1] = sums[at] + weights[samples[position(at)]];
    return { ...run, start: (at) => sums[at], end: (at) => sums[at + 1] };
  }
  const interval = sampleInterval(profile);
  const start = (at: number) => time[samples[position(at)]];
  const end = (at: number) => {
    // A sample lasts until the next, unless the thread stopped running in between.
    const next = position(at) + 1 < samples.length ? time[samples[position(at) + 1]] : Infinity;
    return next - start(at) <= 2 * interval ? next : start(at) + interval;
  };
  return { ...run, start, end };
}

/** The positions of the samples that are drawn, or undefined when all are, and their greatest depth. */
function shownAmong(
  samples: Int32Array,
  stack: Int32Array,
  weights: Float64Array,
  { nodeOfStack, depth: depths }: Calls,
) {
  let shown: Int32Array | undefined;
  let count = 0;
  let depth = 0;
  for (let at = 0; at < samples.length; at++) {
    const node = nodeOfStack[stack[samples[at]]];
    if (node === DROPPED || weights[samples[at]] <= 0) {
      shown ??= samples.map((_, position) => position);
      continue;
    }
    if (shown) shown[count] = at;
    count++;
    depth = Math.max(depth, depths[node]);
  }
  return { shown: shown?.subarray(0, count), depth };
}

/** The first position, from `from` on, whose sample ends after `bound`. */
function firstEndingAfter({ end, length }: Run, bound: number, from: number): number {
  let [low, high] = [from, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (end(middle) > bound) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** In pixels. Where samples are closer than this, one stands for its neighbours. */
const GRAIN = 4;

/** Lays out the visible part of a chart, at a cost that depends on its pixels and not its samples. */
export function layoutChart(chart: Chart, viewport: Viewport): Box<ChartItem>[] {
  return chart.lanes
    .filter((lane) => lane.row <= viewport.lastRow && lane.row + lane.depth >= viewport.firstRow)
    .flatMap((lane) => layoutLane(chart, lane, viewport));
}

function layoutLane(
  { calls, axis }: Chart,
  lane: Lane,
  { zoom, width, firstRow, lastRow }: Viewport,
): Box<ChartItem>[] {
  const { thread, start, end } = lane;
  const length = axis[1] - axis[0];
  const [left, right] = zoom.map((part) => axis[0] + part * length);
  const grain = (GRAIN * (right - left)) / width;
  const top = Math.max(1, firstRow - lane.row);
  const boxes: Box<ChartItem>[] = [{ row: lane.row, from: 0, to: 1, item: { thread, node: ROOT } }];
  /** The boxes of the sample before, from the top visible row down. */
  const open: (Box<ChartItem> & { item: ChartItem })[] = [];
  const path: number[] = [];
  let reached = -Infinity;
  for (let at = firstEndingAfter(lane, left, 0); at < lane.length && start(at) < right; ) {
    const next = firstEndingAfter(lane, start(at) + grain, at + 1);
    const from = Math.max(0, (start(at) - axis[0]) / length);
    const to = Math.min(1, (end(next - 1) - axis[0]) / length);
    let visible = 0;
    for (let node = lane.node(at); calls.depth[node] >= top; node = calls.parent[node]) {
      if (lane.row + calls.depth[node] > lastRow) continue;
      path[calls.depth[node] - top] = node;
      visible++;
    }
    let shared = 0;
    const joins = start(at) - reached < grain / 4 && visible > 0;
    while (
      joins &&
      shared < Math.min(visible, open.length) &&
      sameCall(calls, open[shared].item.node, path[shared], shared === 0)
    ) {
      open[shared++].to = to;
    }
    open.length = shared;
    for (let level = shared; level < visible; level++) {
      open.push({ row: lane.row + top + level, from, to, item: { thread, node: path[level] } });
      boxes.push(open[level]);
    }
    reached = end(next - 1);
    at = next;
  }
  return boxes;
}

/** Whether two nodes of one depth are the same function and, if asked, have the same callers. */
function sameCall(calls: Calls, first: number, second: number, withCallers: boolean): boolean {
  for (let a = first, b = second; a !== b; a = calls.parent[a], b = calls.parent[b]) {
    if (calls.func[a] !== calls.func[b] || calls.inlined[a] !== calls.inlined[b]) return false;
    if (!withCallers) break;
  }
  return true;
}
