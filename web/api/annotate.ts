import type { Engine, Inputs } from "../engine/engine.ts";
import { matcher, requestOf } from "./rankings.ts";
import type { Result } from "./symdrop.d.ts";

/** `Result.annotate` for one profile. It picks functions as `symdrop annotate` does. */
export function annotator<Content>(
  engine: Engine<Content>,
  inputs: Inputs<Content>,
  which: { profile: string; merge: readonly string[] },
): Result["annotate"] {
  return async (pattern, { all = false, ...options } = {}) => {
    const matches = matcher(pattern);
    const request = await requestOf(engine, inputs, which, options);
    const list = async (unsampled: boolean) => {
      const names = await engine.ask<"functionNames">(inputs, { op: "functionNames", ...request, unsampled }, options);
      const functions = names.filter(matches);
      return engine.ask<"annotate">(inputs, { op: "annotate", ...request, unsampled, functions }, options);
    };
    const found = await list(all);
    return found.length > 0 || all ? found : list(true);
  };
}
