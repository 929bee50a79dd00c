import { useMemo, useRef, useState } from "preact/hooks";
import { DROPPED, nodesUnder } from "../model/calls.ts";
import type { Profile } from "../model/profile.ts";
import { chooseThreads, groupTracks, timeSpan, trackScale } from "../model/timeline.ts";
import { formatCount, formatInstant, formatShare } from "../model/units.ts";
import { useRowWindow, useSize } from "./hooks.ts";
import { Icon } from "./icon.tsx";
import { RangeOverlay, useRangeDrag } from "./range.tsx";
import { Ruler } from "./ruler.tsx";
import { useSession } from "./session.ts";
import { TrackCanvas } from "./track.tsx";

/** As in the style sheet. */
const TRACK_HEIGHT = 24;
const ALWAYS_IN_SIGHT = 2;

interface Line {
  label: string;
  weight: number;
  threads: number[];
  /** It heads the threads of a process, which are indented under it. */
  isProcess: boolean;
  isIndented: boolean;
}

/** A track for each thread, under its process. It chooses the threads and the range of time. */
export function Timeline() {
  const { profile, analysis, view, update, weight } = useSession();
  const { metric } = analysis.slice;
  const lines = useMemo(() => linesOf(profile, metric), [profile, metric]);
  const scroller = useRef<HTMLDivElement>(null);
  const lane = useRef<HTMLDivElement>(null);
  const { width } = useSize(lane);
  const { first, last, onScroll } = useRowWindow(scroller, lines.length, TRACK_HEIGHT, 16);
  const span = timeSpan(profile);
  const scale = useMemo(() => {
    const busiest = lines.filter((line) => !line.isProcess).reduce((a, b) => (b.weight > a.weight ? b : a));
    return trackScale(profile, metric, busiest.threads[0], width);
  }, [lines, width]);
  const drag = useRangeDrag(lane, span);
  const highlighted = useHighlightedStacks();
  const chosen = new Set(view.threads);
  const [tall, setTall] = useState(false);
  return (
    <section class={tall ? "timeline tall" : "timeline"} aria-label="Timeline">
      <div class="timeline-head">
        <button
          type="button"
          class="track-label"
          aria-pressed={chosen.size === 0}
          onClick={() => update({ threads: [] })}
        >
          <span>All threads</span>
        </button>
        {lines.length > ALWAYS_IN_SIGHT && (
          <button
            type="button"
            class="button quiet small more-tracks"
            aria-label={`${formatCount(profile.threads.length)} threads: show more of the timeline`}
            title="Show more of the timeline"
            aria-expanded={tall}
            onClick={() => setTall(!tall)}
          >
            {formatCount(profile.threads.length)} <Icon name="chevron" />
          </button>
        )}
        <div class="lane" ref={lane} title={span ? "Drag for a range of time" : undefined} {...drag.handlers}>
          {span && <Ruler span={[0, span[1] - span[0]]} width={width} format={formatInstant} />}
        </div>
      </div>
      <div class="tracks" ref={scroller} onScroll={onScroll}>
        <div style={{ height: `${lines.length * TRACK_HEIGHT}px`, paddingTop: `${first * TRACK_HEIGHT}px` }}>
          {lines.slice(first, last).map(({ label, threads, isProcess, isIndented, weight: total }) => {
            const pressed = threads.every((thread) => chosen.has(thread));
            return (
              <div
                key={`${isProcess} ${threads[0]}`}
                class={`track${isProcess ? " process" : ""}${isIndented ? " indented" : ""}${pressed || chosen.size === 0 ? "" : " left-out"}`}
              >
                <button
                  type="button"
                  class="track-label"
                  aria-pressed={pressed}
                  title={`${label}. Ctrl-click to choose several.`}
                  onClick={(event) =>
                    update({
                      threads: chooseThreads(view.threads, threads, event.ctrlKey || event.metaKey || event.shiftKey),
                    })
                  }
                >
                  <TrackName label={label} /> <span class="muted">{weight(total)}</span>
                </button>
                <div class="lane" {...drag.handlers}>
                  {!isProcess && span && width > 0 && (
                    <TrackCanvas
                      thread={threads[0]}
                      span={span}
                      width={width}
                      height={TRACK_HEIGHT - 1}
                      highlighted={highlighted}
                      {...scale}
                    />
                  )}
                  {!isProcess && !span && (
                    <span
                      class="track-share"
                      style={{ width: formatShare(total, analysis.grandTotal()).replace("<", "") }}
                    />
                  )}
                </div>
              </div>
            );
          })}
        </div>
      </div>
      {span && <RangeOverlay span={span} range={drag.range ?? view.range} width={width} />}
    </section>
  );
}

/** A long name is cut short, and never the id after it. */
function TrackName({ label }: { label: string }) {
  const [, name, id] = /^(.*?)( \(\d+\))?$/s.exec(label) ?? [];
  return (
    <span class="track-name">
      <span>{name}</span>
      {id && <span class="track-id">{id}</span>}
    </span>
  );
}

/** A lone process needs no heading, since "All threads" is one. Nor does a process whose only thread has its name. */
function linesOf(profile: Profile, metric: number): Line[] {
  const processes = groupTracks(profile, metric);
  return processes.flatMap(({ label, weight, tracks }) => {
    const isIndented = processes.length > 1 && (tracks.length > 1 || tracks[0].label !== label);
    const lines = tracks.map((track) => ({ ...track, threads: [track.thread], isProcess: false, isIndented }));
    const heading = { label, weight, threads: tracks.map(({ thread }) => thread), isProcess: true, isIndented: false };
    return isIndented ? [heading, ...lines] : lines;
  });
}

/** Marks the stacks that have what is searched for or, with no search, the selected function. */
function useHighlightedStacks(): Uint8Array | undefined {
  const { profile, analysis, matches, selected } = useSession();
  const func = matches ? -1 : selected;
  return useMemo(() => {
    if (!matches && func < 0) return undefined;
    const calls = matches ? analysis.shapes.byLine() : analysis.shapes.byFunction();
    const under = matches
      ? nodesUnder(calls, matches.sites, calls.site)
      : nodesUnder(calls, new Uint8Array(profile.funcs.name.length).fill(1, func, func + 1));
    const marked = new Uint8Array(calls.nodeOfStack.length);
    for (let stack = 0; stack < marked.length; stack++) {
      if (calls.nodeOfStack[stack] !== DROPPED) marked[stack] = under[calls.nodeOfStack[stack]];
    }
    return marked;
  }, [analysis.shapes, matches, func]);
}
