import { useMemo } from "preact/hooks";
import type { Look } from "../../draw/look.ts";
import { Analysis, shapeProfile } from "../../model/analysis.ts";
import {
  baselineSlice,
  type Change,
  type Comparison,
  changes,
  compare,
  type DiffNode,
  diffTree,
} from "../../model/diff.ts";
import { layoutFlame, type Viewport } from "../../model/flame.ts";
import { funcName, moduleOf, refTo } from "../../model/funcs.ts";
import { foldedInto, isGuessed, spellSuffix } from "../../model/marks.ts";
import { countOf, isNoise } from "../../model/noise.ts";
import { findKey, type Pairing, resolvePairedSteps } from "../../model/pairing.ts";
import type { Profile } from "../../model/profile.ts";
import { findMatches } from "../../model/search.ts";
import { titleOf } from "../../model/title.ts";
import { describeWeight, formatShare, signed } from "../../model/units.ts";
import type { View } from "../../model/view.ts";
import { deepest } from "../../model/weigh.ts";
import { FuncName } from "../cells.tsx";
import { Choice, Empty, Panel, SaveButton } from "../controls.tsx";
import { saveTable } from "../exports.ts";
import { Graph } from "../graph.tsx";
import { type GraphModel, lookOfName } from "../graph_model.ts";
import { type Session, useSession } from "../session.ts";
import { SortedTable } from "../sorted_table.tsx";
import type { Column } from "../table.tsx";
import { CallTip } from "../tooltip.tsx";
import { DirectionChoice } from "./direction.tsx";

export function CompareView() {
  const { props, pairing } = useSession();
  const { baselineActions } = props;
  if (pairing) return <Compared pairing={pairing} />;
  return (
    <Empty title="See what changed between two profiles">
      <p>Add an earlier profile as the baseline. Each profile is named by the symbols of its own build.</p>
      {baselineActions}
    </Empty>
  );
}

function Compared({ pairing }: { pairing: Pairing }) {
  const { props, profile, analysis, view, metric, update } = useSession();
  const baseline = pairing.profiles.before;
  const { inlines } = analysis.shapes;
  const shapes = useMemo(
    () => shapeProfile(baseline, view.steps, inlines, resolvePairedSteps(pairing, "before", view.steps)),
    [pairing, view.steps, inlines],
  );
  const before = useMemo(() => {
    const slice = baselineSlice(baseline, profile, analysis.slice);
    return typeof slice === "string" ? slice : new Analysis(shapes, slice);
  }, [shapes, analysis]);
  const comparison = useMemo(
    () => (typeof before === "string" ? before : compare(before, analysis, pairing, view.normalised)),
    [before, view.normalised],
  );
  if (typeof comparison === "string") {
    return (
      <Empty title="These cannot be compared">
        <p>{comparison}</p>
        {props.baselineActions}
      </Empty>
    );
  }
  return (
    <div class="split even">
      <div class="subject">
        <span class="compared">
          Before: <b title={baseline.name}>{titleOf(baseline)}</b>, {describeWeight(comparison.before.total, metric)}
          {view.range && " (all of its time)"}. After: <b title={profile.name}>{titleOf(profile)}</b>,{" "}
          {describeWeight(analysis.total, metric)}.
        </span>
        <Choice
          label="Scale"
          value={view.normalised}
          options={[
            [true, "Normalised"],
            [false, "Absolute"],
          ]}
          onChange={(normalised) => update({ normalised })}
        />
        {props.baselineActions}
      </div>
      <DiffGraph comparison={comparison} />
      <ChangeTable comparison={comparison} />
    </div>
  );
}

