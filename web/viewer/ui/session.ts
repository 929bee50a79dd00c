import { createContext } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { Palette } from "../draw/palette.ts";
import { Analysis, shapeProfile } from "../model/analysis.ts";
import { chosenCall } from "../model/crash.ts";
import { shownAs } from "../model/detail.ts";
import { type FuncRef, findFunc, refTo } from "../model/funcs.ts";
import { lazy } from "../model/lazy.ts";
import { minePattern, onlyMine } from "../model/mine.ts";
import { guessMine } from "../model/mine_guess.ts";
import { type Pairing, pairFuncs, resolvePairedSteps } from "../model/pairing.ts";
import type { Metric, Profile } from "../model/profile.ts";
import { findMatches, type Matches, searchPattern } from "../model/search.ts";
import { formatShare, formatWeight } from "../model/units.ts";
import type { View } from "../model/view.ts";
import type { ViewerProps } from "../props.ts";
import type { Update } from "./use_view.ts";

/** What every part of the viewer shares: the view, and what follows from it. */
export interface Session {
  props: ViewerProps;
  /** With "My code" on, it holds only the user's frames. `props.profile` is always whole. */
  profile: Profile;
  /** The pattern of "My code" while that is on: the user's, or the guess. */
  mine: string;
  /** Set while Compare is shown with a baseline. */
  pairing: Pairing | undefined;
  view: View;
  update: Update;
  analysis: Analysis;
  metric: Metric;
  palette: Palette;
  pattern: RegExp | null;
  /** Null when nothing is searched for. */
  matches: Matches | null;
  /** -1 when no function is selected, or one that this profile lacks. */
  selected: number;
  select(func: number, change?: Partial<View>): void;
  weight(value: number): string;
  /** Of the samples that are shown. */
  share(value: number): string;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

/** Applies "My code" to both profiles, and pairs their functions. */
function useProfiles({ profile: whole, baseline }: ViewerProps, view: View) {
  const isOn = view.mine && !whole.crash;
  const mine = useMemo(
    () => (isOn ? view.minePattern || guessMine(baseline ? [whole, baseline] : [whole]) : ""),
    [whole, baseline, isOn, view.minePattern],
  );
  const narrow = (one: Profile) => {
    const pattern = mine && minePattern(mine);
    return pattern instanceof RegExp ? onlyMine(one, pattern) : one;
  };
  const profile = useMemo(() => narrow(whole), [whole, mine]);
  const paired = useMemo(() => lazy(() => baseline && pairFuncs(narrow(baseline), profile)), [baseline, profile]);
  // Modules is about the files, whoever wrote the code.
  return {
    profile: view.tab === "modules" ? whole : profile,
    mine,
    pairing: view.tab === "compare" ? paired() : undefined,
  };
}

export function useNewSession(props: ViewerProps, view: View, update: Update, dark: boolean): Session {
  const { profile, mine, pairing } = useProfiles(props, view);
  const { steps, threads, range } = view;
  const inlines = view.inlines || pairing?.hasFlatInlines === true;
  const named = profile.metrics.findIndex(({ name }) => name === view.metric);
  const metric = named >= 0 ? named : profile.defaultMetric;
  const shapes = useMemo(
    () => shapeProfile(profile, steps, inlines, pairing && resolvePairedSteps(pairing, "after", steps)),
    [profile, pairing, steps, inlines],
  );
  const slice = useMemo(() => ({ metric, threads, range }), [metric, threads, range]);
  const analysis = useMemo(() => new Analysis(shapes, slice), [shapes, slice]);
  const query = useMemo(() => searchPattern(view.search), [view.search]);
  const pattern = query instanceof RegExp ? query : null;
  const chosen = useMemo(() => (view.selected ? findFunc(profile, view.selected) : -1), [profile, view.selected]);
  return {
    props,
    profile,
    mine,
    pairing,
    view,
    update,
    analysis,
    metric: profile.metrics[metric],
    palette: useMemo(() => new Palette(profile, dark), [profile, dark]),
    pattern,
    matches: useMemo(() => pattern && findMatches(profile, pattern, inlines), [profile, pattern, inlines]),
    selected: useMemo(() => shownAs(analysis, chosen), [analysis, chosen]),
    select: (func, change) => update({ selected: func >= 0 ? refTo(profile, func) : null, place: null, ...change }),
    weight: (value) => formatWeight(value, profile.metrics[metric]),
    share: (value) => formatShare(value, analysis.total),
  };
}

/** The function that the details, the callers and the source are about: the selected, the crashed or the hottest. */
export function subjectOf({ selected, analysis, profile, view }: Session): number {
  if (selected >= 0) return selected;
  const crashed = profile.crash && chosenCall(profile, view.call);
  return crashed ? profile.sites.func[crashed.site] : (analysis.functions().order[0] ?? -1);
}

/** The function that Focus and Hide act on. In Compare, it may be one that only the baseline has. */
export function targetOf(session: Session): FuncRef | null {
  const { profile, view, pairing } = session;
  if (pairing && view.selected) return view.selected;
  const func = subjectOf(session);
  return func > 0 ? refTo(profile, func) : null;
}
