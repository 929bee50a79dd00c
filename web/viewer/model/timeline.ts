import { perObject } from "./lazy.ts";
import type { Profile, Thread } from "./profile.ts";
import type { Span } from "./view.ts";

export interface Track {
  thread: number;
  label: string;
  weight: number;
}

export interface Process {
  label: string;
  weight: number;
  tracks: Track[];
}

function threadLabel({ name, tid }: Thread): string {
  return name || (tid === 0 ? "Samples" : `Thread ${tid}`);
}

/** A thread's name with its id, since a pool's threads share their name. */
export function threadTitle(thread: Thread): string {
  const label = threadLabel(thread);
  return thread.tid === 0 || label.split(/\D+/).includes(String(thread.tid)) ? label : `${label} (${thread.tid})`;
}

export function processLabel({ process, pid }: Thread): string {
  return pid === 0 ? process || "Process" : `${process || "Process"} (${pid})`;
}

/** Each thread's total in a metric. */
const threadTotals = perObject((profile: Profile) =>
  perObject((weights: Float64Array) => {
    const { thread } = profile.samples;
    const totals = new Float64Array(profile.threads.length);
    for (let sample = 0; sample < weights.length; sample++) totals[thread[sample]] += weights[sample];
    return totals;
  }),
);

export function grandTotal(profile: Profile, metric: number): number {
  return threadTotals(profile)(profile.weights(metric)).reduce((sum, total) => sum + total, 0);
}

/** The threads by process, the busiest first at both levels. */
export function groupTracks(profile: Profile, metric: number): Process[] {
  const totals = threadTotals(profile)(profile.weights(metric));
  const processes = new Map<number | string, Process>();
  profile.threads.forEach((about, thread) => {
    const { pid, process: name } = about;
    const process = processes.get(pid || name) ?? { label: processLabel(about), weight: 0, tracks: [] };
    processes.set(pid || name, process);
    process.weight += totals[thread];
    process.tracks.push({ thread, label: threadTitle(about), weight: totals[thread] });
  });
  const busiest = (a: { weight: number }, b: { weight: number }) => b.weight - a.weight;
  for (const process of processes.values()) process.tracks.sort(busiest);
  return [...processes.values()].sort(busiest);
}

/** Splits the rows of a table by their thread. A thread's rows mostly follow each other, so it works by runs. */
function rowsByThread(threadOfRow: Int32Array, threads: number): Int32Array[] {
  const counts = new Int32Array(threads);
  for (let start = 0, end = 0; start < threadOfRow.length; start = end) {
    end = endOfRun(threadOfRow, start);
    counts[threadOfRow[start]] += end - start;
  }
  const lists = Array.from(counts, (count) => new Int32Array(count));
  counts.fill(0);
  for (let row = 0; row < threadOfRow.length; ) {
    const thread = threadOfRow[row];
    const list = lists[thread];
    let at = counts[thread];
    while (row < threadOfRow.length && threadOfRow[row] === thread) list[at++] = row++;
    counts[thread] = at;
  }
  return lists;
}

function endOfRun(column: Int32Array, start: number): number {
  let end = start + 1;
  while (end < column.length && column[end] === column[start]) end++;
  return end;
}

function isInOrder(rows: Int32Array, time: Float64Array): boolean {
  for (let at = 1; at < rows.length; at++) if (time[rows[at - 1]] > time[rows[at]]) return false;
  return true;
}

/** Each thread's samples, in order of time. */
export const samplesByThread = perObject(({ samples: { thread, time }, threads }: Profile) =>
  rowsByThread(thread, threads.length).map((list) =>
    time.length === 0 || isInOrder(list, time) ? list : list.sort((a, b) => time[a] - time[b] || a - b),
  ),
);

export const markersByThread = perObject(({ markers, threads }: Profile) =>
  rowsByThread(markers.thread, threads.length),
);

/** How long a sample lasts: the recording's interval, or else the usual gap between samples. */
export const sampleInterval = perObject((profile: Profile): number => {
  if (profile.interval > 0) return profile.interval;
  const { time } = profile.samples;
  const busiest = samplesByThread(profile).reduce((a, b) => (b.length > a.length ? b : a), new Int32Array());
  const gaps = Float64Array.from(busiest.subarray(1, 1000), (sample, at) => time[sample] - time[busiest[at]]);
  const lasting = gaps.filter((gap) => gap > 0).sort();
  return lasting[lasting.length >> 1] ?? 1;
});

