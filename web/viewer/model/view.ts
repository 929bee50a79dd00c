import type { CallRef } from "./crash.ts";
import { type FuncRef, isSameRef } from "./funcs.ts";

/**
 * One step of narrowing, which is also one breadcrumb. `inlines` says that it was taken with inlined functions shown,
 * so that a focus keeps the samples of the function's inlined copies when they no longer are.
 */
export type Step =
  { kind: "focus" | "hide"; func: FuncRef; inlines?: boolean } | { kind: "hideModule" | "onlyModule"; module: string };

export type Span = readonly [from: number, to: number];

/**
 * Everything that the user has chosen to see. It is plain data that names things rather than
 * numbering them, so it can go into the browser's history and a saved report, and it still fits
 * when more symbols replace the profile.
 */
export interface View {
  /** Empty is the first tab, and the default metric. */
  tab: string;
  metric: string;
  /** The recording that `threads`, `range`, `call` and `zoom` are of. Views that were saved earlier leave it empty. */
  recording: string;
  /** Positions in `Profile.threads`. Empty is all of them. */
  threads: number[];
  /** In milliseconds; the end is left out. */
  range: Span | null;
  steps: Step[];
  inlines: boolean;
  /** Only the user's code has frames. The pattern says what that is; an empty one leaves it to a guess. */
  mine: boolean;
  minePattern: string;
  collapseRecursion: boolean;
  inverted: boolean;
  grouping: Grouping;
  /** What the flame graph's first rows are. */
  rooting: Rooting;
  /** By a table's label, the order that was chosen for it. */
  sorts: Record<string, Sort>;
  normalised: boolean;
  search: string;
  selected: FuncRef | null;
  /** The selected line, or with line 0 only the file. */
  place: { file: string; line: number } | null;
  /** The selected call of a crash. */
  call: CallRef | null;
  /** The part of a graph's width that is shown. */
  zoom: Span;
}

export type Grouping = "function" | "module" | "group";

export type Rooting = "merged" | "program" | "process" | "thread";

export interface Sort {
  /** Of the column. */
  title: string;
  falling: boolean;
}

export const WHOLE: Span = [0, 1];

export const FIRST_VIEW: View = {
  tab: "",
  metric: "",
  recording: "",
  threads: [],
  range: null,
  steps: [],
  inlines: false,
  mine: false,
  minePattern: "",
  collapseRecursion: false,
  inverted: false,
  grouping: "function",
  rooting: "merged",
  sorts: {},
  normalised: true,
  search: "",
  selected: null,
  place: null,
  call: null,
  zoom: WHOLE,
};

const RESHAPING = [
  "tab",
  "metric",
  "threads",
  "range",
  "steps",
  "inlines",
  "mine",
  "minePattern",
  "collapseRecursion",
  "inverted",
  "rooting",
];

/** These change bit by bit: with each arrow key, letter or turn of the wheel. */
const GRADUAL = ["selected", "place", "call", "search", "zoom"];

export function isGradual(change: Partial<View>): boolean {
  return Object.keys(change).every((key) => GRADUAL.includes(key));
}

/** A change that redraws the graphs ends their zoom. */
export function applyChange(view: View, change: Partial<View>): View {
  return { ...view, zoom: RESHAPING.some((key) => key in change) ? WHOLE : view.zoom, ...change };
}

/** Whether any sample or call is left out. */
export function isNarrowed({ steps, threads, range }: View): boolean {
  return steps.length > 0 || threads.length > 0 || range !== null;
}

export function addStep(steps: Step[], step: Step): Step[] {
  const repeats = (other: Step) =>
    "func" in step && "func" in other
      ? other.kind === step.kind && isSameRef(other.func, step.func)
      : JSON.stringify(other) === JSON.stringify(step);
  return steps.some(repeats) ? steps : [...steps, step];
}

type Check = (value: unknown) => boolean;

const is = (type: string) => (value: unknown) => typeof value === type;
const listOf = (check: Check) => (value: unknown) => Array.isArray(value) && value.every(check);
const shaped = (fields: Record<string, Check>) => (value: unknown) =>
  value instanceof Object && Object.entries(fields).every(([key, check]) => check(Reflect.get(value, key)));
const oneOf = (...allowed: string[]) => {
  return (value: unknown) => allowed.includes(value as string);
};
const isSpan: Check = (value) =>
  Array.isArray(value) && value.length === 2 && value.every(Number.isFinite) && value[0] < value[1];
const isAnchor = shaped({
  recording: is("string"),
  frame: Number.isInteger,
  address: (address) => /^\d+$/.test(String(address)),
});
const isFunc = shaped({
  module: is("string"),
  name: is("string"),
  linkage: is("string"),
  home: (home) => home === undefined || typeof home === "string",
  hint: Number.isInteger,
  anchor: (anchor) => anchor === undefined || isAnchor(anchor),
});
const isSort = shaped({ title: is("string"), falling: is("boolean") });
const isFuncStep = shaped({ kind: oneOf("focus", "hide"), func: isFunc });
const isModuleStep = shaped({ kind: oneOf("hideModule", "onlyModule"), module: is("string") });

const CHECKS: Record<keyof View, Check> = {
  tab: is("string"),
  metric: is("string"),
  recording: is("string"),
  threads: listOf(Number.isInteger),
  range: isSpan,
  steps: listOf((step) => isFuncStep(step) || isModuleStep(step)),
  inlines: is("boolean"),
  mine: is("boolean"),
  minePattern: is("string"),
  collapseRecursion: is("boolean"),
  inverted: is("boolean"),
  grouping: oneOf("function", "module", "group"),
  rooting: oneOf("merged", "program", "process", "thread"),
  sorts: (sorts) => sorts instanceof Object && Object.values(sorts).every(isSort),
  normalised: is("boolean"),
  search: is("string"),
  selected: isFunc,
  place: shaped({ file: is("string"), line: Number.isInteger }),
  call: listOf(Number.isInteger),
  zoom: isSpan,
};

/** Reads a view that any version saved. What is absent or malformed is as in the first view. */
export function parseView(json: string): View {
  try {
    const saved = Object.entries(JSON.parse(json));
    const valid = saved.filter(([key, value]) => Object.hasOwn(CHECKS, key) && CHECKS[key as keyof View](value));
    return { ...FIRST_VIEW, ...Object.fromEntries(valid) };
  } catch {
    return FIRST_VIEW;
  }
}
