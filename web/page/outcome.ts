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
  noChoices,
  reportHolding,
  withScripts,
} from "./choices.ts";
import { describeError, describeFiles, isProblem, type Message } from "./messages.ts";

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
}

export interface Outcome {
  choices: Choices;
  reports: readonly FileReport[];
  open?: Opened | undefined;
  baseline?: Opened | undefined;
}

export const noOutcome: Outcome = { choices: noChoices, reports: [] };

export interface Step extends Watch {
  engine: Engine<Content>;
  /** What is on the page now. */
  before: Outcome;
  tell(message: Message): void;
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

async function compute(wanted: Choices, step: Step): Promise<Outcome> {
  const { engine, before } = step;
  const listFiles = async (profile: string) =>
    (await engine.ask(inputsFor(wanted, profile), { op: "files" }, step)).files;
  let reports = await listFiles(wanted.profile);
  let fresh = freshReports(reports, wanted, before);
  const name = profileToOpen(wanted, reports, fresh, before);

  let open = await tryOpening(wanted, name, step);
  if (name && !open) {
    reports = await listFiles(name); // They now say what is wrong with it.
    // The profile on the page stays unless it was removed, and gains from the symbols that came along.
    const shown = wanted.profile ? before.open : undefined;
    open = (shown && shown.name !== name && (await tryOpening(wanted, shown.name, step))) || shown;
  }
  const baselineName = baselineToOpen(wanted, open, fresh, before);
  const kept = before.baseline?.name === baselineName ? before.baseline : undefined;
  const baseline = (await tryOpening(wanted, baselineName, step)) ?? kept;

  const scripts = [open, baseline].flatMap((opened) => (opened ? scriptsOf(opened.profile) : []));
  const widened = withScripts(wanted, new Set(scripts.map((module) => module.name)));
  if (widened !== wanted) return compute(widened, step);

  if (open?.damaged || baseline?.damaged) {
    reports = await listFiles(open?.name ?? name);
    const told = new Set(before.reports.filter(isProblem).map((report) => report.name));
    const others = reports.filter((report) => report.kind === "symbols" && isProblem(report) && !told.has(report.name));
    fresh = [...new Set([...freshReports(reports, wanted, before), ...others])];
  }
  for (const message of describeFiles(fresh, open?.name)) step.tell(message);
  const choices = { ...wanted, profile: open?.name ?? name, baseline: baseline?.name ?? "" };
  return { choices, reports, open, baseline };
}

function scriptsOf(profile: Profile): Module[] {
  return profile.modules.filter((module) => module.arch === "javascript");
}

/** The reports of the files that are new or newly replaced, and of their members. */
function freshReports(reports: FileReport[], choices: Choices, before: Outcome): FileReport[] {
  const known = new Set(before.reports.map((report) => report.name));
  for (const file of addedSince(before.choices, choices)) known.delete(file.name);
  return reports.filter((report) => !known.has(report.name));
}

/** A profile that was just given by itself opens. One in a folder never displaces another. */
function profileToOpen(choices: Choices, reports: FileReport[], fresh: FileReport[], before: Outcome): string {
  const isProfile = (report: FileReport) => report.kind === "profile";
  const given = fresh.filter((report) => isProfile(report) && !report.inFolder);
  if (given.length === 1) return given[0].name;
  const failed = choices.profile === before.choices.profile && !before.open;
  if (choices.profile && !(failed && fresh.some(isProfile))) return choices.profile;
  const all = reports.filter((report) => isProfile(report) && !report.message);
  return all.length === 1 ? all[0].name : "";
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

async function tryOpening(choices: Choices, name: string, step: Step): Promise<Opened | undefined> {
  if (!name) return undefined;
  const profile = reportHolding(name) ?? name;
  const inputs = inputsFor(choices, profile);
  try {
    const columns = await step.engine.read(inputs, { op: "view", profile, baseline: profile !== name }, step);
    const summary = await step.engine.ask(inputs, { op: "summary", profile }, step);
    const decoded = decodeProfile(join(columns));
    const isMapped = scriptsOf(decoded).some((module) => module.files.length > 0);
    const texts = isMapped ? await step.engine.ask(inputs, { op: "sources", profile }, step) : [];
    const sources = texts.map(({ path, text }) => ({ path, file: new Blob([text]) }));
    const { exports, damaged, hasBaseline, needs, faults } = summary;
    return { name, profile: decoded, exports, damaged, hasBaseline, sources, needs, faults };
  } catch (error) {
    if (error instanceof Crash || step.signal?.aborted) throw error;
    step.tell(describeError(error));
    return undefined;
  }
}
