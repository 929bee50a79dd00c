// The variables and registers of one frame of a dump.
import { Fragment } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Call } from "../model/crash.ts";
import { type Crash, FOUND, type FrameState, type Variable } from "../model/profile.ts";
import { FuncName } from "./cells.tsx";
import { useSession } from "./session.ts";
import { SCANNED, STEPPED } from "./threads.tsx";

const HOW_FOUND: Record<string, string> = {
  context: "The thread stopped here.",
  cfi: "Found by unwind rules.",
  "frame-pointer": "Found by the frame pointer.",
  scan: SCANNED,
};

const UNKNOWN_PART = /(<(?:optimized out|not in the dump|not supported)>)/;

/** A frame's state, or why it cannot be had. Undefined while the engine is at work. */
function useFrameState(crash: Crash, sample: number, depth: number): FrameState | string | undefined {
  const { props, profile } = useSession();
  const [read, setRead] = useState<{ key: string; state: FrameState | string }>();
  const key = `${sample}.${depth}`;
  useEffect(() => {
    let wanted = true;
    const show = (state: FrameState | string) => wanted && setRead({ key, state });
    props.readFrame?.(sample, depth).then(show, (error: Error) => show(error.message));
    return () => {
      wanted = false;
    };
  }, [profile, key]);
  const state = read?.key === key ? read.state : undefined;
  // A saved report has no registers, even where the page has opened it.
  const isSaved = !props.readFrame || (typeof state === "object" && state.registers.length === 0);
  return isSaved ? { registers: [], variables: crash.savedVariables(sample, depth) } : state;
}

export function FrameDetails(props: Call & { crash: Crash; sample: number }) {
  const { crash, sample, depth, call, frame, site, stepped } = props;
  const { profile } = useSession();
  const state = useFrameState(crash, sample, depth);
  const { registers = [], variables = [] } = typeof state === "object" ? state : {};
  const own = variables.filter((variable) => variable.call === call);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <aside class="frame-details" aria-label="Frame" aria-busy={state === undefined} tabIndex={0}>
      <div>
        <FuncName profile={profile} func={profile.sites.func[site]} longest={300} />
        <p class="muted">{stepped ? STEPPED : HOW_FOUND[FOUND[profile.frames.found[frame]]]}</p>
      </div>
      {typeof state === "string" && <p class="notice bad">{state}</p>}
      <Variables title="Arguments" list={own.filter(({ argument }) => argument)} />
      <Variables title="Local variables" list={own.filter(({ argument }) => !argument)} />
      {typeof state === "object" && own.length === 0 && (
        <p class="muted">{whyNone(registers.length > 0 || crash.hasSavedVariables, profile.sites.line[site] > 0)}</p>
      )}
      {FOUND[profile.frames.found[frame]] === "scan" && own.length > 0 && (
        <p class="muted">More values may be known once you add the binary that this frame called.</p>
      )}
      {registers.length > 0 && (
        <div>
          <h3>Registers</h3>
          <dl class="registers mono">
            {registers.map(({ name, value }) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
        </div>
      )}
    </aside>
  );
}

function whyNone(wereSought: boolean, hasLine: boolean): string {
  if (!wereSought)
    return "This report was saved without variables. Open the dump itself to see them and the registers.";
  return hasLine
    ? "The symbol files describe no variables here."
    : "Add this module's debug file to see its variables.";
}

function Variables({ title, list }: { title: string; list: Variable[] }) {
  if (list.length === 0) return null;
  return (
    <div>
      <h3>{title}</h3>
      <dl class="variables mono" aria-label={title}>
        {list.map(({ name, type, value }, position) => (
          <Fragment key={position}>
            <dt title={type}>
              <b>{name}</b> <span class="muted">{type}</span>
            </dt>
            <dd>{value.split(UNKNOWN_PART).map((part, at) => (at % 2 === 0 ? part : <i class="muted">{part}</i>))}</dd>
          </Fragment>
        ))}
      </dl>
    </div>
  );
}
