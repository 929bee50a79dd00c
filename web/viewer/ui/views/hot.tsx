import { useMemo } from "preact/hooks";
import { inlinedFuncs } from "../../model/analysis.ts";
import { funcOfLine } from "../../model/detail.ts";
import { fileOf, funcName, lineLabel } from "../../model/funcs.ts";
import { byGroup, byModule } from "../../model/groups.ts";
import { isGuessed, someOf } from "../../model/marks.ts";
import { formatCount } from "../../model/units.ts";
import type { Grouping } from "../../model/view.ts";
import { GuessedBadge } from "../badges.tsx";
import { Found, FuncName, funcColumn, ModuleName, moduleColumn, weightColumn } from "../cells.tsx";
import { Choice, Panel, SaveButton } from "../controls.tsx";
import { saveTable } from "../exports.ts";
import { type Session, useSession } from "../session.ts";
import { SortedTable } from "../sorted_table.tsx";
import type { Column } from "../table.tsx";

export function HotView() {
  const { props, profile, view } = useSession();
  const hasLines = useMemo(() => profile.sites.line.some((line) => line !== 0), [profile]);
  return (
    <div class="split">
      {view.grouping === "function" ? <HotFunctions /> : <HotGroups />}
      {hasLines ? (
        <HotLines />
      ) : props.isPreview ? null : (
        <p class="footnote">
          No line numbers are known. They come from debug information: DWARF, a dSYM, a PDB or a Breakpad file.
        </p>
      )}
    </div>
  );
}

function costColumns(session: Session, { self, total }: { self: Float64Array; total: Float64Array }): Column<number>[] {
  return [weightColumn(session, "Self", (key) => self[key]), weightColumn(session, "Total", (key) => total[key])];
}

export function functionColumns(session: Session): Column<number>[] {
  const { profile, analysis, view } = session;
  const itself = (func: number) => func;
  const inlined = inlinedFuncs(profile);
  return [
    ...costColumns(session, analysis.functions()),
    funcColumn(profile, itself, (func) => (
      <FuncName profile={profile} func={func} inlined={view.inlines && inlined[func] === 1} />
    )),
    moduleColumn(profile, itself),
  ];
}

function Heading({ text, count }: { text: string; count: number }) {
  return (
    <>
      {text} <span class="count">{formatCount(count)}</span>
    </>
  );
}

function GroupingChoice() {
  const { profile, view, update } = useSession();
  const options: [Grouping, string][] = [
    ["function", "By function"],
    ["module", "By module"],
  ];
  if (profile.modules.some(({ group }) => group !== "")) options.push(["group", "By group"]);
  return <Choice label="Rows" value={view.grouping} options={options} onChange={(grouping) => update({ grouping })} />;
}

function HotFunctions() {
  const session = useSession();
  const { analysis, matches, selected, select } = session;
  const rows = useMemo(
    () => analysis.functions().order.filter((func) => !matches || matches.funcs[func]),
    [analysis, matches],
  );
  const [label, columns] = ["Hot functions", functionColumns(session)];
  const tools = (
    <>
      <GroupingChoice />
      <SaveButton kind="CSV" of={label} onClick={() => saveTable(session, label, columns, rows)} />
    </>
  );
  return (
    <Panel title={<Heading text={label} count={rows.length} />} tools={tools}>
      <SortedTable
        label={label}
        columns={columns}
        rows={rows}
        sortedBy="Self"
        isCurrent={(func) => func === selected}
        onSelect={(func) => select(func)}
        onOpen={(func) => select(func, { tab: "callers" })}
      />
    </Panel>
  );
}

