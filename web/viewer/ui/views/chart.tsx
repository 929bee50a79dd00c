import { useMemo } from "preact/hooks";
import { ROOT } from "../../model/calls.ts";
import { buildChart, type ChartItem, layoutChart } from "../../model/chart.ts";
import type { Viewport } from "../../model/flame.ts";
import { describeFunc } from "../../model/marks.ts";
import { threadTitle, timeSpan } from "../../model/timeline.ts";
import { formatDuration, formatInstant } from "../../model/units.ts";
import type { Span } from "../../model/view.ts";
import { Graph } from "../graph.tsx";
import { type GraphModel, lookOfCall } from "../graph_model.ts";
import { Ruler } from "../ruler.tsx";
import { useSession } from "../session.ts";
import { CallTip } from "../tooltip.tsx";

/** Each thread's stacks in the order in which they were recorded. */
export function ChartView() {
  const session = useSession();
  const { profile, analysis, view, palette, weight, share } = session;
  const { chart, layout } = useMemo(() => {
    const chart = buildChart(profile, analysis.byFunction(view.collapseRecursion).calls, analysis.slice);
    return { chart, layout: (viewport: Viewport) => layoutChart(chart, viewport) };
  }, [analysis, view.collapseRecursion]);
  const { calls, axis, timed } = chart;
  const origin = timeSpan(profile)?.[0] ?? 0;
  const position = (part: number) => axis[0] - origin + part * (axis[1] - axis[0]);
  const heading = (thread: number) => threadTitle(profile.threads[thread]);

  const model: GraphModel<ChartItem> = {
    label: timed ? "Time order" : "Sample order",
    rows: chart.rows,
    layout,
    look: ({ thread, node }) =>
      node === ROOT
        ? { name: heading(thread), fill: palette.ink.plain }
        : lookOfCall(session, calls.func[node], calls.inlined[node] === 1),
    describe: ({ thread, node }) =>
      node === ROOT ? heading(thread) : describeFunc(profile, calls.func[node], calls.inlined[node] === 1),
    tooltip({ thread, node }, { from, to }) {
      if (node === ROOT) return heading(thread);
      const func = calls.func[node];
      const total = analysis.functions().total[func];
      const length = position(to) - position(from);
      const figures: [string, string][] = [
        ["Shown here", timed ? `${formatDuration(length)} from ${formatDuration(position(from))}` : weight(length)],
        ["Total everywhere", `${weight(total)} (${share(total)})`],
      ];
      return <CallTip profile={profile} func={func} inlined={calls.inlined[node] === 1} figures={figures} />;
    },
    select: ({ node }) => session.select(node === ROOT ? -1 : calls.func[node]),
  };
  const ruler = (zoom: Span, width: number) => (
    <Ruler span={[position(zoom[0]), position(zoom[1])]} width={width} format={timed ? formatInstant : weight} />
  );
  return <Graph model={model} ruler={ruler} tools={!timed && <span class="muted">This profile has no times.</span>} />;
}
