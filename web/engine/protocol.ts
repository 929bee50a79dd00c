// The requests of wasm/engine/internal/protocol, and their answers. Addresses are hex strings.
import type {
  Annotation,
  Comparison,
  FileReport,
  Frame,
  Lookup,
  ModuleReport,
  Progress,
  Ranking,
  Regression,
} from "../api/symdrop.d.ts";
import type { FrameState } from "../viewer/model/profile.ts";

export type { FileReport, Progress };

export interface Source {
  id: number;
  /** A path with forward slashes. */
  name: string;
  size: number;
  inFolder: boolean;
  symbolsOnly?: boolean;
  /** It meets a need. It is not listed among the files, and serves only a module with its id. */
  supplied?: boolean;
  /** Keeps the file for the base of a comparison. */
  ofBase?: boolean;
}

export interface Pair {
  name: string;
  value: string;
}

/** Adds to what the engine holds. */
export interface Change {
  op: "change";
  files: Source[];
  settings: Pair[];
  assignments: Pair[];
  /** The engine may offer jobs. */
  helpers: boolean;
}

/** What the engine asks of a helper. Only `files` is JavaScript's business. */
export interface Job {
  op: "job";
  files: Source[];
}

/** Asks for the content of one file that is a zlib stream. */
export interface Inflate {
  op: "inflate";
  files: [Source];
}

export interface SymbolFilter {
  module: string;
  kinds: string[];
  text: string;
  from: string;
  to: string;
}

export interface Range {
  skip: number;
  limit: number;
}

/** The engine has no regular expressions. `matches` has those of its answer to `texts` that the pattern matches. */
export interface Pattern {
  text: string;
  matches: string[];
}

export type PatternName = "thread" | "process" | "mine" | "function";

export interface Sides {
  profile: string;
  withBase?: boolean;
  mergeBase?: boolean;
}

export interface RankRequest extends Sides, Partial<Record<PatternName, Pattern>> {
  by?: string;
  noInline?: boolean;
  metric?: string;
  time?: string;
  normalize?: boolean;
  percent?: string;
}

/** With `merge`, a question about `profile` is about the sum of that recording and these. A repeated name counts once. */
export type Query = Question & { merge?: readonly string[] };

/** `profile` is a file's name, or empty for the symbol files by themselves. */
type Question =
  | { op: "files" }
  | { op: "view" | "preview"; profile: string; baseline?: boolean; title?: string }
  | { op: "command"; profile: string }
  | { op: "summary" | "sources" | "builds" | "rehearse"; profile: string }
  | {
      op: "export";
      profile: string;
      format?: string;
      metric?: string;
      gzip?: boolean;
      template?: string;
      locals?: boolean;
      excerpt?: { sizes: number[]; samples: number[]; calls: number[] };
      title?: string;
    }
  | ({ op: "functionNames" | "annotate"; unsampled: boolean; functions?: string[] } & RankRequest)
  | { op: "instructions"; profile: string; frame: number }
  | { op: "frame"; profile: string; sample: number; depth: number }
  | ({ op: "top" | "compare" | "regression" } & RankRequest)
  | ({ op: "texts"; text: PatternName } & Sides)
  | ({ op: "base" } & Sides)
  | ({ op: "symbols"; profile: string } & SymbolFilter & Range)
  | { op: "at"; profile: string; from: string; text?: string }
  | { op: "lookup"; addresses: string[]; arch?: string }
  | { op: "inspect" | "content" | "index"; file: string }
  | ({ op: "listing"; file: string; part: number; listing: number } & Range);

/** The answers that are JSON. Those to `view`, `preview`, `content`, `index` and `export` are bytes. */
export interface Answers {
  files: { files: FileReport[]; profiles: string[] };
  command: string;
  sources: { path: string; text: string }[];
  summary: {
    format: string;
    warnings: string[];
    metrics: string[];
    modules: ModuleReport[];
    exports: Export[];
    damaged: boolean;
    hasBaseline: boolean;
    needs: Need[];
    /** What is wrong with supplied files, by their names. */
    faults: Pair[];
  };
  builds: Build[];
  top: Ranking;
  compare: Comparison;
  regression: Regression;
  texts: string[];
  base: Pick<Answers["summary"], "format" | "warnings" | "modules">;
  symbols: Page<SymbolRow>;
  at: Place[];
  frame: FrameState;
  functionNames: string[];
  annotate: Annotation[];
  instructions: Annotation[];
  lookup: Lookup;
  inspect: { format: string; warnings: string[]; parts: Part[] };
  listing: Page<Cell[]>;
}

/** A module whose symbol index would add names or lines. */
export interface Need {
  module: string;
  /** The names that a store may have the index under, best first. Each is made of the module's id. */
  indexes: string[];
  /** No file has the module's id. Otherwise one has, but lacks lines. */
  unserved: boolean;
}

/** A module whose id one of the user's files bears. */
export interface Build {
  module: string;
  id: string;
  /** The name that its index is stored under, and that `index` takes as its `file`. */
  index: string;
}

export interface Export {
  format: string;
  /** The content is to be gzipped if this ends in .gz. */
  fileName: string;
  mediaType: string;
}

export interface Page<Row> {
  rows: Row[];
  more: boolean;
}

export interface SymbolRow {
  module: string;
  kind: string;
  name: string;
  linkage: string;
  start: string;
  end: string;
}

export interface Place {
  address: string;
  module: string;
  path: string;
  frames: Frame[];
  offset: number;
  label?: string;
}

export interface Part {
  facts: Pair[];
  listings: Listing[];
}

export interface Listing {
  name: string;
  columns: string[];
  onRequest: boolean;
}

export type Cell = string | number | boolean;
