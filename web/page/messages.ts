import { Crash } from "../engine/engine.ts";
import type { FileReport } from "../engine/protocol.ts";
import { type Choices, looksLikeSource } from "./choices.ts";
import type { Intent } from "./outcome.ts";

export interface Message {
  tone: "plain" | "warn" | "bad";
  text: string;
  /** A button that changes the user's choices. */
  action?: { label: string; edit(choices: Choices): Choices; intent?: Intent } | undefined;
}

/** More bad files than this are counted, and the file list has the rest. */
const maxNamed = 3;

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function listOf(names: readonly string[]): string {
  const rest = names.length - maxNamed;
  return names.slice(0, maxNamed).join(", ") + (rest > 0 ? ` and ${rest.toLocaleString("en")} more` : "");
}

export function formatSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  const scaled = bytes / 1000 ** power;
  return `${scaled.toFixed(power > 0 && scaled < 10 ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function describeError(error: unknown): Message {
  if (error instanceof Crash) {
    const advice = "It starts again with the same files. If this step fails again, try the command line.";
    return { tone: "bad", text: `The last step failed: ${error.message}. ${advice}` };
  }
  return { tone: "bad", text: error instanceof Error ? error.message : String(error) };
}

/** A file that the user should hear of. An unknown one is none if it came in a folder, or is source code. */
export function isProblem(report: FileReport): boolean {
  if (report.kind === "unknown") return !report.inFolder && !looksLikeSource(report.name);
  return report.kind !== "skipped" && Boolean(report.message);
}

export function describeProblems(fresh: readonly FileReport[]): Message[] {
  const problems = fresh.filter(isProblem);
  const messages = problems.slice(0, maxNamed).map(
    (report): Message => ({
      tone: report.kind === "failed" ? "bad" : "warn",
      text: `${report.name}: ${report.message}`,
    }),
  );
  if (problems.length > maxNamed) {
    const rest = count(problems.length - maxNamed, "more file");
    messages.push({ tone: "warn", text: `${rest} could not be used. The file list says why.` });
  }
  return messages;
}
