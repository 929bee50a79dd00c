import { useMemo } from "preact/hooks";
import { innermostMine, minePattern } from "../model/mine.ts";
import { exactly } from "../model/mine_guess.ts";
import { Switch } from "./controls.tsx";
import { useSession } from "./session.ts";

/** The switch for "My code" and, while it is on, the pattern that says what that is. */
export function MyCode() {
  const { props, view, mine, update } = useSession();
  const { profile } = props;
  if (profile.crash) return null;
  return (
    <div class="my-code">
      <Switch
        label="My code"
        hint="Give each sample to its innermost frame that is yours, so that time in a library lands on the line that called it"
        on={view.mine}
        onChange={(on) => update({ mine: on })}
      />
      {view.mine && <Pattern text={mine} />}
    </div>
  );
}

function Pattern({ text }: { text: string }) {
  const { props, update } = useSession();
  const { profile } = props;
  const pattern = useMemo(() => minePattern(text), [text]);
  const matchesAny = useMemo(
    () => text !== "" && pattern instanceof RegExp && innermostMine(profile, pattern).some(Boolean),
    [profile, pattern],
  );
  const sampled = profile.modules.filter(({ name, samples }) => name !== "" && samples !== 0);
  const names = new Set(sampled.sort((a, b) => b.samples - a.samples).map(({ name }) => name));
  return (
    <>
      <input
        type="text"
        class="field"
        aria-label="Pattern of my code"
        title="A regular expression, tried on modules' names and source paths. Empty it to return to the guess."
        placeholder="Module or source path"
        spellcheck={false}
        key={text}
        defaultValue={text}
        onChange={(event) => update({ minePattern: event.currentTarget.value.trim() })}
      />
      {names.size > 0 && (
        <select
          class="field"
          aria-label="Add a module to my code"
          title="Add a whole module to my code"
          value=""
          onChange={(event) => {
            const added = exactly(event.currentTarget.value);
            update({ minePattern: [...new Set([text, added])].filter(Boolean).join("|") });
          }}
        >
          <option value="">Add…</option>
          {Array.from(names, (name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
      {!matchesAny && (
        <span class="badge bad" role="status" title={pattern instanceof Error ? pattern.message : undefined}>
          {pattern instanceof Error ? "broken regexp" : "matches nothing"}
        </span>
      )}
    </>
  );
}
