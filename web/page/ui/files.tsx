import { useMemo, useState } from "preact/hooks";
import { type GivenFile, withFiles } from "../choices.ts";
import { count, formatSize } from "../messages.ts";
import { type Verdict, verdictsOf } from "../verdicts.ts";
import { Pager, useRange } from "./answers.tsx";
import { Inspector } from "./inspector.tsx";
import { AddFiles, AddFolderAndText } from "./intake.tsx";
import { chooseProfile } from "./pickers.tsx";
import type { PageProps } from "./props.ts";
import { RememberedBuilds } from "./remembered.tsx";
import { Settings } from "./settings.tsx";

/** With more files than this the list gets a filter. */
const fewFiles = 12;

export function Files(props: PageProps) {
  const { state, workspace } = props;
  const [inspected, setInspected] = useState("");
  const [filter, setFilter] = useState("");
  const [range, onSkip] = useRange(filter);
  const all = useMemo(() => verdictsOf(state), [state.choices, state.reports, state.open, state.baseline]);
  if (all.some(({ name }) => name === inspected)) {
    return <Inspector {...props} file={inspected} onClose={() => setInspected("")} />;
  }
  const fitting = all.filter(({ name }) => name.toLowerCase().includes(filter.toLowerCase()));
  const shown = fitting.slice(range.skip, range.skip + range.limit);
  const leftOut = state.choices.files.filter((file) => file.leftOut);
  const addAgain = (files: GivenFile[]) =>
    workspace.change((choices) =>
      withFiles(
        choices,
        files.map(({ path, content }) => ({ path, file: content })),
      ),
    );
  return (
    <section class="page-view" aria-label="Files">
      <div class="page-row">
        <AddFiles />
        <AddFolderAndText />
        {leftOut.length > 0 && (
          <button type="button" class="button" onClick={() => addAgain(leftOut)}>
            Try the {count(leftOut.length, "left-out file")} again
          </button>
        )}
        {(all.length > fewFiles || filter) && (
          <input
            class="field wide"
            type="search"
            aria-label="Filter files"
            placeholder={`Filter ${count(all.length, "file")}`}
            value={filter}
            onInput={(event) => setFilter(event.currentTarget.value)}
          />
        )}
        <button type="button" class="button quiet last" onClick={() => workspace.remove()}>
          Remove all
        </button>
      </div>
      <Settings {...props} />
      <table class="page-table files" aria-label="Files">
        <thead>
          <tr>
            <th>File</th>
            <th class="number">Size</th>
            <th>Format</th>
            <th>Verdict</th>
            <th>
              <span class="visually-hidden">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {shown.map((verdict) => (
            <Row key={verdict.name} {...props} verdict={verdict} onInspect={() => setInspected(verdict.name)} />
          ))}
        </tbody>
      </table>
      <Pager range={range} shown={shown.length} more={range.skip + range.limit < fitting.length} onSkip={onSkip} />
      <RememberedBuilds {...props} />
    </section>
  );
}

function Row({ state, workspace, verdict, onInspect }: PageProps & { verdict: Verdict; onInspect(): void }) {
  const { name, size, format, label, tone, detail, given, report } = verdict;
  const action = (text: string, onClick: () => void) => (
    <button type="button" class="link" aria-label={`${text} ${name}`} onClick={onClick}>
      {text}
    </button>
  );
  const isProfile = report?.kind === "profile";
  return (
    <tr>
      <td class="file-name">{name}</td>
      <td class="number">{formatSize(size)}</td>
      <td>{format}</td>
      <td class="file-verdict">
        <span class={`badge ${tone}`}>{label}</span> <span class="muted">{detail}</span>
      </td>
      <td class="file-actions">
        {isProfile && name !== state.open?.name && action("Open", () => chooseProfile(workspace, name))}
        {(isProfile || report?.kind === "symbols") && action("Inspect", onInspect)}
        {given && action("Remove", () => workspace.remove(given))}
      </td>
    </tr>
  );
}
