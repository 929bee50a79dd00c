import { useMemo } from "preact/hooks";
import { inlinedFuncs } from "../model/analysis.ts";
import { baseName, qualifierIn } from "../model/funcs.ts";
import { fitLabel, labelsFor } from "../model/names.ts";
import { searchPattern } from "../model/search.ts";
import { threadTitle, timeSpan } from "../model/timeline.ts";
import { describeWeight, formatDuration, formatShare } from "../model/units.ts";
import type { Step, View } from "../model/view.ts";
import { Switch } from "./controls.tsx";
import { Icon } from "./icon.tsx";
import { MyCode } from "./my_code.tsx";
import { type Session, useSession } from "./session.ts";

export const EVERYTHING: Partial<View> = { threads: [], range: null, steps: [] };

/** The breadcrumbs, the search and the switches, which hold for every view. */
export function FilterBar() {
  const { profile, view, update } = useSession();
  return (
    <div class="filter-bar">
      <Breadcrumbs />
      <MyCode />
      {inlinedFuncs(profile).includes(1) && (
        <Switch
          label="Show inlined functions"
          hint="When off, inlined code counts as the function that holds it (i)"
          on={view.inlines}
          onChange={(inlines) => update({ inlines })}
        />
      )}
      <Switch
        label="Collapse recursion"
        hint="In graphs and the call tree, show a function once on each stack (r)"
        on={view.collapseRecursion}
        onChange={(collapseRecursion) => update({ collapseRecursion })}
      />
      <Search />
    </div>
  );
}

function stepLabel(step: Step): string {
  if ("module" in step) return `${step.kind === "hideModule" ? "Hide" : "Only"} ${step.module}`;
  const name = fitLabel(labelsFor(step.func.name).slice(-3), 28);
  const home = baseName(qualifierIn(step.func.linkage));
  return `${step.kind === "focus" ? "Focus" : "Hide"} ${name}${home && ` in ${home}`}`;
}

function crumbsOf({ profile, view: { threads, range, steps } }: Session): { label: string; undo: Partial<View> }[] {
  const crumbs = [];
  if (threads.length > 0) {
    const only = threads.length === 1 ? profile.threads[threads[0]] : undefined;
    crumbs.push({ label: only ? threadTitle(only) : `${threads.length} threads`, undo: { threads: [] } });
  }
  if (range) {
    const start = range[0] - (timeSpan(profile)?.[0] ?? 0);
    crumbs.push({
      label: `${formatDuration(range[1] - range[0])} from ${start ? formatDuration(start) : "the start"}`,
      undo: { range: null },
    });
  }
  return [
    ...crumbs,
    ...steps.map((step) => ({ label: stepLabel(step), undo: { steps: steps.filter((other) => other !== step) } })),
  ];
}

function Breadcrumbs() {
  const session = useSession();
  const { analysis, metric, update } = session;
  const crumbs = crumbsOf(session);
  return (
    <nav class="crumbs" aria-label="Narrowing">
      {crumbs.length === 0 ? (
        <span class="muted">Whole profile</span>
      ) : (
        <button type="button" class="link" onClick={() => update(EVERYTHING)}>
          Whole profile
        </button>
      )}
      {crumbs.map(({ label, undo }) => (
        <>
          <Icon name="chevron" />
          <button type="button" class="crumb" aria-label={`Undo: ${label}`} onClick={() => update(undo)}>
            {label}
            <Icon name="close" />
          </button>
        </>
      ))}
      <output class="muted" aria-label="Shown">
        {crumbs.length > 0 &&
          `${describeWeight(analysis.total, metric)} (${formatShare(analysis.total, analysis.grandTotal())})`}
      </output>
    </nav>
  );
}

function Search() {
  const { analysis, view, matches, selected, select, update, weight, share } = useSession();
  const matched = useMemo(() => matches && analysis.weightUnder(matches.sites), [analysis, matches]);
  const query = searchPattern(view.search);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Escape") {
      update({ search: "" });
      document.querySelector<HTMLElement>("[data-main]")?.focus();
    }
    if (event.key !== "Enter" || !matches) return;
    const found = analysis.functions().order.filter((func) => matches.funcs[func]);
    const at = found.indexOf(selected);
    select(found.at(event.shiftKey ? Math.max(at, 0) - 1 : (at + 1) % found.length) ?? -1);
  };
  return (
    <div class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label="Search"
        placeholder="Search, or /regexp/"
        spellcheck={false}
        value={view.search}
        onInput={(event) => update({ search: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <output aria-label="Matched" title="The samples with a matching function or line anywhere on their stack">
        {matched !== null && `${weight(matched)} (${share(matched)})`}
        {query instanceof Error && (
          <span class="badge bad" title={query.message}>
            broken regexp
          </span>
        )}
      </output>
    </div>
  );
}
