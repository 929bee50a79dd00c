import { ticks } from "../model/units.ts";
import type { Span } from "../model/view.ts";

const TICK_SPACING = 100;

interface RulerProps {
  span: Span;
  /** In pixels. */
  width: number;
  format(value: number, step: number): string;
}

export function Ruler({ span: [from, to], width, format }: RulerProps) {
  const { values, step } = ticks(from, to, width / TICK_SPACING);
  return (
    <div class="ruler" style={{ width: `${width}px` }} aria-hidden="true">
      {values.map((value) => (
        <span key={value} style={{ left: `${Math.round(((value - from) / (to - from)) * width)}px` }}>
          {format(value, step)}
        </span>
      ))}
    </div>
  );
}