/** What the graph and the table do alike with a key of the pairing. */
function usePaired(session: Session, { pairing, before, after }: Comparison) {
  const { view, pattern, weight, share, update } = session;
  const keysWhere = (marked: (profile: Profile) => (func: number) => unknown) => {
    const [older, newer] = [marked(before.profile), marked(after.profile)];
    return new Set([
      ...pairing.before.filter((_, func) => older(func)),
      ...pairing.after.filter((_, func) => newer(func)),
    ]);
  };
  // A change is only as sure as both of its sides.
  const guessed = useMemo(() => keysWhere((profile) => (func) => isGuessed(profile, func)), [pairing]);
  const found = useMemo(
    () =>
      pattern &&
      keysWhere((profile) => {
        const { funcs } = findMatches(profile, pattern, after.shapes.inlines);
        return (func) => funcs[func];
      }),
    [pairing, pattern, view.inlines],
  );
  const selected = useMemo(() => (view.selected ? findKey(pairing, view.selected) : -1), [pairing, view.selected]);
  const callOf = (key: number) => ({ ...pairing.funcs[key], guessed: guessed.has(key) });
  const othersOf = (key: number) => foldedInto(pairing.funcs[key].profile, pairing.funcs[key].func);
  const nameOf = (key: number) => funcName(pairing.funcs[key].profile, pairing.funcs[key].func);
  const moduleName = (key: number) => moduleOf(pairing.funcs[key].profile, pairing.funcs[key].func).name;
  return {
    callOf,
    othersOf,
    nameOf,
    moduleName,
    /** Normalised weights are shown as shares, since a scaled count would pass for a real one. */
    amount: view.normalised ? share : weight,
    isFound: (key: number) => !found || found.has(key),
    isSelected: (key: number) => key === selected,
    select: (key: number) =>
      update({ selected: refTo(pairing.funcs[key].profile, pairing.funcs[key].func), place: null }),
  };
}

function DiffGraph({ comparison }: { comparison: Comparison }) {
  const session = useSession();
  const { inverted, collapseRecursion } = session.view;
  const { callOf, othersOf, amount, isFound, isSelected, select } = usePaired(session, comparison);
  const shape = useMemo(() => {
    const root = diffTree(comparison, inverted, collapseRecursion);
    const depths = [comparison.before, comparison.after].map((side) => deepest(side.byFunction(collapseRecursion)));
    return { rows: Math.max(...depths) + 1, layout: (viewport: Viewport) => layoutFlame(root, viewport) };
  }, [comparison, inverted, collapseRecursion]);
  const figures = ({ before, after, noise }: DiffNode): [string, string][] => [
    ["Before", amount(before)],
    ["After", amount(after)],
    ["Change", signed(after - before, amount) + relativeChange(before, after)],
    ["Noise", `±${amount(noise)}${isNoise(after - before, noise) ? ", which covers the change" : ""}`],
  ];
  const named = ({ parent, func: key }: DiffNode): Omit<Look, "fill"> => {
    if (!parent) return { name: "All" };
    const { profile, func, home, guessed } = callOf(key);
    return { ...lookOfName(profile, func), suffix: spellSuffix(home, othersOf(key)), guessed };
  };
  const describe = (node: DiffNode) => {
    const { name, suffix = "", guessed } = named(node);
    return `${name}${suffix}${guessed ? ", guessed" : ""}: ${amount(node.before)} before, ${amount(node.after)} after`;
  };
  const model: GraphModel<DiffNode> = {
    ...shape,
    label: "Differential flame graph",
    look: (node) => ({
      ...named(node),
      fill: session.palette.change(realChange(node)),
      inlined: node.inlined,
      faded: node.parent !== null && !isFound(node.func),
      selected: node.parent !== null && isSelected(node.func),
    }),
    describe,
    tooltip: (node) =>
      node.parent ? <CallTip {...callOf(node.func)} inlined={node.inlined} figures={figures(node)} /> : describe(node),
    select: (node) => (node.parent ? select(node.func) : session.select(-1)),
  };
  const legend = (
    <>
      <span class="legend">
        <span class="swatch" style={{ background: session.palette.change(-1) }} />
        less
        <span class="swatch" style={{ background: session.palette.change(1) }} />
        more
        <span class="swatch" style={{ background: session.palette.change(0) }} />
        within noise
      </span>
      <DirectionChoice />
    </>
  );
  return <Graph model={model} tools={legend} />;
}

