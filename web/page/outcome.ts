// From the user's choices to what the page shows.
import { Crash, type Engine, join, type Watch } from "../engine/engine.ts";
import type { Export, FileReport, Need, Pair } from "../engine/protocol.ts";
import type { Content } from "../engine/remote.ts";
import { decodeProfile } from "../viewer/model/decode.ts";
import type { Module, Profile } from "../viewer/model/profile.ts";
import type { SourceFile } from "../viewer/props.ts";
import {
  baselineIn,
  type Choices,
  type GivenFile,
  inputsFor,
  isForEngine,
  leavingOut,
  looksLikeSource,
  noChoices,
  opening,
  ownersOf,
  partsOf,
  reportHolding,
  subjectOf,
  withScripts,
} from "./choices.ts";
import { describeError, describeProblems, isProblem, type Message } from "./messages.ts";
import { describeNews } from "./news.ts";
import { type Titles, titleForEngine, titlesOf } from "./titles.ts";

export interface Opened {
  name: string;
  profile: Profile;
  exports: Export[];
  /** Resolving it showed damage in a symbol file. */
  damaged: boolean;
  /** It is a report that was saved with a baseline. */
  hasBaseline: boolean;
  /** The source files that its source maps hold. */
  sources: SourceFile[];
  /** The modules that an index would improve, and what is wrong with the indexes that were supplied. */
  needs: Need[];
  faults: Pair[];
  /** It has addresses only, and stands in until the symbol files are read. */
  isPreview?: boolean;
}

export interface Outcome {
  choices: Choices;
  reports: readonly FileReport[];
  titles: Titles;
  open?: Opened | undefined;
  baseline?: Opened | undefined;
}

export const noOutcome: Outcome = { choices: noChoices, reports: [], titles: new Map() };

/** A step's new profile is meant as the baseline, or its files are only coming back and so are no news. */
export type Intent = "baseline" | "undo";

export interface Step extends Watch {
  engine: Engine<Content>;
  /** What is on the page now. */
  before: Outcome;
  intent?: Intent | undefined;
  tell(message: Message): void;
  /** Offers something to show until the step ends. Making it takes time, so it is made only if it is shown. */
  onPreview?(preview: () => Outcome): void;
}

/** Each try can take as long as filling the memory does, so only so many files are blamed one by one. */
const maxSuspects = 3;

/** Computes the outcome. If the engine dies, it is started again without the file that killed it. */
export async function computeOutcome(wanted: Choices, step: Step): Promise<Outcome> {
  let choices = wanted;
  for (let crashes = 0; ; crashes++) {
    try {
      return await compute(choices, step);
    } catch (error) {
      if (!(error instanceof Crash)) throw error;
      const suspects = suspectsOf(choices, step.before, crashes < maxSuspects ? error.lastRead : undefined);
      if (suspects.length === 0) throw error;
      const reason = `${error.message} while reading ${suspects.length === 1 ? "it" : "them"}`;
      const subject = suspects.length === 1 ? `${suspects[0].name} was` : `${suspects.length} new files were`;
      step.tell({
        tone: "bad",
        text: `${subject} left out: ${reason}. The other files are kept. The command line, which may use more memory than a page, can read it or shrink a symbol file with "symdrop index".`,
      });
      choices = leavingOut(choices, suspects, error.message);
    }
  }
}

export function addedSince(before: Choices, choices: Choices): GivenFile[] {
  const known = new Set(before.files.map((file) => file.id));
  return choices.files.filter((file) => !known.has(file.id) && isForEngine(file));
}

/** The file that was read last, unless it has already served the open profile; or else all that are new. */
function suspectsOf(choices: Choices, before: Outcome, lastRead: number | undefined): GivenFile[] {
  const added = addedSince(before.choices, choices);
  const last = choices.files.find((file) => file.id === lastRead);
  if (!last) return added;
  const served = [before.open, before.baseline].flatMap((opened) =>
    opened ? [opened.name, ...opened.profile.modules.flatMap((module) => module.files)] : [],
  );
  return added.includes(last) || !served.includes(last.name) ? [last] : added;
}

