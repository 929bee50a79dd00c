// The calls of a result that rank, compare and judge. Their patterns are matched here, since the engine has no regexp.
import type { Engine, Inputs } from "../engine/engine.ts";
import type { PatternName, RankRequest, Sides } from "../engine/protocol.ts";
import type * as Declared from "./symdrop.d.ts";

type Patterns = Partial<Record<PatternName, Declared.Pattern>>;
type Options = Declared.CompareOptions & Patterns & { percent?: string };

export function rankings<Content>(
  engine: Engine<Content>,
  inputs: Inputs<Content>,
  subject: Sides & { merge: string[] },
): Pick<Declared.Result, "top" | "compare" | "checkRegression"> {
  async function ask<Op extends "top" | "compare" | "regression">(op: Op, options: Options) {
    const request = await requestOf(engine, inputs, { ...subject, withBase: op !== "top" }, options);
    return engine.ask<Op>(inputs, { op, ...request }, options);
  }
  return {
    top: (options = {}) => ask("top", options),
    compare: (options = {}) => ask("compare", options),
    checkRegression: (pattern, percent, options = {}) =>
      ask("regression", { ...options, function: pattern, percent: String(percent) }),
  };
}

/** Turns a call's options into those of the engine. */
export async function requestOf<Content>(
  engine: Engine<Content>,
  inputs: Inputs<Content>,
  sides: Sides,
  options: Options,
) {
  const { by, noInline, metric, normalize, percent, time } = options;
  const range = typeof time === "object" ? time.map((end) => end.toFixed(9).replace(/\.?0+$/, "")).join("-") : time;
  const request: RankRequest = { ...sides, by, noInline, metric, normalize, percent, time: range };
  for (const name of ["thread", "process", "mine", "function"] as const) {
    const pattern = options[name];
    if (pattern === undefined) continue;
    const matches = matcher(pattern);
    const texts = await engine.ask<"texts">(inputs, { op: "texts", text: name, ...sides }, options);
    request[name] = { text: sourceOf(pattern), matches: texts.filter(matches) };
  }
  return request;
}

function sourceOf(pattern: Declared.Pattern): string {
  return pattern instanceof RegExp ? pattern.source : String(pattern);
}

/** As on the command line, a number must be matched whole, and a name may be pasted as it is. */
export function matcher(pattern: Declared.Pattern): (text: string) => boolean {
  const source = sourceOf(pattern);
  if (source === "") throw new TypeError("A pattern is empty.");
  // These two flags would make a test depend on the one before.
  const flags = pattern instanceof RegExp ? pattern.flags.replace(/[gy]/g, "") : "";
  const [part, whole] = [new RegExp(source, flags), new RegExp(`^(?:${source})$`, flags)];
  return (text) => text === source || (/^\d+$/.test(text) ? whole : part).test(text);
}
