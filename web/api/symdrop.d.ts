/**
 * A file to read. In Node, a string or a `file:` URL is the path of a file or a folder.
 * Files are told apart by content; names matter only for symbol files that have no id.
 */
export type Input = string | URL | File | { name: string; data: Uint8Array | Blob | string };

export interface Progress {
  /** `scanning` counts files, `reading` bytes and `resolving` modules. */
  stage: "scanning" | "reading" | "resolving";
  /** The file or module in hand. */
  name: string;
  done: number;
  /** 0 when unknown. */
  total: number;
}

export interface Control {
  /** Stops the work at once. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** If it throws, or returns a promise that rejects during the work, the work stops and the call rejects with that error. */
  onProgress?: (progress: Progress) => void;
}

export interface SymbolicateOptions extends Control {
  /** Files and folders that are searched for symbols only. */
  symbols?: Iterable<Input>;
  /** The name of the profile to open, when the files hold several. */
  profile?: string;
  /** Sums all the recordings among the files, or those with these names, as `--merge` does. */
  merge?: boolean | string[];
  /** An earlier profile and its own build's symbols, for `compare` and `checkRegression`. */
  base?: Iterable<Input>;
  /** From a module's name to the name of the file that holds its symbols. */
  assign?: Record<string, string>;
  /** Facts that a file cannot hold, as `--set` takes them. */
  settings?: Record<string, string>;
}

/** Resolves the profile or crash among the files with the symbols among them. */
export function symbolicate(files: Iterable<Input>, options?: SymbolicateOptions): Promise<Result>;

export interface LookupOptions extends Control {
  /** Picks a slice of a universal binary. */
  arch?: string;
}

/** Looks link-time addresses up in the files of one build, as addr2line does. A string is hex. */
export function lookup(
  files: Iterable<Input>,
  addresses: Iterable<string | number | bigint>,
  options?: LookupOptions,
): Promise<Lookup>;

