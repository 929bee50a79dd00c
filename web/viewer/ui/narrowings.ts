import type { FuncRef } from "../model/funcs.ts";
import { addStep, type Step } from "../model/view.ts";
import { type Session, targetOf } from "./session.ts";

type StepFor = (func: FuncRef, inlines: boolean) => Step | null;

function onFunc(kind: "focus" | "hide"): StepFor {
  return (func, inlines) => ({ kind, func, inlines });
}

function onModule(kind: "hideModule" | "onlyModule"): StepFor {
  return ({ module }) => (module ? { kind, module } : null);
}

function narrowing(key: string, label: string, hint: string, stepFor: StepFor) {
  const step = (session: Session) => {
    const func = targetOf(session);
    return func && stepFor(func, session.view.inlines);
  };
  const apply = (session: Session) => {
    const added = step(session);
    if (!added) return;
    const hides = added.kind === "hide" || added.kind === "hideModule";
    session.update({ steps: addStep(session.view.steps, added), ...(hides && { selected: null, place: null }) });
  };
  return { key, label, hint, step, apply };
}

/** What can be done to the profile with one function in hand, by button or by key. */
export const NARROWINGS = [
  narrowing("f", "Focus", "Keep only the samples under this function", onFunc("focus")),
  narrowing("h", "Hide", "Give this function's own cost to its callers", onFunc("hide")),
  narrowing("m", "Hide module", "Give this module's cost to its callers", onModule("hideModule")),
  narrowing(
    "o",
    "Only this module",
    "Give the cost of all other modules to their callers in this one",
    onModule("onlyModule"),
  ),
];
