import { useEffect, useState } from "preact/hooks";
import type { Place, SymbolFilter } from "../../engine/protocol.ts";
import { GuessedBadge, SharedBadge } from "../../viewer/index.ts";
import { Grid, Pager, Problem, useAnswer, useRange } from "./answers.tsx";
import { Picker } from "./pickers.tsx";
import type { PageProps } from "./props.ts";

/** `profile` is empty to browse the symbol files by themselves. */
type Props = PageProps & { profile: string };

const kinds = ["module", "public", "private", "label"];
const typingPause = 200;

/** Text that is searched for once the user pauses, since a search of a million names takes a while. */
function useTyped(): [string, (event: { currentTarget: HTMLInputElement }) => void] {
  const [typed, setTyped] = useState("");
  const [settled, setSettled] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSettled(typed.trim()), typingPause);
    return () => clearTimeout(timer);
  }, [typed]);
  return [settled, (event) => setTyped(event.currentTarget.value)];
}

/** The end of the range that holds just one address. What is no address is left for the engine to refuse. */
function following(address: string): string {
  const digits = /^(?:0x)?([\da-f]{1,16})$/i.exec(address)?.[1];
  return digits ? BigInt.asUintN(64, BigInt(`0x${digits}`) + 1n).toString(16) : "";
}

/** Reads demo+0x1e24 as the page prints it, and as backtraces do: demo(+0x1e24), (demo+0x1e24) and main+0x10/0x40. */
function parseOffset(text: string): { base: string; offset: string } | undefined {
  const [, base, offset] = /^\(?(.+?)\(?\s*\+\s*((?:0x)?[\da-f]+)(?:\/0x[\da-f]+)?\)?$/i.exec(text) ?? [];
  return base ? { base: base.trim(), offset } : undefined;
}

export function SymbolBrowser(props: Props) {
  const { profile } = props;
  const [module, setModule] = useState("");
  const [kind, setKind] = useState("");
  const [text, onText] = useTyped();
  const [address, onAddress] = useTyped();
  const relative = parseOffset(address);
  const [from, to] = address.split(/\s*(?:-|–|\.\.)\s*/);
  const modules = useAnswer<"summary">(props, { op: "summary", profile }).answer?.modules ?? [];
  const guessed = new Set(modules.filter(({ status }) => status === "guessed").map(({ name }) => name));
  const filter = { module, kinds: kind ? [kind] : [], text, from, to: to ?? following(from) };
  return (
    <section class="page-view" aria-label="Symbol browser">
      <div class="page-row">
        <input class="field wide" type="search" aria-label="Name" placeholder="Name contains" onInput={onText} />
        <input
          class="field wider"
          type="search"
          aria-label="Address"
          placeholder="Address, range or demo+0x1e24"
          onInput={onAddress}
        />
        <Picker
          label="Module"
          none="All modules"
          names={[...new Set(modules.map(({ name }) => name))].sort()}
          value={module}
          onPick={setModule}
        />
        <Picker label="Kind" none="All kinds" names={kinds} value={kind} onPick={setKind} />
      </div>
      {relative ? (
        <AtAddress {...props} address={relative.offset} base={relative.base} module={module} />
      ) : (
        <SymbolTable {...props} filter={filter} guessed={guessed} isAddress={from !== "" && to === undefined} />
      )}
    </section>
  );
}

function SymbolTable(props: Props & { filter: SymbolFilter; guessed: Set<string>; isAddress: boolean }) {
  const { profile, filter, guessed, isAddress } = props;
  const [range, onSkip] = useRange(JSON.stringify(filter));
  const { answer, error } = useAnswer<"symbols">(props, { op: "symbols", profile, ...filter, ...range });
  return (
    <>
      <Problem>{error}</Problem>
      {isAddress && !error && <AtAddress {...props} address={filter.from} module={filter.module} />}
      {answer?.rows.length === 0 && <p class="muted">No symbol fits.</p>}
      {answer && answer.rows.length > 0 && (
        <Grid
          label="Symbols"
          columns={["Start", "End", "Kind", "Module", "Name"]}
          rows={answer.rows.map((row) => [
            row.start,
            row.end,
            row.kind,
            row.module + (guessed.has(row.module) ? " (guessed)" : ""),
            row.name,
          ])}
        />
      )}
      {answer && <Pager range={range} shown={answer.rows.length} more={answer.more} onSkip={onSkip} />}
    </>
  );
}

function AtAddress(props: Props & { address: string; base?: string; module: string }) {
  const { profile, address, base } = props;
  const { answer, error } = useAnswer<"at">(props, { op: "at", profile, from: address, text: base });
  const places = answer?.filter((place) => !props.module || place.module === props.module);
  return (
    <section class="at-address" aria-label="What is at this address">
      <h2>
        At <span class="mono">{base ? `${base}+${address}` : address}</span>
      </h2>
      <Problem>{error}</Problem>
      {places?.length === 0 && <p class="muted">No module holds this address.</p>}
      {places?.map((place) => (
        <PlaceChain key={`${place.path}+${place.offset}`} place={place} />
      ))}
    </section>
  );
}

function PlaceChain({ place: { module, frames, offset, label } }: { place: Place }) {
  if (frames.length === 0) return <p>No symbol of {module} names it.</p>;
  return (
    <ol>
      {frames.map((frame, depth) => (
        <li key={depth}>
          <code>{frame.function}</code>
          <SharedBadge others={frame.also ?? []} />
          {frame.guessed && <GuessedBadge />}
          {depth < frames.length - 1 ? (
            <span class="badge">inlined</span>
          ) : (
            <span>
              + 0x{offset.toString(16)}
              {label && ` (${label})`} in {module}
            </span>
          )}
          <span class="muted">{frame.line ? `${frame.file}:${frame.line}` : frame.file}</span>
        </li>
      ))}
    </ol>
  );
}
