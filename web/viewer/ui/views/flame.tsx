import { useMemo } from "preact/hooks";
import type { Analysis } from "../../model/analysis.ts";
import { layoutFlame, type Viewport } from "../../model/flame.ts";
import { describeFunc } from "../../model/marks.ts";
import { callTree, type TreeNode } from "../../model/tree.ts";
import { describeWeight } from "../../model/units.ts";
import type { View } from "../../model/view.ts";
import { deepest } from "../../model/weigh.ts";
import { Graph } from "../graph.tsx";
import { type GraphModel, lookOfCall } from "../graph_model.ts";
import { type Session, useSession } from "../session.ts";
import { CallTip } from "../tooltip.tsx";
import { DirectionChoice } from "./direction.tsx";

export function flameShape(analysis: Analysis, { inverted, collapseRecursion }: View) {
  const weighed = analysis.byFunction(collapseRecursion);
  const root = callTree(weighed, inverted);
  return { rows: deepest(weighed) + 1, layout: (viewport: Viewport) => layoutFlame(root, viewport) };
}

export function flameModel(session: Session, shape: ReturnType<typeof flameShape>): GraphModel<TreeNode> {
  const { profile, analysis, metric, palette, weight, share, view } = session;
  const all = `All: ${describeWeight(analysis.total, metric)}`;
  const figure = (value: number) => `${weight(value)} (${share(value)})`;
  return {
    ...shape,
    label: "Flame graph",
    look: ({ parent, func, inlined }) =>
      parent ? lookOfCall(session, func, inlined) : { name: all, fill: palette.ink.plain },
    describe({ parent, func, inlined, total }) {
      return parent ? `${describeFunc(profile, func, inlined)}: ${figure(total)}` : all;
    },
    tooltip({ parent, func, inlined, self, total }) {
      const figures: [string, string][] = [["Total here", figure(total)]];
      if (!view.inverted) figures.push(["Self here", figure(self)]);
      figures.push(["Total everywhere", figure(analysis.functions().total[func])]);
      return parent ? <CallTip profile={profile} func={func} inlined={inlined} figures={figures} /> : all;
    },
    select: ({ parent, func }) => session.select(parent ? func : -1),
  };
}

export function FlameView() {
  const session = useSession();
  const { analysis, view } = session;
  const shape = useMemo(() => flameShape(analysis, view), [analysis, view.inverted, view.collapseRecursion]);
  return <Graph model={flameModel(session, shape)} tools={<DirectionChoice />} />;
}
