import { useState } from "preact/hooks";
import type { Listing } from "../../engine/protocol.ts";
import { Grid, Pager, Problem, useAnswer, useRange } from "./answers.tsx";
import type { PageProps } from "./props.ts";

type Props = PageProps & { file: string };

/** What one file is and holds, as `symdrop inspect` prints it. */
export function Inspector(props: Props & { onClose(): void }) {
  const { answer, error } = useAnswer<"inspect">(props, { op: "inspect", file: props.file });
  return (
    <section class="page-view inspector" aria-label="File inspector">
      <div class="page-row">
        <button type="button" class="button" onClick={props.onClose}>
          ← All files
        </button>
        <h2>{props.file}</h2>
        {answer && <span class="badge">{answer.format}</span>}
      </div>
      {[error, ...(answer?.warnings ?? [])].map((text) => (
        <Problem key={text}>{text}</Problem>
      ))}
      {answer?.parts.map(({ facts, listings }, part) => (
        <div key={part} class="inspector-part">
          <dl>
            {facts.map(({ name, value }) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
          {listings.map((listing, position) => (
            <Folded key={listing.name} {...props} part={part} position={position} listing={listing} />
          ))}
        </div>
      ))}
    </section>
  );
}

type ListingProps = Props & { part: number; position: number; listing: Listing };

function Folded(props: ListingProps) {
  const [open, setOpen] = useState(!props.listing.onRequest);
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{props.listing.name}</summary>
      {open && <Rows {...props} />}
    </details>
  );
}

function Rows(props: ListingProps) {
  const { file, part, position, listing } = props;
  const [range, onSkip] = useRange(file);
  const { answer, error } = useAnswer<"listing">(props, { op: "listing", file, part, listing: position, ...range });
  if (!answer) return <Problem>{error}</Problem>;
  if (answer.rows.length === 0) return <p class="muted">None.</p>;
  return (
    <>
      <Grid label={listing.name} columns={listing.columns} rows={answer.rows} />
      <Pager range={range} shown={answer.rows.length} more={answer.more} onSkip={onSkip} />
    </>
  );
}
