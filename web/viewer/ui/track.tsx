import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { prepare } from "../draw/canvas.ts";
import { paintBins, paintMarkers } from "../draw/track.ts";
import { histogram, histogramOf, markersAt } from "../model/timeline.ts";
import { formatDuration } from "../model/units.ts";
import type { Span } from "../model/view.ts";
import { useSession } from "./session.ts";
import { Figures, Tooltip } from "./tooltip.tsx";

interface TrackProps {
  thread: number;
  span: Span;
  width: number;
  height: number;
  bins: number;
  /** The weight of a bin that fills the height. */
  peak: number;
  highlighted?: Uint8Array;
}

const MOST_MARKERS = 8;

/** One thread's activity over time, with its markers. */
export function TrackCanvas({ thread, span, width, height, bins, peak, highlighted }: TrackProps) {
  const { profile, analysis, palette } = useSession();
  const { metric } = analysis.slice;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [hovered, setHovered] = useState<{ x: number; y: number; markers: number[] }>();
  const length = span[1] - span[0];
  const activity = histogram(profile, metric, thread, bins);

  useLayoutEffect(() => {
    const context = prepare(canvas.current as HTMLCanvasElement, width, height);
    context.fillStyle = palette.ink.activity;
    paintBins(context, activity, peak, width, height);
    context.fillStyle = palette.ink.heat;
    if (highlighted) paintBins(context, histogramOf(profile, metric, thread, bins, highlighted), peak, width, height);
    context.fillStyle = palette.ink.marker;
    paintMarkers(context, profile, thread, span, width);
  }, [activity, peak, highlighted, palette, width, devicePixelRatio]);

  const onPointerMove = ({ offsetX, clientX, clientY, buttons }: PointerEvent) => {
    const markers = buttons
      ? []
      : markersAt(profile, thread, span[0] + (offsetX / width) * length, (3 * length) / width);
    setHovered(markers.length > 0 ? { x: clientX, y: clientY, markers } : undefined);
  };
  const describe = (marker: number): [string, string] => {
    const [start, end] = [profile.markers.start[marker], profile.markers.end[marker]];
    const when = `at ${formatDuration(start - span[0])}`;
    return [
      profile.string(profile.markers.name[marker]),
      end > start ? `${formatDuration(end - start)} ${when}` : when,
    ];
  };
  return (
    <>
      <canvas
        ref={canvas}
        style={{ width: `${width}px`, height: `${height}px` }}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setHovered(undefined)}
      />
      {hovered && (
        <Tooltip x={hovered.x} y={hovered.y}>
          <Figures figures={hovered.markers.slice(0, MOST_MARKERS).map(describe)} />
          {hovered.markers.length > MOST_MARKERS && (
            <span class="muted">and {hovered.markers.length - MOST_MARKERS} more markers</span>
          )}
        </Tooltip>
      )}
    </>
  );
}
