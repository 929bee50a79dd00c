import { needsAttention } from "../model/modules.ts";
import type { ExtraView, ViewerProps } from "../props.ts";
import type { Sources } from "./sources.ts";
import { CallersView } from "./views/callers.tsx";
import { ChartView } from "./views/chart.tsx";
import { CompareView } from "./views/compare.tsx";
import { CrashView } from "./views/crash.tsx";
import { FlameView } from "./views/flame.tsx";
import { HotView } from "./views/hot.tsx";
import { InstructionsView } from "./views/instructions.tsx";
import { ModulesView } from "./views/modules.tsx";
import { SourceView } from "./views/source.tsx";
import { TreeView } from "./views/tree.tsx";

export interface Tab extends ExtraView {
  /** It shows samples, so the timeline, the filters and the details go with it. */
  ofSamples?: boolean;
}

export function tabsOf(props: ViewerProps, sources: Sources): Tab[] {
  const { profile, baseline, baselineActions, isPreview, views = [] } = props;
  const ofSamples = (id: string, label: string, render: Tab["render"]) => ({ id, label, render, ofSamples: true });
  const tree = ofSamples("tree", "Call tree", () => <TreeView />);
  const source = ofSamples("source", "Source", () => <SourceView sources={sources} />);
  const instructions = ofSamples("instructions", "Instructions", () => <InstructionsView sources={sources} />);
  const troubled = isPreview ? 0 : profile.modules.filter(needsAttention).length;
  const modules = { id: "modules", label: "Modules", badge: troubled || undefined, render: () => <ModulesView /> };
  const { crash } = profile;
  if (crash)
    return [
      { id: "crash", label: "Crash", render: () => <CrashView crash={crash} /> },
      tree,
      source,
      instructions,
      modules,
      ...views,
    ];
  return [
    ofSamples("hot", "Hot spots", () => <HotView />),
    ofSamples("flame", "Flame graph", () => <FlameView />),
    ofSamples("chart", "Time order", () => <ChartView />),
    tree,
    ofSamples("callers", "Callers", () => <CallersView />),
    source,
    instructions,
    modules,
    ...(baseline || baselineActions ? [ofSamples("compare", "Compare", () => <CompareView />)] : []),
    ...views,
  ];
}

/** The digit that opens the tab at a position; empty past the ninth. */
export function keyOfTab(index: number): string {
  return index < 9 ? String(index + 1) : "";
}

export function TabBar({ tabs, current, onChoose }: { tabs: Tab[]; current: Tab; onChoose(tab: Tab): void }) {
  const onKeyDown = (event: KeyboardEvent) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!move || event.altKey) return;
    const next = (tabs.indexOf(current) + move + tabs.length) % tabs.length;
    onChoose(tabs[next]);
    ((event.currentTarget as HTMLElement).children[next] as HTMLElement).focus();
  };
  return (
    <div class="tabs" role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
      {tabs.map((tab, index) => (
        <button
          key={tab.id}
          type="button"
          role="tab"
          aria-selected={tab === current}
          aria-keyshortcuts={keyOfTab(index) || undefined}
          data-key={keyOfTab(index)}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => onChoose(tab)}
        >
          {tab.label}
          {tab.badge !== undefined && <span class="badge">{tab.badge}</span>}
        </button>
      ))}
    </div>
  );
}
