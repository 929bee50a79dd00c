import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import { formatDuration } from "../model/units.ts";
import type { Span } from "../model/view.ts";
import { useSession } from "./session.ts";

/** In pixels. A shorter drag is a click, and a press this near an edge of the range moves that edge. */
const REACH = 5;

/** Dragging along the timeline chooses a range, and a click outside the range clears it. */
export function useRangeDrag(lane: RefObject<HTMLElement | null>, span: Span | null) {
  const { view, update } = useSession();
  const press = useRef<{ x: number; anchor: number } | null>(null);
  const [range, setRange] = useState<Span>();
  if (!span) return { range, handlers: {} };

  const timeAt = (clientX: number) => {
    const { left, width } = (lane.current as HTMLElement).getBoundingClientRect();
    return span[0] + Math.max(0, Math.min(1, (clientX - left) / width)) * (span[1] - span[0]);
  };
  const rangeTo = (clientX: number): Span | undefined => {
    if (!press.current || Math.abs(clientX - press.current.x) < REACH) return undefined;
    const [from, to] = [press.current.anchor, timeAt(clientX)].sort((a, b) => a - b);
    return from < to ? [from, to] : undefined;
  };
  const release = () => {
    press.current = null;
    setRange(undefined);
  };
  const handlers = {
    onPointerDown({ button, clientX, pointerId, currentTarget }: PointerEvent) {
      if (button !== 0) return;
      const edge =
        view.range?.findIndex((time) => timeAt(clientX - REACH) <= time && time <= timeAt(clientX + REACH)) ?? -1;
      press.current = { x: clientX, anchor: view.range && edge >= 0 ? view.range[1 - edge] : timeAt(clientX) };
      (currentTarget as HTMLElement).setPointerCapture(pointerId);
    },
    onPointerMove: ({ clientX }: PointerEvent) => setRange(rangeTo(clientX)),
    onPointerUp({ clientX }: PointerEvent) {
      const [chosen, time] = [rangeTo(clientX), timeAt(clientX)];
      if (chosen) update({ range: chosen });
      else if (press.current && view.range && (time < view.range[0] || time > view.range[1])) update({ range: null });
      release();
    },
    onPointerCancel: release,
  };
  return { range, handlers };
}

const KEY_STEPS: Record<string, number> = {
  ArrowLeft: -0.01,
  ArrowRight: 0.01,
  PageDown: -0.1,
  PageUp: 0.1,
  Home: -1,
  End: 1,
};

/** Shades the time outside the range. Its two edges are sliders, for the keyboard. */
export function RangeOverlay({ span, range, width }: { span: Span; range: Span | null; width: number }) {
  const { update } = useSession();
  const length = span[1] - span[0];
  const edges = range ?? span;
  const percents = edges.map((time) => (100 * (time - span[0])) / length);
  const onKeyDown = (edge: number, event: KeyboardEvent) => {
    if (!(event.key in KEY_STEPS) || event.altKey) return;
    event.preventDefault();
    const moved = Math.max(span[0], Math.min(span[1], edges[edge] + KEY_STEPS[event.key] * length));
    const next: Span = edge === 0 ? [moved, edges[1]] : [edges[0], moved];
    if (next[0] < next[1]) update({ range: next[0] === span[0] && next[1] === span[1] ? null : next }, true);
  };
  return (
    <div class={range ? "range chosen" : "range"} style={{ width: `${width}px` }}>
      <div class="shade" style={{ left: "0", width: `${percents[0]}%` }} />
      <div class="shade" style={{ left: `${percents[1]}%`, right: "0" }} />
      {["Start of the range", "End of the range"].map((label, edge) => (
        <div
          key={label}
          class="edge"
          style={{ left: `${percents[edge]}%` }}
          role="slider"
          tabIndex={0}
          aria-label={label}
          aria-valuenow={Math.round(percents[edge])}
          aria-valuetext={formatDuration(edges[edge] - span[0])}
          onKeyDown={(event) => onKeyDown(edge, event)}
        />
      ))}
    </div>
  );
}
