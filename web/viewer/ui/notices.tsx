import { useMemo, useState } from "preact/hooks";
import { findingsOf, sumUp } from "../model/findings.ts";
import type { Profile } from "../model/profile.ts";
import { useMedia } from "./hooks.ts";
import { Icon } from "./icon.tsx";
import { useSession } from "./session.ts";
import { TONES } from "./views/modules.tsx";

/** More lines than these go unread, and take the room of the view. */
const MOST_LINES = 3;
/** With more threads, the timeline needs the room. */
const FEW_THREADS = 8;

/** What the reader of any view should know: warnings, and the modules whose names are absent or unsure. */
export function Notices({ tab }: { tab: string }) {
  const { profile, props, update } = useSession();
  const [dismissed, setDismissed] = useState<Profile>();
  const [withAll, setWithAll] = useState(false);
  const isCrowded = useMedia("(height < 700px), (width < 640px)") || profile.threads.length > FEW_THREADS;
  const baseline = tab === "compare" ? props.baseline : undefined;
  const all = useMemo(() => findingsOf(profile, baseline), [profile, baseline]);
  const findings = tab === "modules" ? all.filter(({ module }) => !module) : all;
  if (props.isPreview || dismissed === profile || findings.length === 0) return null;
  const rest = isCrowded ? findings.slice(1) : findings.length > MOST_LINES ? findings.slice(MOST_LINES - 1) : [];
  const shown = withAll ? findings : findings.slice(0, findings.length - rest.length);
  const firstModule = shown.find(({ module }) => module);
  return (
    <section class={`notice findings${isCrowded && !withAll ? " brief" : ""}`} aria-label="Findings">
      <ul tabIndex={findings.length > 2 ? 0 : undefined}>
        {shown.map((finding, rank) => (
          <li key={rank}>
            <span class={`badge ${finding.kind === "warning" ? "warn" : TONES[finding.kind]}`}>{finding.kind}</span>{" "}
            <span class="finding">{finding.text}</span>{" "}
            {finding === firstModule && (
              <button type="button" class="link" onClick={() => update({ tab: "modules" })}>
                See what to do
              </button>
            )}
          </li>
        ))}
        {(rest.length > 0 || isCrowded) && (
          <li class="muted">
            {!withAll && rest.length > 0 && (isCrowded ? `${rest.length} more.` : sumUp(rest))}{" "}
            <button type="button" class="link" onClick={() => setWithAll(!withAll)}>
              {withAll ? "Show fewer" : "Show all"}
            </button>
          </li>
        )}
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