/** From -1 for code that is gone to 1 for code that is new. A change that sampling could explain counts as none. */
function realChange({ before, after, noise }: DiffNode): number {
  return isNoise(after - before, noise) ? 0 : (after - before) / Math.max(after, before);
}

function relativeChange(before: number, after: number): string {
  if (before === 0 || after === 0) return before === 0 ? " (new)" : " (gone)";
  return ` (${formatShare(after, before)} of before)`;
}

function toneOf(change: number, noise: number): string {
  if (isNoise(change, noise)) return "muted noise";
  return change > 0 ? "grew" : change < 0 ? "fell" : "muted";
}

function caveatsOf({ before, after, pairing }: Comparison, view: View): string {
  const isCounted = [before, after].every(({ profile, slice }) => countOf(profile, slice.metric) >= 0);
  const flat =
    pairing.hasFlatInlines && !view.inlines ? " Inlined functions are shown, since one side lists them as calls." : "";
  return (
    (isCounted ? "≈ is within sampling noise." : "Weights with no count of samples are taken as free of noise.") + flat
  );
}

function ChangeTable({ comparison }: { comparison: Comparison }) {
  const session = useSession();
  const { view, analysis } = session;
  const { callOf, othersOf, nameOf, moduleName, amount, isFound, isSelected, select } = usePaired(session, comparison);
  const all = useMemo(() => changes(comparison), [comparison]);
  const rows = useMemo(() => all.filter(({ key }) => isFound(key)), [all, session.pattern, view.inlines]);
  const figure = (title: string, value: (row: Change) => number): Column<Change> => ({
    title,
    kind: "number",
    value,
    csv: view.normalised ? { [`${title} (%)`]: (row) => (100 * value(row)) / analysis.total } : undefined,
    render: (row) => amount(value(row)),
  });
  const change = (title: string, value: (row: Change) => number, noise: (row: Change) => number): Column<Change> => ({
    ...figure(title, value),
    csvLast: { [`${title} is noise`]: (row) => (isNoise(value(row), noise(row)) ? "yes" : "no") },
    render: (row) => (
      <span class={toneOf(value(row), noise(row))} title={`Sampling noise: ±${amount(noise(row))}`}>
        {signed(value(row), amount)}
      </span>
    ),
  });
  const columns: Column<Change>[] = [
    change(
      "Self change",
      (row) => row.selfAfter - row.selfBefore,
      (row) => row.selfNoise,
    ),
    figure("Self before", (row) => row.selfBefore),
    figure("Self after", (row) => row.selfAfter),
    change(
      "Total change",
      (row) => row.totalAfter - row.totalBefore,
      (row) => row.totalNoise,
    ),
    {
      title: "Function",
      kind: "name",
      value: ({ key }) => nameOf(key),
      csvLast: {
        Guessed: ({ key }) => (callOf(key).guessed ? "yes" : "no"),
        "Namesake in": ({ key }) => callOf(key).home,
        Also: ({ key }) => othersOf(key).join("\n"),
      },
      render: ({ key }) => <FuncName {...callOf(key)} longest={64} />,
    },
    { title: "Module", kind: "module", value: ({ key }) => moduleName(key), render: ({ key }) => moduleName(key) },
  ];
  const label = "Changes";
  return (
    <Panel
      title={
        <>
          {label} <small class="muted caveats">{caveatsOf(comparison, view)}</small>
        </>
      }
      tools={<SaveButton kind="CSV" of={label} onClick={() => saveTable(session, label, columns, rows)} />}
    >
      <SortedTable
        label={label}
        columns={columns}
        rows={rows}
        isCurrent={({ key }) => isSelected(key)}
        onSelect={({ key }) => select(key)}
      />
    </Panel>
  );
}
