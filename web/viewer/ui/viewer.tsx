import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { findFunc } from "../model/funcs.ts";
import { shorten } from "../model/names.ts";
import { timeSpan } from "../model/timeline.ts";
import { isNarrowed } from "../model/view.ts";
import type { ViewerProps } from "../props.ts";
import { Empty } from "./controls.tsx";
import { Details } from "./details.tsx";
import { EVERYTHING, FilterBar } from "./filter_bar.tsx";
import { Help } from "./help.tsx";
import { useTheme } from "./hooks.ts";
import { Icon } from "./icon.tsx";
import { NARROWINGS } from "./narrowings.ts";
import { Notices } from "./notices.tsx";
import { type Session, SessionContext, useNewSession, useSession } from "./session.ts";
import { useShortcuts } from "./shortcuts.ts";
import { useSources } from "./sources.ts";
import { keyOfTab, type Tab, TabBar, tabsOf } from "./tabs.tsx";
import { Timeline } from "./timeline.tsx";
import { TopBar } from "./top_bar.tsx";
import { useView } from "./use_view.ts";

/** The whole viewer. It fills the window. */
export function Viewer(props: ViewerProps) {
  const { profile } = props;
  const [view, update] = useView(props);
  const [dark, toggleTheme] = useTheme();
  const [withDetails, setWithDetails] = useState(true);
  const help = useRef<HTMLDialogElement>(null);
  const session = useNewSession(props, view, update, dark);
  const tabs = tabsOf(props, useSources(props.sources));
  const tab = tabs.find(({ id }) => id === view.tab) ?? tabs[0];
  const showHelp = () => help.current?.showModal();
  const chooseTab = ({ id }: Tab) => id !== tab.id && update({ tab: id });

  // The arrow keys should work at once in a view that has just been opened.
  useLayoutEffect(() => {
    if (document.activeElement?.role !== "tab")
      document.querySelector<HTMLElement>("[data-main]")?.focus({ preventScroll: true });
  }, [tab.id]);

  useShortcuts({
    ...Object.fromEntries(tabs.map((other, index) => [keyOfTab(index), () => chooseTab(other)])),
    "?": showHelp,
    t: toggleTheme,
    ...(tab.ofSamples && {
      ...Object.fromEntries(NARROWINGS.map(({ key, apply }) => [key, () => apply(session)])),
      "/": () => document.querySelector<HTMLInputElement>(".search input")?.select(),
      i: () => update({ inlines: !view.inlines }),
      r: () => update({ collapseRecursion: !view.collapseRecursion }),
      b: () => update({ inverted: !view.inverted }),
      d: () => setWithDetails(!withDetails),
      Escape: () => session.select(-1),
    }),
  });

  return (
    <SessionContext.Provider value={session}>
      <div class="viewer" style={{ "--weight-length": weightLength(session) }}>
        <TopBar onTheme={toggleTheme} onHelp={showHelp} />
        <main>
          {props.notices}
          <div class="tab-row">
            <TabBar tabs={tabs} current={tab} onChoose={chooseTab} />
            {tab.ofSamples && (
              <button
                type="button"
                class="button quiet"
                aria-label="Show details"
                title="Details (d)"
                aria-pressed={withDetails}
                onClick={() => setWithDetails(!withDetails)}
              >
                <Icon name="panel" />
              </button>
            )}
          </div>
          <Notices tab={tab.id} />
          {tab.ofSamples && (timeSpan(profile) || profile.threads.length > 1) && <Timeline />}
          {tab.ofSamples && <FilterBar />}
          <Workspace tab={tab} withDetails={withDetails} />
        </main>
        <Help dialog={help} tabs={tabs} />
      </div>
    </SessionContext.Provider>
  );
}

/** How many characters a column of weights needs. With a unit, a part can be longer than the whole: 12.3 ms of 1 s. */
function weightLength({ analysis, metric, weight }: Session): number {
  return Math.max(weight(analysis.grandTotal()).length, metric.unit === "count" ? 3 : 7);
}

function Workspace({ tab, withDetails }: { tab: Tab; withDetails: boolean }) {
  const { props, profile, analysis, view, metric, update } = useSession();
  // A comparison still has the baseline's side to show.
  const compares = tab.id === "compare" && props.baseline;
  const nothing = tab.ofSamples && !compares && analysis.functions().order.length === 0;
  const narrowed = isNarrowed(view);
  const absent = view.steps
    .flatMap((step) => (nothing && step.kind === "focus" ? step.func : []))
    .find((func) => findFunc(profile, func) < 0);
  return (
    <div class="workspace">
      <div class="tab-content" role="tabpanel" aria-label={tab.label} key={tab.id}>
        {nothing ? (
          <Empty title={narrowed ? "No samples are left" : `This profile has no ${metric.name}`}>
            {absent && <p>This profile has no function {shorten(absent.name, 120)}.</p>}
            {narrowed && (
              <button type="button" class="button" onClick={() => update(EVERYTHING)}>
                Show the whole profile
              </button>
            )}
          </Empty>
        ) : (
          tab.render()
        )}
      </div>
      {tab.ofSamples && !["compare", "instructions"].includes(tab.id) && withDetails && !nothing && <Details />}
    </div>
  );
}
