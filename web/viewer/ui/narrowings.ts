import { moduleOf, refTo } from "../model/funcs.ts";
import type { Profile } from "../model/profile.ts";
import { addStep, type Step } from "../model/view.ts";
import type { Session } from "./session.ts";

type StepFor = (profile: Profile, func: number) => Step | null;

function onFunc(kind: "focus" | "hide"): StepFor {
  return (profile, func) => (func > 0 ? { kind, func: refTo(profile, func) } : null);
}

function onModule(kind: "hideModule" | "onlyModule"): StepFor {
  return (profile, func) =>
    func > 0 && moduleOf(profile, func).name ? { kind, module: moduleOf(profile, func).name } : null;
}

function narrowing(key: string, label: string, hint: string, step: StepFor) {
  const apply = ({ profile, view, update }: Session, func: number) => {
    const added = step(profile, func);
    if (!added) return;
    const hides = added.kind === "hide" || added.kind === "hideModule";
    update({ steps: addStep(view.steps, added), ...(hides && { selected: null, place: null }) });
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