/** From the first sample to the end of the last; null when the recording has no times. */
export const timeSpan = perObject((profile: Profile): Span | null => {
  const { time } = profile.samples;
  let from = Infinity;
  let to = -Infinity;
  for (let sample = 0; sample < time.length; sample++) {
    if (time[sample] < from) from = time[sample];
    if (time[sample] > to) to = time[sample];
  }
  return from < to && Number.isFinite(to - from) ? [from, to + sampleInterval(profile)] : null;
});

const lastHistograms = perObject((_: Profile) => new Map<number, { metric: number; sums: Float64Array }>());

/** Sums a thread's weights in equal parts of the recording. The last of each thread is kept. */
export function histogram(profile: Profile, metric: number, thread: number, bins: number): Float64Array {
  const last = lastHistograms(profile).get(thread);
  if (last?.metric === metric && last.sums.length === bins) return last.sums;
  const sums = histogramOf(profile, metric, thread, bins);
  lastHistograms(profile).set(thread, { metric, sums });
  return sums;
}

/** A histogram of the stacks that `counted` chooses. */
export function histogramOf(profile: Profile, metric: number, thread: number, bins: number, counted?: Uint8Array) {
  const { time, stack } = profile.samples;
  const weights = profile.weights(metric);
  const [from, to] = timeSpan(profile) ?? [0, 1];
  const samples = samplesByThread(profile)[thread];
  const sums = new Float64Array(bins);
  const scale = bins / (to - from);
  const length = sampleInterval(profile) * scale;
  for (let at = 0; at < samples.length; at++) {
    const sample = samples[at];
    if (counted && !counted[stack[sample]]) continue;
    // A sample that straddles two bins is shared by them, or a steady thread would look ragged.
    const start = (time[sample] - from) * scale;
    const bin = start | 0;
    const beyond = start + length > bin + 1 ? weights[sample] * (1 - (bin + 1 - start) / length) : 0;
    sums[bin] += weights[sample] - beyond;
    if (beyond !== 0 && bin + 1 < bins) sums[bin + 1] += beyond;
  }
  return sums;
}

/** With fewer, a bin would show single samples rather than how busy a thread was. */
const SAMPLES_PER_BIN = 3;

/** How many bins suit tracks of a width, and the heaviest bin of a thread, by which all are scaled. */
export function trackScale(profile: Profile, metric: number, thread: number, width: number) {
  const span = timeSpan(profile);
  if (!span || width === 0) return { bins: 1, peak: 1 };
  const samples = (span[1] - span[0]) / sampleInterval(profile);
  const bins = Math.ceil(Math.min(width / 2, samples / SAMPLES_PER_BIN)) || 1;
  return { bins, peak: Math.max(...histogram(profile, metric, thread, bins)) };
}

/** The markers of a thread that come within `reach` of a time, the shortest first. */
export function markersAt(profile: Profile, thread: number, time: number, reach: number): number[] {
  const { start, end } = profile.markers;
  const near = markersByThread(profile)[thread].filter(
    (marker) => start[marker] - reach <= time && time <= end[marker] + reach,
  );
  return [...near].sort((a, b) => end[a] - start[a] - (end[b] - start[b]));
}

/** A plain click chooses these threads alone, or all again; with `toggle` they join or leave the rest. */
export function chooseThreads(chosen: number[], clicked: number[], toggle: boolean): number[] {
  const already = new Set(chosen);
  const allIn = clicked.every((thread) => already.has(thread));
  if (!toggle) return allIn && clicked.length === chosen.length ? [] : clicked;
  for (const thread of clicked) {
    if (allIn) already.delete(thread);
    else already.add(thread);
  }
  return [...already];
}

/** Tells one recording from another by its samples, which no symbols change. */
export const recordingOf = perObject((profile: Profile): string => {
  const { stack, time } = profile.samples;
  const contents = time.length > 0 ? [time[0], time.at(-1)] : grandTotal(profile, 0);
  return [stack.length, profile.threads[0]?.tid, contents].join();
});
