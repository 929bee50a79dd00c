import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { fitView } from "../model/fit.ts";
import { applyChange, isGradual, parseView, type View } from "../model/view.ts";
import type { ViewerProps } from "../props.ts";
import { Trail } from "./trail.ts";

/**
 * Changes the view, as one step of the browser's history. A run of like changes that come bit by bit, as from typing,
 * the arrow keys or the wheel, is one step in all. `gradual` says otherwise for one change.
 */
export type Update = (change: Partial<View>, gradual?: boolean) => void;

/** It outlives a Viewer, as the entries of the browser's history do. */
const trail = new Trail<{ view: View; shown?: string }>();

/** Holds the view, fits it to the profile, and ties it to the browser's Back and Forward. */
export function useView({ profile, baseline, shown, onShow }: ViewerProps): [View, Update] {
  const [, redraw] = useState({});
  const held = useRef({ view: parseView(""), opened: new Set<string>(), isChoice: false }).current;
  // A saved report starts in its saved view. Any other profile takes the view that is open.
  const { savedView } = profile;
  if (savedView && !held.opened.has(savedView)) held.view = parseView(savedView);
  held.opened.add(savedView);
  const view = useMemo(() => fitView(held.view, profile, baseline), [held.view, profile, baseline]);
  const latest = useRef({ profile, baseline, shown, onShow });
  latest.current = { profile, baseline, shown, onShow };

  useLayoutEffect(() => {
    const entry = { view: held.view, shown };
    if (!trail.current) trail.start(entry);
    else if (trail.current.shown !== shown && held.isChoice) trail.add(entry);
    else trail.replace(entry);
    // From now on the user chooses what is shown, unless Back or Forward has just asked for it.
    held.isChoice = true;
  }, [shown, savedView]);

  useLayoutEffect(
    () =>
      trail.follow((entry) => {
        held.view = entry.view;
        held.isChoice = entry.shown === latest.current.shown || !latest.current.onShow?.(entry.shown ?? "");
        redraw({});
      }),
    [],
  );

  const update = useCallback<Update>((change, gradual = isGradual(change)) => {
    const { profile, baseline, shown } = latest.current;
    const before = fitView(held.view, profile, baseline);
    held.view = applyChange(before, change);
    if (JSON.stringify(held.view) !== JSON.stringify(before)) {
      trail.add({ view: held.view, shown }, gradual ? Object.keys(change).join() : undefined);
    }
    redraw({});
  }, []);
  return [view, update];
}
