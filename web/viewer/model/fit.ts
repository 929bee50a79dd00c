// Carries a view over to a profile that has new symbols, or to another recording.

import { type Anchor, type FuncRef, findFunc, holderOf, isUnknown, refTo } from "./funcs.ts";
import { perObject } from "./lazy.ts";
import { sharedDepth } from "./paths.ts";
import type { Profile } from "./profile.ts";
import { recordingOf } from "./timeline.ts";
import { type View, WHOLE } from "./view.ts";

/** Returns the view with its functions and its file as they are named now. What needs no change keeps its identity. */
export function fitView(view: View, profile: Profile, baseline?: Profile): View {
  const fit = (ref: FuncRef) => renamed(profile, ref) ?? (baseline && renamed(baseline, ref)) ?? ref;
  const steps = view.steps.map((step) => {
    if (!("func" in step)) return step;
    const func = fit(step.func);
    return func === step.func ? step : { ...step, func };
  });
  const recording = recordingOf(profile);
  const isAnother = view.recording !== "" && view.recording !== recording;
  return {
    ...view,
    // Threads, times and a crash's calls are positions in one recording, and mean nothing in another.
    ...(isAnother && { threads: [], range: null, call: null, zoom: WHOLE }),
    recording,
    steps: steps.every((step, at) => step === view.steps[at]) ? view.steps : steps,
    selected: view.selected && fit(view.selected),
    place: view.place && fitPlace(profile, view.place),
  };
}

/** What a function is called now, if its name is gone and its address is still there. */
function renamed(profile: Profile, ref: FuncRef): FuncRef | undefined {
  if (!ref.anchor || findFunc(profile, ref) >= 0) return undefined;
  const func = funcAt(profile, ref.anchor, ref.module);
  // When symbols are taken away, one address is only a part of what the name stood for.
  return func < 0 || (isUnknown(profile, func) && !ref.unknown) ? undefined : refTo(profile, func);
}

/** The function that now holds an anchor in a module, or -1. */
function funcAt(profile: Profile, anchor: Anchor, module: string): number {
  if (anchor.recording !== recordingOf(profile)) return -1;
  const { address, site } = profile.frames;
  const wanted = BigInt(anchor.address);
  const holder = (frame: number) => holderOf(profile, site[frame]);
  const inModule = (frame: number) => profile.modules[profile.funcs.module[holder(frame)]].name === module;
  // An address that was in no module may be in one now.
  if (address[anchor.frame] === wanted && (module === "" || inModule(anchor.frame))) return holder(anchor.frame);
  const frame = address.findIndex((other, row) => other === wanted && inModule(row));
  return frame < 0 ? -1 : holder(frame);
}

const pathsOf = perObject((profile: Profile) => new Set(Array.from(new Set(profile.sites.file), profile.string)));

/** Another symbol file or build may give the same source file another folder. */
function fitPlace(profile: Profile, place: NonNullable<View["place"]>): View["place"] {
  const paths = pathsOf(profile);
  if (paths.has(place.file)) return place;
  const [best, next] = Array.from(paths, (file) => ({ file, depth: sharedDepth(file, place.file) })).sort(
    (a, b) => b.depth - a.depth,
  );
  return best.depth > (next?.depth ?? 0) ? { ...place, file: best.file } : place;
}
