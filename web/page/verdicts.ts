// The file list: what each file turned out to be, and what became of it.
import type { FileReport } from "../engine/protocol.ts";
import type { Module } from "../viewer/model/profile.ts";
import { type GivenFile, isForEngine, looksLikeSource, partsOf } from "./choices.ts";
import { count, isProblem, listOf } from "./messages.ts";
import type { Outcome } from "./outcome.ts";

export interface Verdict {
  name: string;
  size: number;
  format: string;
  label: string;
  tone: "" | "ok" | "warn" | "bad";
  detail: string;
  /** Absent for a member of an archive. */
  given?: GivenFile | undefined;
  report?: FileReport;
}

type Judgement = Pick<Verdict, "label" | "tone" | "detail">;

/** What needs attention comes first, then what is in use. */
const order = ["bad", "warn", "ok", ""];

export function verdictsOf(outcome: Outcome): Verdict[] {
  const given = new Map(outcome.choices.files.map((file) => [file.name, file]));
  const uses = usesOf(outcome);
  const scanned = outcome.reports
    .filter((report) => !given.get(report.name)?.leftOut)
    .map((report): Verdict => {
      const { name, size, format } = report;
      return { name, size, format, report, given: given.get(name), ...judge(report, uses.get(name), outcome) };
    });
  const unscanned = outcome.choices.files
    .filter((file) => !isForEngine(file))
    .map((file): Verdict => {
      const { name, size, leftOut } = file;
      const judgement: Judgement = leftOut ? { label: "left out", tone: "bad", detail: leftOut } : plain("source");
      return { name, size, format: "", given: file, ...judgement };
    });
  const rank = ({ tone, format }: Verdict) => order.indexOf(tone) + (tone || format ? 0 : 1);
  return [...scanned, ...unscanned].sort((a, b) => rank(a) - rank(b));
}

function plain(label: string, detail = ""): Judgement {
  return { label, tone: "", detail };
}

/** What the open profiles made of each file. A use outweighs a rejection by another module. */
function usesOf({ open, baseline }: Outcome): Map<string, Judgement> {
  const uses = new Map<string, Judgement>();
  const modules = [baseline, open].flatMap((opened) => opened?.profile.modules ?? []);
  for (const module of modules) {
    for (const other of module.rejected) uses.set(other.file, judgeRejection(module, other));
  }
  const users = new Map<string, Module[]>();
  for (const module of modules) {
    for (const file of module.files) users.set(file, [...(users.get(file) ?? []), module]);
  }
  for (const [file, its] of users) uses.set(file, judgeUse(its));
  for (const [label, opened] of Object.entries({ baseline, open })) {
    const parts = opened ? partsOf(opened.name) : [];
    const detail = parts.length > 1 ? `merged with ${count(parts.length - 1, "other")}` : "";
    for (const part of parts) uses.set(part, { label, tone: "ok", detail });
  }
  return uses;
}

/** A file may serve several modules, and the least certain use gives the verdict. */
function judgeUse(modules: Module[]): Judgement {
  const names = (which: Module[]) => listOf([...new Set(which.map(({ name }) => name))]);
  const guessed = modules.filter(({ status }) => status === "guessed");
  const stripped = modules.filter(({ needsDebugFile }) => needsDebugFile);
  const detail = [
    `used for ${names(modules)}`,
    guessed.length > 0 && `, but no id proves it${guessed.length < modules.length ? ` for ${names(guessed)}` : ""}`,
    stripped.length > 0 && `. It leaves samples unnamed, so add the debug file of ${names(stripped)}`,
  ];
  const label = guessed.length > 0 ? "guessed" : stripped.length > 0 ? "stripped" : "matched";
  return { label, tone: label === "matched" ? "ok" : "warn", detail: detail.filter(Boolean).join("") };
}

/** A file that was passed over for the right one is no cause for alarm. */
function judgeRejection(module: Module, other: Module["rejected"][number]): Judgement {
  const { name, id, status } = module;
  const refused = (detail: string): Judgement => ({ label: "not used", tone: "warn", detail });
  if (status === "ambiguous") return refused(`one of several builds of ${name}`);
  // The engine's sentence has the evidence, such as the recorded names that the file contradicts.
  const reason = [module.hint, ...module.notes].find((text) => text.startsWith(`${other.file} `));
  if (reason) return refused(`it${reason.slice(other.file.length)}`);
  if (status !== "mismatch" && !module.needsDebugFile) return plain("not used", `another build of ${name}`);
  return refused(other.id && id ? `its id is ${other.id}, but ${name} has ${id}` : `another build of ${name}`);
}

function judge(report: FileReport, use: Judgement | undefined, { open, titles }: Outcome): Judgement {
  const { kind, message = "" } = report;
  if (isProblem(report)) {
    if (kind === "unknown") return { label: "unknown", tone: "warn", detail: message };
    if (message.startsWith("it is encrypted")) return { label: "encrypted", tone: "warn", detail: message };
    return { label: "damaged", tone: "bad", detail: message };
  }
  if (use) return use;
  if (kind === "unknown") return plain(looksLikeSource(report.name) ? "source" : "skipped");
  if (kind === "profile") return plain(kind, titles.get(report.name));
  if (kind !== "symbols" || !open) return plain(kind, message);
  return plain(
    kind,
    report.companion
      ? "it is read wherever it fits the profile or another file"
      : "no module of the open profile uses it",
  );
}
