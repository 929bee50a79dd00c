import { useRef } from "preact/hooks";
import { excerptOf } from "../model/excerpt.ts";
import { timeSpan } from "../model/timeline.ts";
import { titleOf } from "../model/title.ts";
import { describeWeight, formatDuration, metricLabel } from "../model/units.ts";
import { WHOLE } from "../model/view.ts";
import type { Download } from "../props.ts";
import { describeShown, saveGraph, saveReport, saveTable, showsPart } from "./exports.ts";
import { Icon, Logo } from "./icon.tsx";
import { type Session, useSession } from "./session.ts";
import { flameModel, flameShape } from "./views/flame.tsx";
import { functionColumns } from "./views/hot.tsx";

export function TopBar({ onTheme, onHelp }: { onTheme(): void; onHelp(): void }) {
  const { props, profile, analysis, metric, update } = useSession();
  const span = timeSpan(profile);
  const threads = profile.threads.length;
  // A perf recording of one event calls its count "samples", and only its other metric names the event.
  const [count, event, ...others] = profile.metrics;
  const hasOneEvent = profile.format.startsWith("perf") && count.name === "samples" && event && others.length === 0;
  const about = [
    hasOneEvent && `event ${event.name}`,
    span && formatDuration(span[1] - span[0]),
    threads > 1 && `${threads} threads`,
    profile.format,
  ];
  return (
    <header class="topbar">
      <Logo />
      <h1 title={profile.name}>{titleOf(profile)}</h1>
      {!profile.text && <strong class="grand-total">{describeWeight(analysis.grandTotal(), metric)}</strong>}
      {profile.metrics.length > 1 && (
        <select
          class="field"
          aria-label="Metric"
          value={metric.name}
          onChange={(event) => update({ metric: event.currentTarget.value })}
        >
          {profile.metrics.map((other) => (
            <option key={other.name} value={other.name}>
              {metricLabel(other)}
            </option>
          ))}
        </select>
      )}
      <span class="about">{about.filter(Boolean).join(" · ")}</span>
      {props.toolbar}
      <DownloadMenu />
      <button type="button" class="button quiet" aria-label="Switch theme" title="Light or dark (t)" onClick={onTheme}>
        <Icon name="theme" />
      </button>
      <button type="button" class="button quiet" aria-label="Help" title="Keys and gestures (?)" onClick={onHelp}>
        <Icon name="help" />
      </button>
    </header>
  );
}

function downloadsOf(session: Session): Download[] {
  const { props, profile, analysis, view } = session;
  const { reportTemplate, downloads = [] } = props;
  const report: Download[] = reportTemplate
    ? [
        {
          label: "HTML report",
          detail: "This viewer and all the data in one file. It opens in the current view",
          run: () => saveReport(session, reportTemplate),
        },
      ]
    : [];
  const pictures: Download[] = [
    {
      label: "Flame graph as SVG",
      narrows: true,
      run: () =>
        saveGraph(session, flameModel(session, flameShape(analysis, view)), view.tab === "flame" ? view.zoom : WHOLE),
    },
    {
      label: "Hot functions as CSV",
      detail: "Every other table has its own CSV button",
      narrows: true,
      run: () => saveTable(session, "Hot functions", functionColumns(session), analysis.functions().order),
    },
  ];
  return [...report, ...(profile.text ? [] : pictures), ...downloads];
}

/** The downloads under headings that say what each holds. With nothing narrowed, all hold the same. */
function groupsOf(session: Session): [heading: string, downloads: Download[]][] {
  const all = downloadsOf(session);
  if (!showsPart(session)) return [["", all]];
  return [
    [`Only what is shown: ${describeShown(session)}`, all.filter(({ narrows }) => narrows)],
    ["The whole profile, with what the view leaves out", all.filter(({ narrows }) => !narrows)],
  ];
}

function DownloadMenu() {
  const session = useSession();
  const menu = useRef<HTMLDivElement>(null);
  const run = ({ narrows, run }: Download) => {
    menu.current?.hidePopover();
    run(
      session.metric.name,
      narrows && showsPart(session) ? excerptOf(session.analysis, session.props.profile) : undefined,
    );
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const items = [...(menu.current?.querySelectorAll("button") ?? [])];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) items.at((items.indexOf(event.target as HTMLButtonElement) + move) % items.length)?.focus();
  };
  return (
    <>
      <button type="button" class="button" popovertarget="downloads" aria-haspopup="menu">
        <Icon name="download" />
        Download
      </button>
      <div
        class="menu"
        id="downloads"
        popover="auto"
        role="menu"
        aria-label="Downloads"
        ref={menu}
        onKeyDown={onKeyDown}
        onToggle={() => menu.current?.querySelector("button")?.focus()}
      >
        {groupsOf(session).map(
          ([heading, downloads]) =>
            downloads.length > 0 && (
              <fieldset key={heading}>
                {heading && <legend>{heading}</legend>}
                {downloads.map((download) => (
                  <button key={download.label} type="button" role="menuitem" onClick={() => run(download)}>
                    {download.label} <span class="muted">{download.detail}</span>
                  </button>
                ))}
              </fieldset>
            ),
        )}
      </div>
    </>
  );
}
