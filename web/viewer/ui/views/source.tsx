import { useEffect, useMemo, useState } from "preact/hooks";
import { chosenCall } from "../../model/crash.ts";
import { funcOfLine, linesOf } from "../../model/detail.ts";
import { baseName, funcName } from "../../model/funcs.ts";
import { foldedInto, isGuessed, someOf } from "../../model/marks.ts";
import { costsByLine, matchSource, sourceLines } from "../../model/source.ts";
import type { SourceFile } from "../../props.ts";
import { GuessedBadge } from "../badges.tsx";
import { Meter } from "../cells.tsx";
import { Code } from "../code.tsx";
import { Empty, Panel, SaveButton } from "../controls.tsx";
import { saveTable } from "../exports.ts";
import { subjectOf, useSession } from "../session.ts";
import type { Sources } from "../sources.ts";
import { type Column, Table } from "../table.tsx";

const LARGEST_SOURCE = 16 << 20;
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

/** A file's lines, or why they cannot be shown. Undefined while there is no file, or it is being read. */
function useLines(source: SourceFile | undefined): string[] | string | undefined {
  const [read, setRead] = useState<{ file: SourceFile["file"]; lines: string[] | string }>();
  const file = source?.file;
  useEffect(() => {
    if (!file) return;
    let wanted = true;
    const show = (lines: string[] | string) => wanted && setRead({ file, lines });
    if (file.size > LARGEST_SOURCE) show("The file is over the limit of 16 MiB for source code.");
    else {
      file.arrayBuffer().then(
        (bytes) => show(sourceLines(new Uint8Array(bytes))),
        () => show("The file cannot be read. It may have changed since it was added: add it again."),
      );
    }
    return () => {
      wanted = false;
    };
  }, [file]);
  return read?.file === file ? read?.lines : undefined;
}

export function SourceView({ sources }: { sources: Sources }) {
  const { profile, analysis, update, share } = useSession();
  const { file, line } = usePlace();
  const path = profile.string(file);
  const match = useMemo(() => matchSource(path, sources.files), [path, sources.files]);
  const source =
    match.best.length === 1 ? match.best[0] : match.best.find((other) => other.path === sources.choices.get(path));
  const lines = useLines(source);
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
    <div class="split">
      <div class="subject">
        {picker}
        <FolderButton sources={sources} />
      </div>
      {file === 0 && <Empty title="No source file is known for the selected function" />}
      {file !== 0 && match.best.length === 0 && (
        <p class="notice">
          Add the folder that holds {baseName(path)} to see its code here. It stays on this computer.
        </p>
      )}
      {match.best.length > 1 && (
        <fieldset class="notice warn" aria-label="Files that fit">
          Several files fit {path}. Which is it?
          {match.best.map((other) => (
            <button
              key={other.path}
              type="button"
              class="button small"
              aria-pressed={other === source}
              onClick={() => sources.choose(path, other.path)}
            >
              {other.path}
            </button>
          ))}
        </fieldset>
      )}
      {typeof lines === "string" && <p class="notice bad">{lines}</p>}
      {file !== 0 && (
        <Listing
          key={file}
          file={file}
          line={line}
          title={source ? `${source.path}${match.byNameOnly ? " (matched by name only)" : ""}` : path}
          code={Array.isArray(lines) ? lines : []}
        />
      )}
    </div>
  );
}

function FolderButton({ sources }: { sources: Sources }) {
  const { pickSourceFolder } = useSession().props;
  if (pickSourceFolder) {
    return (
      <button type="button" class="button" onClick={pickSourceFolder}>
        Add a source folder
      </button>
    );
  }
  return (
    <label class="button file-button">
      Add a source folder
      <input
        type="file"
        class="visually-hidden"
        ref={(input) => input?.setAttribute("webkitdirectory", "")}
        onChange={({ currentTarget: input }) => {
          sources.add(Array.from(input.files ?? [], (file) => ({ path: file.webkitRelativePath, file })));
          input.value = "";
        }}
      />
    </label>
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

/** Every line of the code, or without code the lines that cost anything. */
function Listing({ file, line, title, code }: { file: number; line: number; title: string; code: string[] }) {
  const session = useSession();
  const { profile, analysis, select, update } = session;
  const costs = useMemo(() => costsByLine(analysis, file), [analysis, file]);
  const beyond = useMemo(
    () => [...costs.keys()].filter((number) => number > code.length).sort((a, b) => a - b),
    [costs, code.length],
  );
  const rows = useMemo(() => [...code.map((_, index) => index + 1), ...beyond], [beyond, code.length]);
  const sitesByLine = useMemo(() => {
    const found = [...analysis.instances().values()].filter(([site]) => profile.sites.file[site] === file);
    return new Map(found.reverse().map((sites) => [profile.sites.line[sites[0]], sites]));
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
      <Doubts funcs={[...new Set([...sitesByLine.keys()].flatMap(funcsAt))]} />
      {code.length > 0 && beyond.length > 0 && (
        <p class="notice warn">
          The profile has line {beyond.at(-1)}, but this file ends at line {code.length}. It is not the version that was
          built.
        </p>
      )}
      <Panel
        title={title}
        tools={<SaveButton kind="CSV" of="Source" onClick={() => saveTable(session, "Source", columns, rows)} />}
      >
        <Table
          label="Source"
          centred
          columns={columns}
          rows={rows}
          current={rows.indexOf(line)}
          onSelect={onSelect}
          empty="No line of this file is known."
        />
      </Panel>
    </>
  );
}
