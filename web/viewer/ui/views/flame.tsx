import { useMemo } from "preact/hooks";
import type { Analysis } from "../../model/analysis.ts";
import { layoutFlame, type Viewport } from "../../model/flame.ts";
import { describeFunc } from "../../model/marks.ts";
import { Owner, ownedTree, usefulRootings } from "../../model/owners.ts";
import { callTree, type TreeNode } from "../../model/tree.ts";
import { describeWeight } from "../../model/units.ts";
import type { View } from "../../model/view.ts";
import { deepest } from "../../model/weigh.ts";
import { Choice } from "../controls.tsx";
import { Graph } from "../graph.tsx";
import { type GraphModel, lookOfCall } from "../graph_model.ts";
import { type Session, useSession } from "../session.ts";
import { CallTip } from "../tooltip.tsx";
import { DirectionChoice } from "./direction.tsx";

export function flameShape(analysis: Analysis, { inverted, collapseRecursion, rooting }: View) {
  const weighed = analysis.byFunction(collapseRecursion);
  const { root, levels } =
    rooting === "merged" || !usefulRootings(analysis.profile).includes(rooting)
      ? { root: callTree(weighed, inverted), levels: 0 }
      : ownedTree(analysis.profile, weighed.calls, analysis.slice, rooting, inverted);
  return { rows: deepest(weighed) + levels + 1, layout: (viewport: Viewport) => layoutFlame(root, viewport) };
}

export function flameModel(session: Session, shape: ReturnType<typeof flameShape>): GraphModel<TreeNode> {
  const { profile, analysis, metric, palette, weight, share, view } = session;
  const all = `All: ${describeWeight(analysis.total, metric)}`;
  const figure = (value: number) => `${weight(value)} (${share(value)})`;
  /** The text of a box that is no call. */
  const heading = (node: TreeNode) =>
    !node.parent ? all : node instanceof Owner ? `${node.label}: ${figure(node.total)}` : undefined;
  return {
    ...shape,
    label: "Flame graph",
    look(node) {
      const name = heading(node);
      return name ? { name, fill: palette.ink.plain } : lookOfCall(session, node.func, node.inlined);
    },
    describe: (node) => heading(node) ?? `${describeFunc(profile, node.func, node.inlined)}: ${figure(node.total)}`,
    tooltip(node) {
      const { func, inlined, self, total } = node;
      const figures: [string, string][] = [["Total here", figure(total)]];
      if (!view.inverted) figures.push(["Self here", figure(self)]);
      figures.push(["Total everywhere", figure(analysis.functions().total[func])]);
      return heading(node) ?? <CallTip profile={profile} func={func} inlined={inlined} figures={figures} />;
    },
    select: (node) => session.select(heading(node) ? -1 : node.func),
  };
}

/** Offers the rootings that give different graphs. */
function RootingChoice() {
  const { profile, view, update } = useSession();
  const offered = usefulRootings(profile);
  if (offered.length < 2) return null;
  return (
    <Choice
      label="Root"
      value={offered.includes(view.rooting) ? view.rooting : "merged"}
      options={offered.map((rooting) => [rooting, rooting === "merged" ? "Merged" : `By ${rooting}`])}
      onChange={(rooting) => update({ rooting })}
    />
  );
}

export function FlameView() {
  const session = useSession();
  const { analysis, view } = session;
  const { inverted, collapseRecursion, rooting } = view;
  const shape = useMemo(() => flameShape(analysis, view), [analysis, inverted, collapseRecursion, rooting]);
  const tools = (
    <>
      <RootingChoice />
      <DirectionChoice />
    </>
  );
  return <Graph model={flameModel(session, shape)} tools={tools} />;
}
