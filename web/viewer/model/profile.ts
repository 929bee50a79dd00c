/** A resolved profile, as in the Go package `profile`. Row 0 of every table of columns means "none". */
export interface Profile {
  /** The columns as they were encoded, kept for saving a report. */
  bytes: Uint8Array;
  name: string;
  format: string;
  facts: { name: string; value: string }[];
  warnings: string[];
  /** Crash text with its frames resolved; empty for a recording. */
  text: string;
  crash?: Crash;
  /** The view that a saved report was saved with, as JSON; usually empty. */
  savedView: string;
  /** Milliseconds between samples; 0 is unknown. */
  interval: number;
  string(id: number): string;
  modules: Module[];
  funcs: Columns<"module" | "name" | "linkage" | "file" | "flags" | "also">;
  /** A site is a line in a function. For an inlined function, `outer` is the site of the call. */
  sites: Columns<"func" | "file" | "line" | "outer">;
  /**
   * `address` is as recorded, and 0 for a frame that is only a name. `resolved` and `funcStart` count from the
   * module's start, and `funcSize` is 0 where the function's bounds are unknown.
   */
  frames: Columns<"site" | "label" | "found" | "module"> &
    Record<"address" | "resolved" | "funcStart" | "funcSize", BigUint64Array>;
  stacks: Columns<"parent" | "frame">;
  threads: Thread[];
  metrics: Metric[];
  defaultMetric: number;
  /** `time` is in milliseconds, and empty when the recording has no times. */
  samples: Columns<"stack" | "thread"> & { time: Float64Array };
  weights(metric: number): Float64Array;
  markers: Columns<"thread" | "name"> & { start: Float64Array; end: Float64Array };
}

export interface Crash {
  /** The system's name for what happened, the same in plain words, and the fault's address in hex. Each may be empty. */
  reason: string;
  explanation: string;
  address: string;
  /** The sample that crashed, or -1. */
  crashed: number;
  /** It is a core dump or a minidump, and not text. */
  isDump: boolean;
  /** How many frames of a very deep stack a frame stands for, or 0 if it is a real one. */
  leftOut(frame: number): number;
  /** The modules whose callers the frame pointer gave, for want of their unwind rules. */
  withoutRules: string[];
  /** A report holds variables only if the user asked for them. */
  hasSavedVariables: boolean;
  savedVariables(sample: number, depth: number): Variable[];
}

/** The values of `frames.found`. */
export const FOUND = ["", "context", "cfi", "frame-pointer", "scan", "text"];

/** What a dump holds of one frame. */
export interface FrameState {
  registers: { name: string; value: string }[];
  variables: Variable[];
}

export interface Variable {
  /** A position in the frame's inline chain, innermost first. */
  call: number;
  name: string;
  type: string;
  value: string;
  argument: boolean;
}

export type Columns<Name extends string> = Record<Name, Int32Array>;

export type Status = "matched" | "guessed" | "mismatch" | "ambiguous" | "missing";

export interface Module {
  name: string;
  path: string;
  arch: string;
  id: string;
  /** Hex, since a number would round an address. */
  start: string;
  end: string;
  group: string;
  status: Status;
  files: string[];
  rejected: { file: string; id: string }[];
  /** The weight, in the default metric, of the samples with a frame here, and with an unknown one. */
  samples: number;
  unnamed: number;
  /** Only a stripped binary or another input's pack is used, and that leaves samples unnamed. */
  needsDebugFile: boolean;
  hint: string;
  notes: string[];
  fetch: string;
}

export interface Thread {
  name: string;
  process: string;
  pid: number;
  tid: number;
}

export interface Metric {
  name: string;
  /** Spelled as in pprof: count, nanoseconds, bytes. */
  unit: string;
}

/** The bits of `funcs.flags`. */
export const UNKNOWN = 1;
export const PSEUDO = 4;
export const GUESSED = 8;
