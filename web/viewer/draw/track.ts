import type { Profile } from "../model/profile.ts";
import { markersByThread } from "../model/timeline.ts";
import type { Span } from "../model/view.ts";
import { snap } from "./canvas.ts";

const MARKER_HEIGHT = 4;

/** Draws a histogram across a track. A bin of `peak` or more is as high as the track allows. */
export function paintBins(
  context: CanvasRenderingContext2D,
  bins: Float64Array,
  peak: number,
  width: number,
  height: number,
) {
  const step = width / bins.length;
  bins.forEach((weight, bin) => {
    if (weight <= 0) return;
    const size = snap(Math.max(1, Math.min(1, weight / peak) * (height - MARKER_HEIGHT - 1)));
    const left = snap(bin * step);
    context.fillRect(left, height - size, snap((bin + 1) * step) - left, size);
  });
}

/** Draws a thread's markers along the top of its track: a line for a span, a tick for an instant. */
export function paintMarkers(
  context: CanvasRenderingContext2D,
  profile: Profile,
  thread: number,
  span: Span,
  width: number,
) {
  const scale = width / (span[1] - span[0]);
  const { start, end } = profile.markers;
  // Markers far outnumber pixels, so each pixel is drawn once: how far the spans from it reach, and its tick.
  const reach = new Float64Array(Math.ceil(width) + 1).fill(-1);
  let early = 0;
  for (const marker of markersByThread(profile)[thread]) {
    const left = Math.round((start[marker] - span[0]) * scale);
    const right = left + (end[marker] - start[marker]) * scale;
    if (left < 0) early = Math.max(early, right);
    else if (right > reach[left]) reach[left] = right;
  }
  context.fillRect(0, 1, early, 1);
  reach.forEach((right, left) => {
    if (right > left + 1) context.fillRect(left, 1, right - left, 1);
    if (right >= 0) context.fillRect(left, 0, 1, MARKER_HEIGHT);
  });
}
