import { useCallback, useEffect, useRef, useState } from "preact/hooks";
import { applyChange, parseView, reshapes, type View } from "../model/view.ts";

/** Changes the view. `remember` makes an entry in the browser's history, as a reshaping change does. */
export type Update = (change: Partial<View>, remember?: boolean) => void;

/**
 * Holds the view, and ties it to the browser's back and forward. An entry of the history holds
 * only a number, so no function's name outlives the page in the browser's session files.
 */
export function useView(saved: string): [View, Update] {
  const [view, setView] = useState(() => parseView(saved));
  const trail = useRef({ id: Math.random(), views: [view], at: 0 }).current;

  useEffect(() => {
    history.replaceState({ trail: trail.id, at: 0 }, "");
    const travel = ({ state }: PopStateEvent) => {
      if (state?.trail !== trail.id) return;
      trail.at = state.at;
      setView(trail.views[trail.at]);
    };
    addEventListener("popstate", travel);
    return () => removeEventListener("popstate", travel);
  }, [trail]);

  const update = useCallback<Update>(
    (change, remember = reshapes(change)) => {
      const next = applyChange(trail.views[trail.at], change);
      if (remember && pushed({ trail: trail.id, at: trail.at + 1 })) trail.views.length = ++trail.at;
      trail.views[trail.at] = next;
      setView(next);
    },
    [trail],
  );
  return [view, update];
}

/** Safari and Firefox throw when entries come too fast, as from a key that is held down. */
function pushed(state: object): boolean {
  try {
    history.pushState(state, "");
    return true;
  } catch {
    return false;
  }
}
