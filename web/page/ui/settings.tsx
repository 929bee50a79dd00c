import { useState } from "preact/hooks";
import { tuned, tuningOf } from "../choices.ts";
import { titleIn } from "../titles.ts";
import type { State } from "../workspace.ts";
import type { PageProps } from "./props.ts";

/** The help for each setting that bears on the chosen profile or on a symbol file, by the setting's name. */
function settingsOf({ reports, choices }: State): Map<string, string> {
  const bearing = reports.filter((report) => report.kind === "symbols" || report.name === choices.profile);
  return new Map(bearing.flatMap((report) => report.settings ?? []).map(({ name, help }) => [name, help]));
}

/** Facts that no file holds, such as a load address. They are those of the command line's --set. */
export function Settings(props: PageProps) {
  const { choices, titles } = props.state;
  const settings = [...settingsOf(props.state)];
  if (!choices.profile || settings.length === 0) return null;
  return (
    <fieldset class="settings">
      <legend>Settings for {titleIn(titles, choices.profile)}</legend>
      {settings.map(([name, help]) => (
        <Setting key={`${choices.profile}/${name}`} {...props} name={name} help={help} />
      ))}
    </fieldset>
  );
}

function Setting({ state, workspace, name, help }: PageProps & { name: string; help: string }) {
  const applied = tuningOf(state.choices, state.choices.profile).settings.get(name) ?? "";
  const [value, setValue] = useState(applied);
  const apply = (event: Event) => {
    event.preventDefault();
    workspace.change((choices) => tuned(choices, "settings", name, value.trim()));
  };
  return (
    <form class="page-row" onSubmit={apply}>
      <label>
        <span class="mono">{name}</span>
        <input class="field mono" value={value} onInput={(event) => setValue(event.currentTarget.value)} />
      </label>
      <button type="submit" class="button" disabled={value.trim() === applied}>
        Apply
      </button>
      <span class="muted">{help}</span>
    </form>
  );
}
