// What the user has given and chosen. It is plain data that is never changed in place,
// so cancelling a step is only keeping the value from before it.
import type { InputFile, Inputs } from "../engine/engine.ts";
import type { Content } from "../engine/remote.ts";
import { baseName } from "../viewer/model/funcs.ts";
import type { Dropped } from "./dropped.ts";
import type { SuppliedFile } from "./supply/supplier.ts";

export interface GivenFile extends InputFile<File> {
  /** As dropped. `name` is the same unless another file had it first. */
  path: string;
  /** Why the engine is not given the file, after a crash or a cancel. */
  leftOut?: string;
  /** The file looks like source code, but a profile ran a script of its name, so it may hold or name a source map. */
  isScript?: boolean;
}

/** Settings and assignments belong to one recording: those of another would name its frames wrongly. */
export type Tuning = Pick<Inputs<File>, "settings" | "assignments">;

export interface Choices {
  files: readonly GivenFile[];
  /** The indexes that came from the browser's memory or from a store. */
  supplied: readonly SuppliedFile[];
  /** The names of files, or empty. The baseline may also be one that a report holds: see `baselineIn`. */
  profile: string;
  baseline: string;
  tunings: ReadonlyMap<string, Tuning>;
}

export const noChoices: Choices = { files: [], supplied: [], profile: "", baseline: "", tunings: new Map() };

/** A report's own baseline is named like a member of an archive, so it is forgotten along with the report. */
const savedBaseline = "/(saved baseline)";

export function baselineIn(report: string): string {
  return report + savedBaseline;
}

/** The reverse of `baselineIn`. It gives nothing for the name of a file. */
export function reportHolding(baseline: string): string | undefined {
  return baseline.endsWith(savedBaseline) ? baseline.slice(0, -savedBaseline.length) : undefined;
}

const sourceExtension =
  /\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inc|inl|ipp|tcc|m|mm|s|asm|rs|go|swift|zig|cu|java|kt|cs|py|rb|[cm]?[jt]sx?|as|st|factor)$/i;

export function looksLikeSource(path: string): boolean {
  return sourceExtension.test(path);
}

/** Reading a file's head costs a millisecond, which adds up in a source tree, so its code is not scanned. */
export function isForEngine(file: GivenFile): boolean {
  return !file.leftOut && !isPassedOver(file);
}

function isPassedOver(file: GivenFile): boolean {
  return file.inFolder && looksLikeSource(file.path) && !file.isScript;
}

/** Lets the engine see the files that bear the names of these scripts. Gives `choices` itself if there are none. */
export function withScripts(choices: Choices, names: ReadonlySet<string>): Choices {
  const scripts = new Set(choices.files.filter((file) => isPassedOver(file) && names.has(baseName(file.path))));
  if (scripts.size === 0) return choices;
  return { ...choices, files: choices.files.map((file) => (scripts.has(file) ? { ...file, isScript: true } : file)) };
}

export function tuningOf(choices: Choices, profile: string): Tuning {
  return choices.tunings.get(profile) ?? { settings: new Map(), assignments: new Map() };
}

export function inputsFor(choices: Choices, profile: string): Inputs<Content> {
  return { files: [...choices.files.filter(isForEngine), ...choices.supplied], ...tuningOf(choices, profile) };
}

/** Sets one setting or assignment of the chosen profile. The empty value removes it. */
export function tuned(choices: Choices, kind: keyof Tuning, key: string, value: string): Choices {
  const tuning = tuningOf(choices, choices.profile);
  const values = new Map(tuning[kind]);
  if (value) values.set(key, value);
  else values.delete(key);
  return { ...choices, tunings: new Map(choices.tunings).set(choices.profile, { ...tuning, [kind]: values }) };
}

let lastID = 0;

/** Adds files. One that is there already is ignored, and a new version of one takes its place. */
export async function withFiles(choices: Choices, dropped: readonly Dropped[]): Promise<Choices> {
  const byName = new Map(choices.files.map((file) => [file.name, file]));
  for (const { path, file } of dropped) {
    for (let copy = 1; ; copy++) {
      // The number goes in front because the last part of a name is what matches a module.
      const name = copy === 1 ? path : `#${copy}/${path}`;
      const earlier = byName.get(name);
      const same = earlier?.size === file.size && earlier.content.lastModified === file.lastModified;
      if (same && !earlier.leftOut) break;
      if (earlier && !same && (await isReadable(earlier.content))) continue;
      byName.delete(name);
      byName.set(name, { id: ++lastID, name, path, size: file.size, inFolder: path.includes("/"), content: file });
      break;
    }
  }
  return { ...choices, files: [...byName.values()] };
}

/** A browser refuses to read a file that has changed since it was dropped. */
function isReadable(file: File): Promise<boolean> {
  return file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => file.size > 0,
      () => false,
    );
}

/** Opening the baseline swaps the two. */
export function opening(choices: Choices, profile: string): Choices {
  return { ...choices, profile, baseline: choices.baseline === profile ? choices.profile : choices.baseline };
}

export function withoutFiles(choices: Choices, gone: readonly GivenFile[]): Choices {
  const ids = new Set(gone.map((file) => file.id));
  return { ...forgetting(choices, gone), files: choices.files.filter((file) => !ids.has(file.id)) };
}

export function leavingOut(choices: Choices, gone: readonly GivenFile[], leftOut: string): Choices {
  const ids = new Set(gone.map((file) => file.id));
  const files = choices.files.map((file) => (ids.has(file.id) ? { ...file, leftOut } : file));
  return { ...forgetting(choices, gone), files };
}

/** Undoes the choices that name one of these files, or a member of one that is an archive. */
function forgetting(choices: Choices, gone: readonly GivenFile[]): Choices {
  const isGone = (name: string) => gone.some((file) => name === file.name || name.startsWith(`${file.name}/`));
  const kept = (name: string) => (isGone(name) ? "" : name);
  const tunings = new Map<string, Tuning>();
  for (const [profile, { settings, assignments }] of choices.tunings) {
    if (isGone(profile)) continue;
    tunings.set(profile, { settings, assignments: new Map([...assignments].filter(([, file]) => !isGone(file))) });
  }
  return { ...choices, profile: kept(choices.profile), baseline: kept(choices.baseline), tunings };
}
