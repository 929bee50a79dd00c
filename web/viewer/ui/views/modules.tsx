import { useState } from "preact/hooks";
import {
  describeStake,
  modulesByStake,
  needsAttention,
  type Standing,
  stakeOf,
  standingOf,
} from "../../model/modules.ts";
import type { Module } from "../../model/profile.ts";
import { CopyButton } from "../controls.tsx";
import { useSession } from "../session.ts";
import { Figures } from "../tooltip.tsx";

export const TONES: Record<Standing, string> = {
  matched: "ok",
  guessed: "warn",
  "needs its debug file": "warn",
  mismatch: "bad",
  ambiguous: "bad",
  missing: "",
};

/** What became of each module's symbols, and what the file says of itself. */
export function ModulesView() {
  const { profile } = useSession();
  const [withIdle, setWithIdle] = useState(false);
  const modules = modulesByStake(profile);
  const busy = modules.filter(({ samples, status }) => samples !== 0 || status === "mismatch");
  const idle = modules.length - busy.length;
  const shown = withIdle ? modules : busy;
  const facts = profile.facts.map(({ name, value }): [string, string] => [name, value]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section class="cards" tabIndex={0} aria-label="Modules" data-main>
      {modules.length === 0 && <p class="muted">This profile lists no modules. It came with its names.</p>}
      {shown.map((module) => (
        <ModuleCard key={`${module.path} ${module.id} ${module.name}`} module={module} />
      ))}
      {idle > 0 && (
        <button type="button" class="button" onClick={() => setWithIdle(!withIdle)}>
          {withIdle ? "Hide" : "Show"} {idle} with no {profile.text ? "frames" : "samples"}
        </button>
      )}
      <article class="card">
        <h2>About this file</h2>
        <Figures figures={[["File", profile.name], ["Format", profile.format], ...facts]} />
      </article>
    </section>
  );
}

function ModuleCard({ module }: { module: Module }) {
  const { profile, props } = useSession();
  const status = standingOf(module);
  const { all, unnamed } = stakeOf(profile, module);
  const figures: [string, string][] = [
    ["Path", module.path === module.name ? "" : module.path],
    ["Addresses", module.end === "0x0" ? "" : `${module.start}–${module.end} ${module.arch}`],
    [module.rejected.length > 0 ? "Wanted ID" : "ID", module.id],
    ...module.rejected.map(({ file, id }): [string, string] => ["Not used", id ? `${id} in ${file}` : file]),
    ["Symbols", module.files.join(", ")],
  ];
  return (
    <article class={needsAttention(module) ? `card attention ${TONES[status]}` : "card"} aria-label={module.name}>
      <div class="card-head">
        <h2>{module.name}</h2>
        <span class={`badge ${TONES[status]}`}>{status}</span>
        {status === "guessed" && module.needsDebugFile && <span class="badge warn">needs its debug file</span>}
        {module.group && <span class="badge">{module.group}</span>}
        <span class="stake">
          in {describeStake(profile, all)}
          {unnamed !== 0 && (unnamed === all ? ", all unnamed" : `, unnamed in ${describeStake(profile, unnamed)}`)}
        </span>
      </div>
      {module.hint && <p>{module.hint}</p>}
      <Figures figures={figures.filter(([, value]) => value !== "")} />
      {module.notes.map((note) => (
        <p key={note} class="muted">
          Note: {note}
        </p>
      ))}
      {module.fetch && (
        <div class="command">
          <code>{module.fetch}</code>
          <CopyButton text={module.fetch} label="Copy" />
        </div>
      )}
      {props.moduleActions?.(module)}
    </article>
  );
}