async function compute(asked: Choices, step: Step): Promise<Outcome> {
  const { engine, before } = step;
  const listFiles = async (profile: string) =>
    (await engine.ask<"files">(inputsFor(asked, profile), { op: "files" }, step)).files.map(withSourceAsSource);
  let reports = await listFiles(asked.profile);
  let fresh = freshReports(reports, asked, step);
  const wanted = withProfileChosen(asked, reports, fresh, step);
  const name = wanted.profile;
  const commandOf = (profile: string) =>
    engine.ask<"command">(inputsFor(wanted, name), { op: "command", profile }, step);
  const titles = await titlesOf(reports, wanted, commandOf);
  const listed = { choices: wanted, reports, titles };

  const isOnPage = name === before.open?.name && !fresh.some((report) => report.name === name);
  let open = await tryOpening(listed, name, step, !isOnPage);
  if (name && !open) {
    // A setting that the open profile does not take is not kept, so that it cannot stand in the way later.
    const settingsOf = ({ tunings }: Choices) => tunings.get(name)?.settings;
    if (isOnPage && settingsOf(wanted) !== settingsOf(before.choices)) return outcomeIn(before);
    reports = await listFiles(name); // They now say what is wrong with it.
    // The profile on the page stays unless it was removed, and gains from the symbols that came along.
    const shown = asked.profile ? before.open : undefined;
    open = (shown && shown.name !== name && (await tryOpening(listed, shown.name, step))) || shown;
  }
  const baselineName = baselineToOpen(open?.name === name ? wanted : asked, open, fresh, before);
  const kept = before.baseline?.name === baselineName ? before.baseline : undefined;
  const baseline = (await tryOpening(listed, baselineName, step)) ?? kept;
  // A crash cannot be compared, so one that comes while the page asks for a baseline opens as usual.
  if (step.intent === "baseline" && baseline?.profile.crash) return compute(asked, { ...step, intent: undefined });

  const scripts = [open, baseline].flatMap((opened) => (opened ? scriptsOf(opened.profile) : []));
  const widened = withScripts(asked, new Set(scripts.map((module) => module.name)));
  if (widened !== asked) return compute(widened, step);

  if (open?.damaged || baseline?.damaged) {
    reports = await listFiles(open?.name ?? name);
    const told = new Set(before.reports.filter(isProblem).map((report) => report.name));
    const others = reports.filter((report) => report.kind === "symbols" && isProblem(report) && !told.has(report.name));
    fresh = [...new Set([...freshReports(reports, wanted, step), ...others])];
  }
  const merges = open && partsOf(open.name).length > 1 ? [...new Set([...wanted.merges, open.name])] : wanted.merges;
  const choices = { ...wanted, profile: open?.name ?? name, baseline: baseline?.name ?? "", merges };
  const outcome = { choices, reports, titles, open, baseline };
  // A profile that failed to open has been told of.
  const failed = [open?.name !== name && name, !baseline && baselineName];
  const sound = fresh.filter((report) => !failed.includes(report.name));
  const news = step.intent === "undo" ? [] : describeNews(sound, outcome, before);
  for (const message of [...describeProblems(fresh), ...news]) step.tell(message);
  return outcome;
}

/** The fields of an outcome, out of a larger value. */
export function outcomeIn({ choices, reports, titles, open, baseline }: Outcome): Outcome {
  return { choices, reports, titles, open, baseline };
}

/** Source code in an archive may quote a backtrace. As in a folder, it is no profile. */
function withSourceAsSource(report: FileReport): FileReport {
  const isSource = report.kind === "profile" && report.inFolder && looksLikeSource(report.name);
  return isSource ? { ...report, kind: "unknown", format: "" } : report;
}

function scriptsOf(profile: Profile): Module[] {
  return profile.modules.filter((module) => module.arch === "javascript");
}

