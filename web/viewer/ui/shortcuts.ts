import { useLayoutEffect } from "preact/hooks";

const TAKES_KEYS = "input:not([type=checkbox], [type=file]), textarea, select, [contenteditable], dialog";

/** Runs the action of a plain key, unless the key is meant for a field or was taken by a view. */
export function useShortcuts(actions: Record<string, () => void>): void {
  useLayoutEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      const modified = event.ctrlKey || event.metaKey || event.altKey;
      const taken = event.defaultPrevented || (event.target instanceof Element && event.target.closest(TAKES_KEYS));
      // A menu takes the focus only a moment after it opens, and Escape must close it even then.
      if (modified || taken || document.querySelector("[popover]:popover-open") || !Object.hasOwn(actions, event.key))
        return;
      event.preventDefault();
      actions[event.key]();
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
