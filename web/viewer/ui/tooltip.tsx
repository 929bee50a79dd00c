import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { moduleOf } from "../model/funcs.ts";
import { foldedInto } from "../model/marks.ts";
import type { Profile } from "../model/profile.ts";
import { Sharing } from "./badges.tsx";
import { FuncName } from "./cells.tsx";

const GAP = 14;

/** Floats beside a point of the window, on whichever side has room. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const { offsetWidth, offsetHeight, style } = element.current as HTMLElement;
    const left = Math.max(0, Math.min(x + GAP, innerWidth - offsetWidth - 4));
    const top = y + GAP + offsetHeight > innerHeight ? y - GAP - offsetHeight : y + GAP;
    style.translate = `${left}px ${top}px`;
  });
  return (
    <div class="tooltip" role="tooltip" ref={element}>
      {children}
    </div>
  );
}

interface CallTipProps {
  profile: Profile;
  func: number;
  inlined: boolean;
  home?: string;
  guessed?: boolean;
  figures: [label: string, value: string][];
}

export function CallTip({ figures, ...call }: CallTipProps) {
  const { profile, func } = call;
  return (
    <>
      <FuncName {...call} longest={400} />
      <Sharing others={foldedInto(profile, func)} />
      <div class="muted">{moduleOf(profile, func).name}</div>
      <Figures figures={figures} />
    </>
  );
}

export function Figures({ figures }: { figures: [label: string, value: string][] }) {
  return (
    <dl class="figures">
      {figures.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
