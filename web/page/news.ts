// What to say of sound files that were just added, so that no drop goes by without a visible answer.
import type { FileReport } from "../engine/protocol.ts";
import { type Choices, opening } from "./choices.ts";
import { count, isProblem, listOf, type Message } from "./messages.ts";
import type { Outcome } from "./outcome.ts";
import { titleIn } from "./titles.ts";

export function describeNews(fresh: readonly FileReport[], now: Outcome, before: Outcome): Message[] {
  const sound = fresh.filter((report) => !isProblem(report));
  // Symbol files that came first have only now met a profile.
  const met = before.open ? sound : now.reports.filter((report) => !isProblem(report));
  return [...ofProfiles(sound, now, before), ...ofSymbols(met, now, before)];
}

function ofProfiles(
  fresh: readonly FileReport[],
  { open, baseline, titles, choices }: Outcome,
  before: Outcome,
): Message[] {
  const profiles = fresh.filter(({ kind }) => kind === "profile").map(({ name }) => name);
  if (!open || !before.open || profiles.length === 0) return [];
  const earlier = before.open.name;
  if (earlier !== open.name) {
    const isExample = before.choices.files.some((file) => file.isExample);
    if (isExample || choices.baseline === earlier) return [];
    const text = `${titleIn(titles, open.name)} is open now. ${titleIn(titles, earlier)} is still in the list above.`;
    const action = { label: "Make that the baseline", edit: (now: Choices) => ({ ...now, baseline: earlier }) };
    return [{ tone: "plain", text, action: open.profile.crash || before.open.profile.crash ? undefined : action }];
  }
  const unopened = profiles.filter((name) => name !== open.name && name !== baseline?.name);
  if (unopened.length === 0) return [];
  if (unopened.length > 1) {
    return [{ tone: "plain", text: `${count(unopened.length, "profile")} came in. Choose one in the top bar.` }];
  }
  const action = { label: "Open it", edit: (now: Choices) => opening(now, unopened[0]) };
  return [{ tone: "plain", text: `${unopened[0]} came in too, and is a profile.`, action }];
}

/** The viewer tells of a file that a module refused. Among those of a folder, one that is used is answer enough. */
function ofSymbols(fresh: readonly FileReport[], { open, baseline, reports }: Outcome, before: Outcome): Message[] {
  if (!open) return [];
  const modules = [open, baseline].flatMap((opened) => opened?.profile.modules ?? []);
  const noticed = new Set(modules.flatMap(({ files, rejected }) => [...files, ...rejected.map(({ file }) => file)]));
  const symbols = fresh.filter(({ kind }) => kind === "symbols");
  const isUsed = ({ name, companion }: FileReport) => companion || noticed.has(name);
  const anyUsed = symbols.some((report) => report.inFolder && isUsed(report));
  const unused = symbols.filter((report) => !isUsed(report) && !(report.inFolder && anyUsed)).map(({ name }) => name);
  // They may well be for a profile that came along with them.
  const mayServe = before.open ? fresh : reports;
  if (
    unused.length === 0 ||
    mayServe.some(({ kind, name }) => kind === "profile" && name !== open.name && name !== baseline?.name)
  ) {
    return [];
  }
  const text = `No module uses ${listOf(unused)}. If a file's name does not tell its module, assign it on the Modules tab.`;
  return [{ tone: "warn", text }];
}
