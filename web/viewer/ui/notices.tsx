import { useState } from "preact/hooks";
import { problemsOf } from "../model/modules.ts";
import type { Module, Profile, Status } from "../model/profile.ts";
import { Icon } from "./icon.tsx";
import { useSession } from "./session.ts";
import { TONES } from "./views/modules.tsx";

const MOST_NAMED = 3;

const SAYINGS: Record<Status, string> = {
  mismatch: "Symbols of another build, not used:",
  ambiguous: "Several builds fit, none used:",
  missing: "No symbols:",
  guessed: "No id proves the symbols of:",
  matched: "",
};

function listed(modules: Module[]): string {
  const names = modules.slice(0, MOST_NAMED).map(({ name }) => name);
  return names.join(", ") + (modules.length > MOST_NAMED ? ` and ${modules.length - MOST_NAMED} more` : "");
}

/** A module that is no better off in the newer profile has been reported already. */
function baselineWarnings(baseline: Profile, profile: Profile): string[] {
  const statuses = new Map(profile.modules.map(({ name, status }) => [name, status]));
  const problems = problemsOf(baseline).flatMap(({ status, modules }) => {
    const further = modules.filter(({ name }) => statuses.get(name) !== status);
    return further.length > 0 ? `${SAYINGS[status]} ${listed(further)}` : [];
  });
  return [...baseline.warnings, ...problems].map((text) => `In the baseline: ${text}`);
}

/** What the reader of any view should know: warnings, and the modules whose names are absent or unsure. */
export function Notices({ tab }: { tab: string }) {
  const { profile, props, update } = useSession();
  const [dismissed, setDismissed] = useState<Profile>();
  const problems = tab === "modules" ? [] : problemsOf(profile);
  const baseline = tab === "compare" ? props.baseline : undefined;
  const warnings = [...profile.warnings, ...(baseline ? baselineWarnings(baseline, profile) : [])];
  if (dismissed === profile || problems.length + warnings.length === 0) return null;
  return (
    <section class="notice findings" aria-label="Findings">
      <ul tabIndex={warnings.length > 2 ? 0 : undefined}>
        {problems.length > 0 && (
          <li>
            {problems.map(({ status, modules }) => (
              <span key={status} class="problem">
                <span class={`badge ${TONES[status]}`}>{status}</span> {SAYINGS[status]} {listed(modules)}.{" "}
              </span>
            ))}
            <button type="button" class="link" onClick={() => update({ tab: "modules" })}>
              See what to do
            </button>
          </li>
        )}
        {warnings.map((warning) => (
          <li key={warning}>
            <span class="badge warn">warning</span> {warning}
          </li>
        ))}
      </ul>
      <button
        type="button"
        class="button quiet small"
        aria-label="Dismiss the findings"
        onClick={() => setDismissed(profile)}
      >
        <Icon name="close" />
      </button>
    </section>
  );
}
