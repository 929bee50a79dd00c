// What the user has given and chosen. It is plain data that is never changed in place,
// so cancelling a step is only keeping the value from before it.
import type { InputFile, Inputs } from "../engine/engine.ts";
import type { FileReport } from "../engine/protocol.ts";
import type { Content } from "../engine/remote.ts";
import { baseName } from "../viewer/model/funcs.ts";
import type { Dropped } from "./dropped.ts";
import { type Ends, endsOf, relate } from "./same_file.ts";
import type { SuppliedFile } from "./supply/supplier.ts";

export interface GivenFile extends InputFile<File> {
  /** As dropped. `name` is the same unless another file had it first. */
  path: string;
  /** Why the engine is not given the file, after a crash or a cancel. */
  leftOut?: string;
  /** The file looks like source code, but a profile ran a script of its name, so it may hold or name a source map. */
  isScript?: boolean;
  /** What its ends held when it was added, by which a change on disk shows. */
  ends?: Promise<Ends> | undefined;
  /** It came with the page, and goes when the user's first file comes. */
  isExample?: boolean | undefined;
  /** The page made it from a profile whose file was overwritten. */
  isRescued?: boolean;
}

/** Settings and assignments belong to one recording: those of another would name its frames wrongly. */
export type Tuning = Pick<Inputs<File>, "settings" | "assignments">;

export interface Choices {
  files: readonly GivenFile[];
  /** The indexes that came from the browser's memory or from a store. */
  supplied: readonly SuppliedFile[];
  /** Each is empty, the name of a file, or what `baselineIn` or `mergeOf` gives. */
  profile: string;
  baseline: string;
  /** The sums of recordings that have been opened. They are offered along with the files' own profiles. */
  merges: readonly string[];
  tunings: ReadonlyMap<string, Tuning>;
}

export const noChoices: Choices = {
  files: [],
  supplied: [],
  profile: "",
  baseline: "",
  merges: [],
  tunings: new Map(),
};

/** A report's own baseline is named like a member of an archive, so it is forgotten along with the report. */
const savedBaseline = "/(saved baseline)";

export function baselineIn(report: string): string {
  return report + savedBaseline;
}

/** The reverse of `baselineIn`. It gives nothing for the name of a file. */
export function reportHolding(baseline: string): string | undefined {
  return baseline.endsWith(savedBaseline) ? baseline.slice(0, -savedBaseline.length) : undefined;
}

/** No file's name has this character. */
const mergeSeparator = "\0";

/** The name of the sum of several recordings. They are in the order that the command line gives them. */
export function mergeOf(profiles: readonly string[]): string {
  return [...profiles].sort().join(mergeSeparator);
}

/** The files that a profile is read from. */
export function partsOf(profile: string): string[] {
  return (reportHolding(profile) ?? profile).split(mergeSeparator);
}

/** A profile's name as the engine's questions take it. */
export function subjectOf(name: string): { profile: string; merge: string[] } {
  const [profile, ...merge] = partsOf(name);
  return { profile, merge };
}

/** The file that each report is of, or of a member of. Members follow their archive in the list. */
export function ownersOf(reports: readonly FileReport[], { files }: Choices): Map<string, GivenFile | undefined> {
  const given = new Map(files.map((file) => [file.name, file]));
  let owner: GivenFile | undefined;
  return new Map(
    reports.map(({ name }) => {
      owner = given.get(name) ?? (name.startsWith(`${owner?.name}/`) ? owner : undefined);
      return [name, owner];
    }),
  );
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

/** Each file that is watched for changes costs a read at every step, so those of a larger drop are not. */
const mostWatched = 200;

export interface Adding {
  signal?: AbortSignal | undefined;
  /** Is told of a file that has changed on disk, as its new version takes its place. */
  onReplace?(earlier: GivenFile): void;
}

/** Adds files. One that is there already is read again, and a different one of the same name is kept beside it. */
export async function withFiles(choices: Choices, dropped: readonly Dropped[], adding: Adding = {}): Promise<Choices> {
  const examples = dropped.some((one) => !one.isExample) ? choices.files.filter((file) => file.isExample) : [];
  const own = withoutFiles(choices, examples);
  const byName = new Map(own.files.map((file) => [file.name, file]));
  const isWatched = dropped.filter(({ path }) => !looksLikeSource(path)).length <= mostWatched;
  for (const { path, file, isExample } of dropped) {
    for (let copy = 1; ; copy++) {
      // The number goes in front because the last part of a name is what matches a module.
      const name = copy === 1 ? path : `#${copy}/${path}`;
      const earlier = byName.get(name);
      const relation = earlier && (await relate(earlier, file, adding.signal));
      if (relation === "other") continue;
      if (earlier && relation === "newer") adding.onReplace?.(earlier);
      byName.delete(name);
      const inFolder = path.includes("/");
      const ends = isWatched && !looksLikeSource(path) ? endsOf(file) : undefined;
      byName.set(name, { id: ++lastID, name, path, size: file.size, inFolder, content: file, ends, isExample });
      break;
    }
  }
  return { ...own, files: [...byName.values()] };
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
  const kept = (profile: string) => (partsOf(profile).some(isGone) ? "" : profile);
  const tunings = new Map<string, Tuning>();
  for (const [profile, { settings, assignments }] of choices.tunings) {
    if (!kept(profile)) continue;
    tunings.set(profile, { settings, assignments: new Map([...assignments].filter(([, file]) => !isGone(file))) });
  }
  const merges = choices.merges.filter(kept);
  return { ...choices, profile: kept(choices.profile), baseline: kept(choices.baseline), merges, tunings };
}
