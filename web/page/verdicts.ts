// The file list: what each file turned out to be, and what became of it.
import type { FileReport } from "../engine/protocol.ts";
import type { Status } from "../viewer/model/profile.ts";
import { type GivenFile, isForEngine, looksLikeSource } from "./choices.ts";
import { isProblem } from "./messages.ts";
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
  for (const { name, id, status, rejected } of modules) {
    for (const other of rejected) {
      const details: Partial<Record<Status, string>> = {
        ambiguous: `one of several builds of ${name}`,
        mismatch: other.id && id ? `its id is ${other.id}, but ${name} has ${id}` : `another build of ${name}`,
      };
      const detail = details[status];
      uses.set(
        other.file,
        detail ? { label: "not used", tone: "warn", detail } : plain("not used", `another build of ${name}`),
      );
    }
  }
  for (const { name, status, files } of modules) {
    const use: Judgement =
      status === "guessed"
        ? { label: "guessed", tone: "warn", detail: `used for ${name}, but no id proves it` }
        : { label: "matched", tone: "ok", detail: `used for ${name}` };
    for (const file of files) uses.set(file, use);
  }
  if (baseline) uses.set(baseline.name, { label: "baseline", tone: "ok", detail: "" });
  if (open) uses.set(open.name, { label: "open", tone: "ok", detail: "" });
  return uses;
}

function judge(report: FileReport, use: Judgement | undefined, { open }: Outcome): Judgement {
  const { kind, message = "" } = report;
  if (isProblem(report)) {
    if (kind === "unknown") return { label: "unknown", tone: "warn", detail: message };
    return { label: "damaged", tone: "bad", detail: message };
  }
  if (use) return use;
  if (kind === "unknown") return plain(looksLikeSource(report.name) ? "source" : "skipped");
  return plain(kind, kind === "symbols" && open ? "no module of the open profile takes it" : message);
}