/** The reports of the files that the user has just given, and of their members. */
function freshReports(reports: FileReport[], choices: Choices, { before, intent }: Step): FileReport[] {
  const added = new Set<GivenFile | undefined>(addedSince(before.choices, choices).filter((file) => !file.isRescued));
  const owners = ownersOf(reports, choices);
  return intent === "undo" ? [] : reports.filter(({ name }) => added.has(owners.get(name)));
}

/** A profile that was just given opens, by itself or in an archive. One in a folder never displaces another. */
function withProfileChosen(choices: Choices, reports: FileReport[], fresh: FileReport[], step: Step): Choices {
  const { before, intent } = step;
  const owners = ownersOf(reports, choices);
  const profiles = fresh.filter(({ kind }) => kind === "profile");
  const single = profiles.filter(({ inFolder }) => !inFolder);
  const given = single.length > 0 ? single : profiles.filter(({ name }) => !owners.get(name)?.inFolder);
  if (intent === "baseline" && choices.profile) {
    const others = (given.length > 0 ? given : profiles).filter(({ name }) => name !== choices.profile);
    return others.length === 1 ? { ...choices, baseline: others[0].name } : choices;
  }
  if (given.length === 1) return opening(choices, given[0].name);
  const failed = choices.profile === before.choices.profile && !before.open;
  if (choices.profile && !(failed && profiles.length > 0)) return choices;
  const all = reports.filter(({ kind, message }) => kind === "profile" && !message);
  return { ...choices, profile: all.length === 1 ? all[0].name : "" };
}

/** A saved comparison opens as one, unless the user turns back to it with another baseline chosen. */
function baselineToOpen(choices: Choices, open: Opened | undefined, fresh: FileReport[], before: Outcome): string {
  const holder = reportHolding(choices.baseline);
  const gone = choices.baseline === open?.name || (open && holder === open.name && !open.hasBaseline);
  const chosen = gone ? "" : choices.baseline;
  if (!open?.hasBaseline) return chosen;
  const justGiven = fresh.some((report) => report.name === open.name);
  const turnedTo = open.name !== before.open?.name && (!chosen || holder !== undefined);
  return justGiven || turnedTo ? baselineIn(open.name) : chosen;
}

async function tryOpening(listed: Outcome, name: string, step: Step, withPreview = false): Promise<Opened | undefined> {
  if (!name) return undefined;
  const { engine } = step;
  const baseline = reportHolding(name) !== undefined;
  const subject = { ...subjectOf(name), title: titleForEngine(listed.titles, name) };
  const inputs = inputsFor(listed.choices, reportHolding(name) ?? name);
  try {
    if (withPreview && !baseline && subject.merge.length === 0) {
      const early = join(await engine.read(inputs, { op: "preview", ...subject }, step));
      const bare = {
        name,
        exports: [],
        damaged: false,
        hasBaseline: false,
        sources: [],
        needs: [],
        faults: [],
        isPreview: true,
      };
      const preview = () => ({ ...listed, open: { ...bare, profile: decodeProfile(early) }, baseline: undefined });
      if (early.length > 0) step.onPreview?.(preview);
    }
    const profile = decodeProfile(join(await engine.read(inputs, { op: "view", ...subject, baseline }, step)));
    const summary = await engine.ask<"summary">(inputs, { op: "summary", ...subject }, step);
    const isMapped = scriptsOf(profile).some((module) => module.files.length > 0);
    const texts = isMapped ? await engine.ask<"sources">(inputs, { op: "sources", ...subject }, step) : [];
    const sources = texts.map(({ path, text }) => ({ path, file: new Blob([text]) }));
    // The engine exports only a report's main profile.
    const { exports, damaged, hasBaseline, needs, faults } = baseline
      ? { ...summary, exports: [], hasBaseline: false }
      : summary;
    return { name, profile, exports, damaged, hasBaseline, sources, needs, faults };
  } catch (error) {
    if (error instanceof Crash || step.signal?.aborted) throw error;
    step.tell(describeError(error));
    return undefined;
  }
}