export interface PackOptions {
  /** Files and folders that are searched for symbols only. */
  symbols?: Iterable<string | URL>;
  /** Folders from which to add the source files that frames name. */
  sources?: Iterable<string | URL>;
  /** From a module's name to the path of the file that holds its symbols. */
  assign?: Record<string, string>;
  /** Facts that a file cannot hold, as `--set` takes them. */
  settings?: Record<string, string>;
  /** Also searches the recorded paths and the system's folders, as the command does. */
  system?: boolean;
  /** Stops the work at once, and leaves no file. The call then rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** What `symdrop pack --json` prints, and its messages. */
export interface PackReport {
  /** `path` is the name in the zip file, `from` that of the original, and `size` the bytes taken in the zip file. */
  files: { path: string; from: string; kind: "input" | "excerpt" | "whole" | "source"; size: number }[];
  /** The modules with samples that lack symbols, or have only a stripped binary. */
  missing: { module: string; status: ModuleReport["status"]; hint: string }[];
  missingSources: string[];
  /** An input holds memory of its process, and so perhaps secrets. */
  holdsMemory: boolean;
  /** The modules that the pack alone resolves otherwise. There should be none. */
  differences: string[];
  warnings: string[];
}

/** Writes a zip file with the profiles or crashes at these paths, and just what resolves them. In Node only. */
export function pack(paths: Iterable<string | URL>, output: string | URL, options?: PackOptions): Promise<PackReport>;

/** A resolved profile. It holds a worker until it is closed, but does not keep Node from exiting. */
export interface Result {
  /** The profile's file, and its kind, as in "Gecko profile". */
  readonly name: string;
  readonly format: string;
  /** What was cut, lost, inferred or left out, and which of the files could not be used. */
  readonly warnings: readonly string[];
  readonly metrics: readonly string[];
  readonly modules: readonly ModuleReport[];
  readonly files: readonly FileReport[];
  /** Ranks the code, as `symdrop top -n 0 --json` does. */
  top(options?: TopOptions): Promise<Ranking>;
  /** What became of the base, if there is one. */
  readonly base?: Pick<Result, "format" | "warnings" | "modules">;
  /** Ranks the changes since the base, as `symdrop top --base -n 0 --json` does. */
  compare(options?: CompareOptions): Promise<Comparison>;
  /** Tells whether the weight through matching functions grew by more than a percentage, as `--fail-regression` does. */
  checkRegression(pattern: Pattern, percent: number, options?: RegressionOptions): Promise<Regression>;
  /**
   * Lists the instructions of the functions that match, heaviest first, as `symdrop annotate --json` does.
   * An inlined function gives those that it is inlined into.
   */
  annotate(pattern: Pattern, options?: AnnotateOptions): Promise<Annotation[]>;
  /** Writes the profile in a format, uncompressed unless the format itself is compressed. */
  export(format: Format, options?: ExportOptions): Promise<Uint8Array>;
  /** Frees the worker. A later call reads the files again. */
  close(): Promise<void>;
}

export type Format = "firefox" | "pprof" | "speedscope" | "folded" | "syms" | "text" | "json" | "html";

export interface ExportOptions extends Control {
  /** For the formats that hold one metric. */
  metric?: string;
  /** Adds the arguments and local variables of a core dump or a minidump to `text`, `json` and `html`. */
  locals?: boolean;
}

/** What the `json` export of a crash holds. Whatever is unknown or false is left out. */
export interface Crash {
  reason?: string;
  /** The address whose use caused the fault, in hex. */
  address?: string;
  /** The crashed thread comes first. */
  threads: CrashThread[];
}

export interface CrashThread {
  id?: number;
  name?: string;
  crashed?: true;
  /** Why the stack ends before its outermost frame. */
  stopped?: string;
  /** Innermost first, with one for each inlined call. */
  frames: CrashFrame[];
}

export interface CrashFrame extends Partial<Frame> {
  address?: string;
  module?: string;
  inlined?: true;
  found?: "context" | "cfi" | "frame-pointer" | "scan" | "text";
  /** Stands alone, for this many frames in the middle of a very deep stack. */
  omitted?: number;
  /** Arguments and then locals, with values as gdb prints them. */
  variables?: { name: string; type?: string; value: string }[];
}

/** A regular expression, or its text. It may match any part of a name, but must match all of an id. */
export type Pattern = RegExp | string | number;

/** Which samples count. A filter that keeps none rejects, with a list of what there is. */
export interface Filter {
  /** Tried on each thread's name and id. */
  thread?: Pattern;
  process?: Pattern;
  /** In seconds since the first sample, with the end left out: `[0.5, 2]`, `"0.5-2"` or `"10-"`. */
  time?: readonly [from: number, to: number] | string;
}

export interface TopOptions extends Control, Filter {
  /** Gives each sample to its innermost frame whose module's name or source path matches. The rest is one row. */
  mine?: Pattern;
  by?: "function" | "line" | "module" | "group" | "label";
  /** Gives inlined code to the function that holds it. */
  noInline?: boolean;
  metric?: string;
}

export interface Ranking {
  metric: string;
  unit: string;
  total: number;
  /** Says in words which samples and which code count, unless all do. */
  narrowed?: string;
  /** By falling `self`, which sums to `total`. */
  rows: Row[];
}

export interface CompareOptions extends TopOptions {
  /** Scales the base to the same total. */
  normalize?: boolean;
}

export interface Comparison extends Ranking {
  baseTotal: number;
  normalized: boolean;
  /** What the rows are: "function" where one side lacks the lines or modules that were asked for. */
  by: string;
  /** Where the comparison departs from the options, or is less sure. */
  notes?: string[];
  /** By the falling size of `selfDelta`. */
  rows: Change[];
}

export interface Change extends Row {
  baseSelf: number;
  baseTotal: number;
  selfDelta: number;
  totalDelta: number;
  /** A delta that is no larger than its noise may be due to sampling alone, at 95% confidence. */
  selfNoise: number;
  totalNoise: number;
  /** Tells a static function from its namesakes: the end of its file's path, or its address. */
  home?: string;
}

export type RegressionOptions = Omit<CompareOptions, "by" | "noInline" | "mine">;

export interface Regression {
  /** The weight is above `limit`, or no sampled function of either profile matches. */
  failed: boolean;
  unmatched: boolean;
  metric: string;
  unit: string;
  weight: number;
  baseWeight: number;
  /** The base's weight, with the growth that is allowed and the noise. */
  limit: number;
  narrowed?: string;
}

export interface AnnotateOptions extends Control, Filter {
  /** Also lists the matching functions that have no samples. Otherwise those are listed only if no other matches. */
  all?: boolean;
  metric?: string;
}

/** One range of machine code. A function's cold part and each of its clones have their own. */
export interface Annotation extends Marks {
  function: string;
  module: string;
  /** The linkage name, as in `parse.constprop.0`. */
  symbol?: string;
  /** The inlined functions that matched, if they are why this one is listed. */
  inlined?: string[];
  self: number;
  total: number;
  /** Why instructions are lacking, and what to do. */
  problem?: string;
  instructions: Instruction[];
}

export interface Instruction {
  /** The link-time address, in hex. */
  address: string;
  size: number;
  /** In the GNU assembler's syntax. One that cannot be named is a `.byte` or `.inst` directive. */
  text: string;
  /** Of the innermost inline frame. */
  file: string;
  line: number;
  /** The weight of the samples that ended here. `total` adds those in the functions that it called. */
  self: number;
  total?: number;
  /** For inlined code, the inline chain, innermost first. */
  frames?: Frame[];
  /** Where a direct jump or call leads. */
  target?: string;
  /** How many loops it is in, and whether each turn of one begins here. */
  loop?: number;
  loopHead?: true;
}

/** What to know before trusting a name. Each is left out when it does not apply. */
export interface Marks {
  /** The name rests on a guess, such as a file that was matched by its name alone. */
  guessed?: true;
  /** The functions that the linker folded into this one. The address belongs to all of them. */
  also?: string[];
}

/** Static functions of one name are separate rows, which differ in `file` where that is known. */
export interface Row extends Marks {
  function: string;
  module: string;
  file: string;
  line: number;
  group?: string;
  label?: string;
  self: number;
  total: number;
}

/** As `symdrop --dump-libs --json` gives it. */
export interface ModuleReport {
  name: string;
  path: string;
  id: string;
  /** Hex, since a number would round an address. */
  start: string;
  end: string;
  offset: string;
  status: "matched" | "guessed" | "mismatch" | "ambiguous" | "missing";
  /** The files used, richest first. */
  files: string[];
  /** The files of that name that were not used. */
  rejected: { file: string; id: string }[];
  /** The weight of the samples with a frame in the module. */
  samples: number;
  /** The part of `samples` with an unknown frame in the module. */
  unnamed: number;
  /** Only a stripped binary or another input's pack is used, and that leaves samples unnamed. `status` may still be `matched`. */
  needsDebugFile?: true;
  /** Why, and what to do next. Empty when nothing is to be done. */
  hint: string;
  /** Inferences, damage and absent companion files. */
  notes: string[];
  /** A shell command that fetches the missing file, or empty. */
  fetch: string;
}

export interface FileReport {
  name: string;
  size: number;
  inFolder: boolean;
  kind: "profile" | "symbols" | "archive" | "unknown" | "skipped" | "failed";
  format: string;
  /** What is wrong and what to do. */
  message?: string;
  /** A symbol file that can serve without being a module's own, as a .dwo file or a memory map does. */
  companion?: true;
  /** The settings that bear on this file. */
  settings?: { name: string; help: string }[];
}

export interface Lookup {
  /** One for each address, in order. `frames` is innermost first, and empty for an unknown address. */
  results: { address: string; frames: Frame[] }[];
  /** Damage, and companion files that are absent. */
  warnings: string[];
}

export interface Frame extends Marks {
  function: string;
  file: string;
  line: number;
}
