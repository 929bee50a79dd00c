import type { RefObject } from "preact";
import { Icon } from "./icon.tsx";
import { NARROWINGS } from "./narrowings.ts";
import { keyOfTab, type Tab } from "./tabs.tsx";

type Entry = [keys: string, meaning: string];

const SECTIONS: Record<string, Entry[]> = {
  Everywhere: [
    ["/", "Search; Enter goes to the next match"],
    ["i", "Show or fold inlined functions"],
    ["r", "Collapse recursion"],
    ["b", "Top-down or bottom-up"],
    ["d", "Show or hide the details"],
    ["t", "Light or dark"],
    ["Esc", "Clear the selection"],
    ["Alt+← Alt+→", "Back and forward, as in the browser"],
  ],
  "The selected function": NARROWINGS.map(({ key, hint }) => [key, hint]),
  Graphs: [
    ["← ↑ ↓ →", "Move among the boxes"],
    ["Enter", "Zoom to a box, as a double click does"],
    ["+ - 0", "Zoom in, out, and to the whole"],
    ["Ctrl+wheel", "Zoom at the pointer, as a pinch does"],
    ["Shift+← Shift+→", "Pan, as dragging does"],
  ],
  "Tables and trees": [
    ["↑ ↓", "Move among the rows"],
    ["← →", "Close and open a row"],
    [". *", "Open the heaviest path, or all below"],
    ["Enter", "Go to its callers, or its source"],
  ],
  Instructions: [
    ["n", "Go to the next hottest"],
    ["Enter", "Follow a jump or a call"],
  ],
  Timeline: [
    ["Ctrl+click", "Choose several threads"],
    ["← →", "Move an edge of the range that has the focus"],
  ],
};

export function Help({ dialog, tabs }: { dialog: RefObject<HTMLDialogElement | null>; tabs: Tab[] }) {
  const views = tabs.flatMap(({ label }, index): Entry[] => (keyOfTab(index) ? [[keyOfTab(index), label]] : []));
  return (
    <dialog class="help" ref={dialog} aria-label="Keys and gestures">
      <form method="dialog" class="card-head">
        <h2>Keys and gestures</h2>
        <button type="submit" class="button quiet" aria-label="Close">
          <Icon name="close" />
        </button>
      </form>
      <div class="help-sections">
        {Object.entries({ Views: views, ...SECTIONS }).map(([title, entries]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {entries.map(([keys, meaning]) => (
                <div key={keys}>
                  <dt>
                    {keys.split(" ").map((key) => (
                      <kbd key={key}>{key}</kbd>
                    ))}
                  </dt>
                  <dd>{meaning}</dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
      <p class="muted">
        Self is what ends in a function or a line. Total is all that passes through it, each sample counted once.
      </p>
    </dialog>
  );
}
