import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { callSitesOf, funcOfLine, labelsOf, linesOf, type Share } from "../model/detail.ts";
import { fileOf, funcName, lineLabel, moduleOf } from "../model/funcs.ts";
import { describeFunc, foldedInto } from "../model/marks.ts";
import { labelsFor } from "../model/names.ts";
import { formatShare } from "../model/units.ts";
import { Sharing } from "./badges.tsx";
import { FuncName, ModuleName } from "./cells.tsx";
import { CopyButton } from "./controls.tsx";
import { NARROWINGS } from "./narrowings.ts";
import { subjectOf, useSession } from "./session.ts";

const MOST_SHARES = 6;
const MOST_LABELS = 200;

/** The selected function: its full name, its hottest lines and the lines that call it. */
export function Details() {
  const session = useSession();
  const { profile, analysis, selected, select, weight, share } = session;
  const func = subjectOf(session);
  const { lines, callers, labels } = useMemo(
    () => ({
      lines: linesOf(analysis, func).filter(({ key }) => profile.sites.file[key] !== 0),
      callers: callSitesOf(analysis, func),
      labels: labelsOf(analysis, func),
    }),
    [analysis, func],
  );
  const { self, total } = analysis.functions();
  const placeOf = (site: number) => ({ file: fileOf(profile, site), line: profile.sites.line[site] });
  const brief = (site: number) =>
    labelsFor(funcName(profile, profile.sites.func[site])).find((label) => label.length < 32);
  return (
    <aside class="details" aria-label="Details">
      <div>
        <h2>{selected >= 0 ? "Selected" : "Hottest function"}</h2>
        <FuncName profile={profile} func={func} longest={600} />
        <Sharing others={foldedInto(profile, func)} />
        <p class="muted">
          <ModuleName module={profile.funcs.module[func]} name={moduleOf(profile, func).name} />
        </p>
        <dl class="totals">
          {Object.entries({ Self: self[func], Total: total[func] }).map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>
                <b>{weight(value)}</b> {share(value)}
              </dd>
            </div>
          ))}
        </dl>
        {total[func] === 0 && <p class="muted">It is in none of the samples shown.</p>}
        <div class="actions">
          {NARROWINGS.filter(({ step }) => step(session)).map(({ label, key, hint, apply }) => (
            <button
              key={key}
              type="button"
              class="button small"
              title={`${hint} (${key})`}
              onClick={() => apply(session)}
            >
              {label}
            </button>
          ))}
          <CopyButton text={funcName(profile, func)} label="Copy name" />
        </div>
      </div>
      <Shares title="Its lines" shares={lines.slice(0, MOST_SHARES)} whole={total[func]}>
        {(site) => (
          <button
            type="button"
            title={fileOf(profile, site)}
            onClick={() => select(func, { place: placeOf(site), tab: "source" })}
          >
            {lineLabel(profile, site)}
          </button>
        )}
      </Shares>
      <Shares title="Called from" shares={callers.slice(0, MOST_SHARES)} whole={total[func]}>
        {(site) => (
          <button
            type="button"
            title={describeFunc(profile, profile.sites.func[site])}
            onClick={() => select(funcOfLine(analysis, site), { place: placeOf(site) })}
          >
            {lineLabel(profile, site)}{" "}
            <span class={lineLabel(profile, site) && "muted"}>
              {brief(site) ?? funcName(profile, profile.sites.func[site])}
            </span>
          </button>
        )}
      </Shares>
      <Shares
        title="Self by label"
        shares={labels.slice(0, MOST_LABELS)}
        whole={labels.reduce((sum, label) => sum + label.weight, 0)}
      >
        {(label) => <span title={profile.string(label)}>{profile.string(label) || "(no label)"}</span>}
      </Shares>
    </aside>
  );
}

interface SharesProps {
  title: string;
  shares: Share[];
  whole: number;
  children(key: number): ComponentChildren;
}

function Shares({ title, shares, whole, children }: SharesProps) {
  const { weight } = useSession();
  if (shares.length === 0) return null;
  return (
    <div>
      <h2>{title}</h2>
      <ul class="shares" aria-label={title}>
        {shares.map((share) => (
          <li
            key={share.key}
            style={{ "--length": `${(100 * share.weight) / whole}%` }}
            title={`${formatShare(share.weight, whole)} of the function`}
          >
            {children(share.key)} <span>{weight(share.weight)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
