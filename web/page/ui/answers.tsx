// Asking the engine from a component.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Answers, Cell, Query, Range } from "../../engine/protocol.ts";
import type { PageProps } from "./props.ts";

const rowsPerPage = 200;

/** Asks whenever the question or the files change. The last answer stays until the next comes. */
export function useAnswer<Op extends keyof Answers>({ state, workspace }: PageProps, query: Query & { op: Op }) {
  const [result, setResult] = useState<{ answer?: Answers[Op]; error?: string }>({});
  useEffect(() => {
    let current = true;
    workspace.ask<Op>(query).then(
      (answer) => current && setResult({ answer }),
      (error: Error) => current && setResult({ error: error.message }),
    );
    return () => {
      current = false;
    };
  }, [JSON.stringify(query), state.choices]);
  return result;
}

/** The page of rows to ask for. It goes back to the first when `subject` changes. */
export function useRange(subject: string): [Range, (skip: number) => void] {
  const [place, setPlace] = useState({ subject, skip: 0 });
  const skip = place.subject === subject ? place.skip : 0;
  return [{ skip, limit: rowsPerPage }, (skip) => setPlace({ subject, skip })];
}

export function Pager({
  range,
  shown,
  more,
  onSkip,
}: {
  range: Range;
  shown: number;
  more: boolean;
  onSkip(skip: number): void;
}) {
  const { skip, limit } = range;
  if (skip === 0 && !more) return null;
  return (
    <div class="page-row pager">
      <button type="button" class="button" disabled={skip === 0} onClick={() => onSkip(skip - limit)}>
        Previous
      </button>
      <button type="button" class="button" disabled={!more} onClick={() => onSkip(skip + limit)}>
        Next
      </button>
      <span class="muted">
        Rows {skip + 1} to {skip + shown}
      </span>
    </div>
  );
}

export function Problem({ children }: { children: ComponentChildren }) {
  return children ? <p class="page-message warn">{children}</p> : null;
}

/** Numbers line up on the right and addresses in a fixed width. */
export function Grid({ label, columns, rows }: { label: string; columns: string[]; rows: Cell[][] }) {
  const classOf = (cell: Cell | undefined) =>
    typeof cell === "number" ? "number" : /^0x[\da-f]+$/.test(`${cell}`) ? "mono" : "";
  return (
    <table class="page-table" aria-label={label}>
      <thead>
        <tr>
          {columns.map((column, index) => (
            <th key={column} class={typeof rows[0]?.[index] === "number" ? "number" : ""}>
              {column}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, position) => (
          <tr key={position}>
            {row.map((cell, index) => (
              <td key={columns[index]} class={classOf(cell)}>
                {`${cell}`}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
