// The stacks of a crash. The arrow keys move between their frames.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Call, equalStacks, type Fold, isCall, isRemark, rowsOf } from "../model/crash.ts";
import { fileOf, funcName, lineLabel, moduleOf } from "../model/funcs.ts";
import { type Crash, FOUND, type Profile } from "../model/profile.ts";
import { FuncName } from "./cells.tsx";
import { useSession } from "./session.ts";

type Chosen = (Call & { sample: number }) | undefined;

/** A page bears only so many elements, so long lists grow on request. */
const GROUPS_AT_ONCE = 100;
const FIRST_ROWS = 100;
const ROWS_AT_ONCE = 300;
const OUTER_ROWS = 20;
const OPEN_GROUPS = 10;
const THREADS_NAMED = 4;

export const SCANNED =
  "Found by scanning the stack. An earlier call may have left it there, and frames may be missing.";

export const STEPPED =
  "Found by the frame pointer, since the code that it called has no unwind rules. Frames above it may be missing.";

export function Threads({ crash, chosen }: { crash: Crash; chosen: Chosen }) {
  const { profile } = useSession();
  const groups = useMemo(() => equalStacks(profile, crash), [profile, crash]);
  const [shown, setShown] = useState(GROUPS_AT_ONCE);
  const list = useRef<HTMLElement>(null);
  useLayoutEffect(() => list.current?.querySelector("[data-main]")?.scrollIntoView({ block: "nearest" }), []);
  const onKeyDown = (event: KeyboardEvent) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const buttons = [...(list.current?.querySelectorAll<HTMLElement>(".call > button:first-child") ?? [])];
    const at = buttons.findIndex((button) => button.parentElement?.contains(event.target as Node));
    if (!move || at < 0) return;
    event.preventDefault();
    buttons[at + move]?.focus();
    if (crash.isDump) buttons[at + move]?.click();
  };
  return (
    <section class="threads" aria-label="Threads" ref={list} onKeyDown={onKeyDown}>
      {groups.slice(0, shown).map((samples, position) => (
        <Group key={samples[0]} crash={crash} samples={samples} chosen={chosen} startsOpen={position < OPEN_GROUPS} />
      ))}
      {groups.length > shown && (
        <button type="button" class="button more" onClick={() => setShown(shown + GROUPS_AT_ONCE)}>
          Show more of the other {groups.length - shown} stacks
        </button>
      )}
    </section>
  );
}

function threadName({ threads, samples }: Profile, sample: number): string {
  const { tid, name } = threads[samples.thread[sample]];
  if (tid === 0 || name.startsWith("Thread ")) return name || `Stack ${sample + 1}`;
  return `Thread ${tid}${name && ` “${name}”`}`;
}

function Group(props: { crash: Crash; samples: number[]; chosen: Chosen; startsOpen: boolean }) {
  const { crash, samples, chosen } = props;
  const { profile, update } = useSession();
  const holdsChosen = chosen !== undefined && samples.includes(chosen.sample);
  const sample = holdsChosen ? chosen.sample : samples[0];
  const [open, setOpen] = useState(props.startsOpen || holdsChosen);
  const names = samples.slice(0, THREADS_NAMED).map((one) => threadName(profile, one));
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>{samples.length > 1 ? `${samples.length} threads with the same stack` : names[0]}</b>{" "}
        {sample === crash.crashed && (crash.isDump || crash.reason) && <span class="badge bad">crashed</span>}
        {samples.length > 1 && (
          <span class="muted">{names.join(", ") + (samples.length > names.length ? ", …" : "")}</span>
        )}
      </summary>
      {open && crash.isDump && holdsChosen && samples.length > 1 && (
        <label class="which-thread">
          Variables of{" "}
          <select
            class="field"
            value={sample}
            onChange={(event) => update({ call: [Number(event.currentTarget.value), chosen.depth, chosen.call] })}
          >
            {samples.map((one) => (
              <option key={one} value={one}>
                {threadName(profile, one)}
              </option>
            ))}
          </select>
        </label>
      )}
      {open && <Stack crash={crash} sample={sample} chosen={holdsChosen ? chosen : undefined} />}
    </details>
  );
}

function Stack({ crash, sample, chosen }: { crash: Crash; sample: number; chosen: Chosen }) {
  const { profile } = useSession();
  const rows = useMemo(() => rowsOf(profile, sample), [profile, sample]);
  const [inner, setInner] = useState(FIRST_ROWS);
  const hidden = Math.max(rows.length - inner - OUTER_ROWS, 0);
  const render = (row: Call | Fold) =>
    isCall(row) ? (
      <CallRow
        key={`${row.depth}.${row.call}`}
        crash={crash}
        sample={sample}
        row={row}
        isChosen={row.depth === chosen?.depth && row.call === chosen.call}
      />
    ) : (
      <li key={`fold ${row.depth}`} class="remark">
        ↻ The {row.period === 1 ? "frame above repeats" : `${row.period} frames above repeat`}{" "}
        {row.times.toLocaleString("en")} more {row.times === 1 ? "time" : "times"}
      </li>
    );
  return (
    <ol>
      {rows.length === 0 && <li class="remark">No stack</li>}
      {rows.slice(0, inner).map(render)}
      {hidden > 0 && (
        <li class="remark">
          <button type="button" class="link" onClick={() => setInner(inner + ROWS_AT_ONCE)}>
            Show more of the {hidden.toLocaleString("en")} calls between
          </button>
        </li>
      )}
      {rows.slice(inner + hidden).map(render)}
    </ol>
  );
}

function CallRow({ crash, sample, row, isChosen }: { crash: Crash; sample: number; row: Call; isChosen: boolean }) {
  const { profile, select } = useSession();
  const { site, depth, call, frame } = row;
  const func = profile.sites.func[site];
  if (isRemark(profile, row)) return <li class="remark">{funcName(profile, func)}</li>;
  const place = profile.sites.file[site] ? { file: fileOf(profile, site), line: profile.sites.line[site] } : null;
  const choose = (toSource: boolean) =>
    select(func, { call: [sample, depth, call], place, ...(toSource && place && { tab: "source" }) });
  const isScanned = FOUND[profile.frames.found[frame]] === "scan";
  return (
    <li class={isScanned ? "call scanned" : "call"} aria-current={crash.isDump && isChosen}>
      {/* A frame of crash text has nothing to show but its source. */}
      <button type="button" data-main={isChosen || undefined} onClick={() => choose(!crash.isDump)}>
        <span class="muted number">{row.number}</span>
        <FuncName profile={profile} func={func} inlined={profile.sites.outer[site] !== 0} />
        {isScanned && (
          <span class="badge warn" title={SCANNED}>
            doubtful
          </span>
        )}
        {row.stepped && (
          <span class="badge warn" title={STEPPED}>
            frames may be missing above
          </span>
        )}
      </button>
      {place && (
        <button type="button" class="link mono" title={place.file} onClick={() => choose(true)}>
          {lineLabel(profile, site)}
        </button>
      )}
      <span class="muted module">{moduleOf(profile, func).name}</span>
    </li>
  );
}