function HotGroups() {
  const session = useSession();
  const { profile, analysis, view, selected, select } = session;
  const isModules = view.grouping === "module";
  const { keys, names } = (isModules ? byModule : byGroup)(profile);
  const ranking = useMemo(() => analysis.rankFuncs(keys), [analysis, keys]);
  const guessed = useMemo(() => new Set(keys.filter((_, func) => isGuessed(profile, func))), [profile, keys]);
  const label = isModules ? "Hot modules" : "Hot groups";
  const columns: Column<number>[] = [
    ...costColumns(session, ranking),
    {
      title: isModules ? "Module" : "Group",
      kind: "name",
      value: (key) => names[key],
      csvLast: { Guessed: (key) => (guessed.has(key) ? "yes" : "no") },
      render: (key) => (
        <>
          {isModules ? <ModuleName module={key} name={names[key]} /> : names[key]}{" "}
          {guessed.has(key) && <GuessedBadge />}
        </>
      ),
    },
  ];
  const tools = (
    <>
      <GroupingChoice />
      <SaveButton kind="CSV" of={label} onClick={() => saveTable(session, label, columns, ranking.order)} />
    </>
  );
  return (
    <Panel title={<Heading text={label} count={ranking.order.length} />} tools={tools}>
      <SortedTable
        label={label}
        columns={columns}
        rows={ranking.order}
        sortedBy="Self"
        isCurrent={(key) => key === keys[selected]}
        onSelect={(key) => select(analysis.functions().order.find((func) => keys[func] === key) ?? -1)}
      />
    </Panel>
  );
}

function lineColumns(session: Session): Column<number>[] {
  const { profile, analysis } = session;
  const { func, line, outer } = profile.sites;
  const funcOf = (site: number) => func[analysis.instancesOf(site)[0]];
  const guessed = (site: number) => analysis.instancesOf(site).some((instance) => isGuessed(profile, func[instance]));
  const renderFunc = (site: number) => {
    const [first, ...rest] = analysis.instancesOf(site);
    const others = someOf(rest.map((other) => funcName(profile, func[other])));
    return (
      <span class="func">
        <FuncName
          profile={profile}
          func={func[first]}
          inlined={outer[first] !== 0}
          guessed={guessed(site)}
          longest={64}
        />{" "}
        {others && (
          <span
            class="badge"
            title={`This line counts for the other functions that it was compiled into too: ${others}`}
          >
            +{rest.length}
          </span>
        )}
      </span>
    );
  };
  return [
    ...costColumns(session, analysis.lines()),
    {
      title: "Line",
      kind: "place",
      value: (site) => `${lineLabel(profile, site).replace(/:\d+$/, "")} ${String(line[site]).padStart(10)}`,
      csv: { File: (site) => fileOf(profile, site), Line: (site) => line[site] || "" },
      render: (site) => (
        <span title={fileOf(profile, site)}>
          {lineLabel(profile, site) ? <Found text={lineLabel(profile, site)} /> : <span class="muted">no line</span>}
        </span>
      ),
    },
    funcColumn(profile, funcOf, renderFunc, guessed),
    moduleColumn(profile, funcOf),
  ];
}

function HotLines() {
  const session = useSession();
  const { profile, analysis, view, matches, selected, select } = session;
  const { func, line } = profile.sites;
  const rows = useMemo(
    () =>
      analysis.lines().order.filter((site) => !matches || analysis.instancesOf(site).some((one) => matches.sites[one])),
    [analysis, matches],
  );
  const placeOf = (site: number) => ({ file: fileOf(profile, site), line: line[site] });
  const isCurrent = (site: number) =>
    line[site] === view.place?.line &&
    fileOf(profile, site) === view.place.file &&
    (line[site] === 0 ? func[site] === selected : profile.funcs.module[func[site]] === profile.funcs.module[selected]);
  const [label, columns] = ["Hot lines", lineColumns(session)];
  const tools = <SaveButton kind="CSV" of={label} onClick={() => saveTable(session, label, columns, rows)} />;
  return (
    <Panel title={<Heading text={label} count={rows.length} />} tools={tools}>
      <SortedTable
        label={label}
        columns={columns}
        rows={rows}
        sortedBy="Self"
        isCurrent={isCurrent}
        onSelect={(site) => select(funcOfLine(analysis, analysis.instancesOf(site)[0]), { place: placeOf(site) })}
        onOpen={(site) =>
          select(funcOfLine(analysis, analysis.instancesOf(site)[0]), {
            place: placeOf(site),
            tab: line[site] ? "source" : "callers",
          })
        }
      />
    </Panel>
  );
}
