import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { chosenCall } from "../../model/crash.ts";
import { funcOfLine, linesOf } from "../../model/detail.ts";
import { baseName, funcName } from "../../model/funcs.ts";
import { foldedInto, isGuessed, someOf } from "../../model/marks.ts";
import { costsByLine } from "../../model/source.ts";
import { GuessedBadge } from "../badges.tsx";
import { Meter } from "../cells.tsx";
import { Code } from "../code.tsx";
import { Empty, SaveButton } from "../controls.tsx";
import { saveTable } from "../exports.ts";
import { subjectOf, useSession } from "../session.ts";
import { FolderButton, useSourceText, WideTable } from "../source_text.tsx";
import type { Sources } from "../sources.ts";
import { type Column, Table } from "../table.tsx";

const MOST_FILES_LISTED = 500;

/** The selected line, or else a crash's first, or else the hottest of the selected function. `file` is a string, and 0 for none. */
function usePlace(): { file: number; line: number } {
  const session = useSession();
  const { profile, analysis, view } = session;
  const func = subjectOf(session);
  return useMemo(() => {
    const { file, line } = profile.sites;
    const crashed = profile.crash && !view.place && !view.selected && chosenCall(profile, view.call);
    if (crashed) return { file: file[crashed.site], line: line[crashed.site] };
    const chosen = analysis.files().order.find((id) => id !== 0 && profile.string(id) === view.place?.file);
    if (chosen && view.place?.line) return { file: chosen, line: view.place.line };
    const candidates = chosen ? analysis.lines().order : linesOf(analysis, func).map(({ key }) => key);
    const site = candidates.find((key) => (chosen ? file[key] === chosen : file[key] !== 0)) ?? 0;
    return { file: file[site], line: line[site] };
  }, [analysis, view.place, func]);
}

export function SourceView({ sources }: { sources: Sources }) {
  const { profile, analysis, update, share } = useSession();
  const { file, line } = usePlace();
  const path = profile.string(file);
  const { code, isLacking, title, notices } = useSourceText(path, sources);
  const files = analysis.files();
  const listed = files.order.filter((id, rank) => id !== 0 && (rank < MOST_FILES_LISTED || id === file));
  if (listed.length === 0) {
    return (
      <Empty title="No source lines are known">
        <p>They come from debug information: DWARF, a dSYM, a PDB, a Breakpad file or a source map.</p>
      </Empty>
    );
  }
  const picker = (
    <select
      class="field"
      aria-label="Source file"
      value={file}
      onChange={(event) => update({ place: { file: profile.string(Number(event.currentTarget.value)), line: 0 } })}
    >
      {file === 0 && <option value={0}>Choose a file</option>}
      {listed.map((id) => (
        <option key={id} value={id}>
          {baseName(profile.string(id))} · self {share(files.self[id])} · {profile.string(id)}
        </option>
      ))}
    </select>
  );
  return (
    <div class="code-view">
      <div class="panel-head pickers">
        {picker}
        <FolderButton sources={sources} />
      </div>
      {file === 0 ? (
        <Empty title="No source file is known for the selected function" />
      ) : (
        <Listing key={file} file={file} line={line} title={title} code={code}>
          {isLacking && (
            <p class="notice">
              Add the folder that holds {baseName(path)} to see its code here. It stays on this computer.
            </p>
          )}
          {notices}
        </Listing>
      )}
    </div>
  );
}

/** Why the figures beside the lines of these functions may belong elsewhere. */
function Doubts({ funcs }: { funcs: number[] }) {
  const { profile } = useSession();
  const shared = funcs
    .filter((func) => profile.funcs.also[func] !== 0)
    .map((func) => `${funcName(profile, func)} (with ${someOf(foldedInto(profile, func))})`);
  return (
    <>
      {funcs.some((func) => isGuessed(profile, func)) && (
        <p class="notice">
          <GuessedBadge /> It is a guess that these are the lines that ran.
        </p>
      )}
      {shared.length > 0 && (
        <p class="notice">
          <span class="badge warn">shared</span> These lines also count the samples of the functions that share their
          address: {someOf(shared)}.
        </p>
      )}
    </>
  );
}

interface ListingProps {
  file: number;
  line: number;
  title: string;
  code: string[];
  /** Notices about the file. */
  children: ComponentChildren;
}

/** Every line of the code, or without code the lines that cost anything. */
function Listing({ file, line, title, code, children }: ListingProps) {
  const session = useSession();
  const { profile, analysis, select, update } = session;
  const costs = useMemo(() => costsByLine(analysis, file), [analysis, file]);
  const beyond = useMemo(
    () => [...costs.keys()].filter((number) => number > code.length).sort((a, b) => a - b),
    [costs, code.length],
  );
  const rows = useMemo(() => [...code.map((_, index) => index + 1), ...beyond], [beyond, code.length]);
  const sitesByLine = useMemo(() => {
    const found = [...analysis.instances().keys()].filter((key) => profile.sites.file[key] === file);
    return new Map(found.reverse().map((key) => [profile.sites.line[key], analysis.instancesOf(key)]));
  }, [analysis, file]);
  const funcsAt = (number: number) => sitesByLine.get(number)?.map((site) => profile.sites.func[site]) ?? [];
  const cost = (heading: string, part: "self" | "total"): Column<number> => ({
    title: heading,
    kind: "meter",
    value: (number) => costs.get(number)?.[part] ?? 0,
    render: (number) =>
      costs.get(number)?.[part] ? <Meter value={costs.get(number)?.[part] ?? 0} cool={part === "total"} /> : null,
  });
  const columns: Column<number>[] = [
    cost("Self", "self"),
    cost("Total", "total"),
    { title: "Line", kind: "gutter", value: (number) => number, render: (number) => number },
    {
      title: "Code",
      kind: "code",
      value: (number) => code[number - 1] ?? "",
      csvLast: {
        Guessed: (number) => (funcsAt(number).some((func) => isGuessed(profile, func)) ? "yes" : "no"),
        Also: (number) =>
          funcsAt(number)
            .flatMap((func) => foldedInto(profile, func))
            .join("\n"),
      },
      render: (number) => <Code text={code[number - 1] ?? ""} />,
    },
  ];
  const onSelect = (number: number) => {
    const place = { file: profile.string(file), line: number };
    const site = sitesByLine.get(number)?.[0];
    if (site === undefined) update({ place });
    else select(funcOfLine(analysis, site), { place });
  };
  return (
    <>
      <div class="panel-head tools">
        <h2 title={title}>{title}</h2>
        <SaveButton kind="CSV" of="Source" onClick={() => saveTable(session, "Source", columns, rows)} />
      </div>
      <div class="listing">
        {children}
        <Doubts funcs={[...new Set([...sitesByLine.keys()].flatMap(funcsAt))]} />
        {code.length > 0 && beyond.length > 0 && (
          <p class="notice warn">
            The profile has line {beyond.at(-1)}, but this file ends at line {code.length}. It is not the version that
            was built.
          </p>
        )}
        <WideTable lines={code}>
          <Table
            label="Source"
            centred
            columns={columns}
            rows={rows}
            current={rows.indexOf(line)}
            onSelect={onSelect}
            empty="No line of this file is known."
          />
        </WideTable>
      </div>
    </>
  );
}
