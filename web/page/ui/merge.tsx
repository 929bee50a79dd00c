// Choosing several recordings to sum, as `symdrop top --merge` does.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { mergeOf, partsOf } from "../choices.ts";
import { count, formatSize } from "../messages.ts";
import { titleIn } from "../titles.ts";
import { chooseProfile, profilesOf } from "./pickers.tsx";
import type { PageProps } from "./props.ts";

export function MergeButton(props: PageProps) {
  const [asking, setAsking] = useState(false);
  if (profilesOf(props.state).length < 2 || props.state.open?.profile.crash) return null;
  return (
    <>
      <button type="button" class="button" title="Sum several recordings into one" onClick={() => setAsking(true)}>
        Merge…
      </button>
      {asking && <MergeDialog {...props} onClose={() => setAsking(false)} />}
    </>
  );
}

function MergeDialog({ state, workspace, onClose }: PageProps & { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const profiles = profilesOf(state);
  const [chosen, setChosen] = useState(() => {
    const parts = partsOf(state.choices.profile);
    return parts.length > 1 ? parts : profiles.map(({ name }) => name);
  });
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = () => {
    chooseProfile(workspace, mergeOf(chosen));
    dialog.current?.close();
  };
  return (
    <dialog ref={dialog} class="page-dialog" aria-labelledby="merge-title" onClose={onClose}>
      <h2 id="merge-title">Merge recordings</h2>
      <p class="muted">Their samples are summed by function and line. Each recording stays in the list, too.</p>
      <ul class="merge-list">
        {profiles.map(({ name, format, size }) => (
          <li key={name}>
            <label>
              <input
                type="checkbox"
                checked={chosen.includes(name)}
                onChange={({ currentTarget }) =>
                  setChosen(currentTarget.checked ? [...chosen, name] : chosen.filter((other) => other !== name))
                }
              />
              {titleIn(state.titles, name)}
              <span class="muted">
                {format}, {formatSize(size)}
              </span>
            </label>
          </li>
        ))}
      </ul>
      <div class="page-row end">
        <button
          type="button"
          class="button quiet"
          onClick={() => setChosen(chosen.length > 0 ? [] : profiles.map(({ name }) => name))}
        >
          {chosen.length > 0 ? "Choose none" : "Choose all"}
        </button>
        <button type="button" class="button" onClick={() => dialog.current?.close()}>
          Cancel
        </button>
        <button type="button" class="button primary" disabled={chosen.length < 2} onClick={submit}>
          Merge {count(chosen.length, "recording")}
        </button>
      </div>
    </dialog>
  );
}
