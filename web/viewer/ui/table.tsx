import type { ComponentChildren, RefObject } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import type { Cell } from "../model/csv.ts";
import type { Sort } from "../model/view.ts";
import { useRowWindow } from "./hooks.ts";

export interface Column<Row> {
  title: string;
  /** Sets the width and the alignment. */
  kind: "number" | "meter" | "name" | "module" | "place" | "gutter" | "code";
  render(row: Row): ComponentChildren;
  /** What the column sorts by. */
  value(row: Row): Cell;
  /** The column's headings and cells in a CSV file, where they are not its title and value. */
  csv?: Record<string, (row: Row) => Cell>;
  /** More of them, which follow those of all the columns. */
  csvLast?: Record<string, (row: Row) => Cell>;
}

export function sortRows<Row>(rows: Row[], columns: Column<Row>[], sort?: Sort): Row[] {
  const column = columns.find(({ title }) => title === sort?.title);
  if (!column) return rows;
  const values = rows.map(column.value);
  const sign = sort?.falling ? -1 : 1;
  const order = [...rows.keys()].sort((a, b) => sign * (Number(values[a] > values[b]) - Number(values[a] < values[b])));
  return order.map((at) => rows[at]);
}

export interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  /** The position of the selected row, or -1. */
  current: number;
  onSelect(row: Row): void;
  /** Enter, or a double click. */
  onOpen?(row: Row): void;
  /** Sees a key first, and returns whether it took it. */
  onKey?(key: string, row: Row): boolean;
  sort?: Sort;
  onSort?(column: Column<Row>): void;
  /** Makes the table a tree. `open` is undefined for a row with no children. */
  branch?(row: Row): { level: number; open?: boolean };
  empty?: string;
  /** New rows start with the selected one in the middle, among its neighbours. */
  centred?: boolean;
}

/** As in the style sheet. */
const ROW_HEIGHT = 24;
/** Up to this many rows are all in the page, where the browser's own search finds them. */
const SHORT = 100;
/** A tree's rows cost several times as much to lay out, and its closed rows cannot be found anyway. */
const SHORT_TREE = 30;

function rowAfterKey(key: string, current: number, count: number, page: number): number | undefined {
  const moves: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    End: count,
    Home: -count,
  };
  return key in moves ? Math.max(0, Math.min(count - 1, current + moves[key])) : undefined;
}

/** A table of real text that stays quick with any number of rows, and that the keyboard can drive. */
export function Table<Row>(props: TableProps<Row>) {
  const { columns, rows, current, branch } = props;
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const { first, last, onScroll } = useRowWindow(scroller, rows.length, ROW_HEIGHT, branch ? SHORT_TREE : SHORT);

  useScrollToCurrent(scroller, props, onScroll);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.target !== event.currentTarget || event.altKey || event.ctrlKey || event.metaKey || rows.length === 0)
      return;
    // The heading takes a row, and one row stays in sight.
    const page = Math.max(1, Math.floor((scroller.current?.clientHeight ?? 0) / ROW_HEIGHT) - 2);
    const next = rowAfterKey(event.key, current, rows.length, page);
    if (next !== undefined) props.onSelect(rows[next]);
    else if (current >= 0 && event.key === "Enter") props.onOpen?.(rows[current]);
    else if (current < 0 || !props.onKey?.(event.key, rows[current])) return;
    event.preventDefault();
  };

  return (
    <div class="table" ref={scroller} onScroll={onScroll}>
      {/* biome-ignore lint/a11y/useAriaPropsSupportedByRole: both kinds of grid support them */}
      <table
        role={branch ? "treegrid" : "grid"}
        tabIndex={0}
        aria-label={props.label}
        aria-rowcount={rows.length + 1}
        aria-activedescendant={current >= first && current < last ? `${id}-${current}` : undefined}
        onKeyDown={onKeyDown}
        data-main
      >
        <Head {...props} />
        <tbody>
          <Spacer rows={first} />
          {rows.slice(first, last).map((row, offset) => (
            <tr
              key={(first + offset) % (last - first)}
              id={`${id}-${first + offset}`}
              aria-rowindex={first + offset + 2}
              aria-selected={first + offset === current}
              aria-level={branch?.(row).level}
              aria-expanded={branch?.(row).open}
              onClick={() => props.onSelect(row)}
              onDblClick={() => props.onOpen?.(row)}
            >
              {columns.map((column) => (
                <td key={column.title} class={`cell-${column.kind}`}>
                  {column.render(row)}
                </td>
              ))}
            </tr>
          ))}
          <Spacer rows={rows.length - last} />
        </tbody>
      </table>
      {rows.length === 0 && <p class="table-empty">{props.empty ?? "Nothing matches the search."}</p>}
    </div>
  );
}

/** Keeps the selected row in sight. */
function useScrollToCurrent<Row>(
  ref: RefObject<HTMLElement | null>,
  table: TableProps<Row>,
  onScroll: () => void,
): void {
  const { current, rows, centred } = table;
  const order = JSON.stringify(table.sort);
  const before = useRef<{ order: string; rows: Row[] }>(null);
  useLayoutEffect(() => {
    const scroller = ref.current as HTMLElement;
    const top = current * ROW_HEIGHT;
    const room = Math.max(0, scroller.clientHeight - 2 * ROW_HEIGHT);
    const nearest = Math.min(top, Math.max(scroller.scrollTop, top - room));
    const far = Math.abs(nearest - scroller.scrollTop) > 2 * ROW_HEIGHT || (centred && before.current?.rows !== rows);
    // Whoever sorts wants to see what now comes first, wherever the selected row went.
    if (before.current && before.current.order !== order) scroller.scrollTop = 0;
    else if (current >= 0) scroller.scrollTop = far ? top - room / 2 : nearest;
    before.current = { order, rows };
    onScroll();
  }, [current, rows, order]);
}

function Spacer({ rows }: { rows: number }) {
  return rows > 0 ? <tr class="spacer" inert style={{ height: `${rows * ROW_HEIGHT}px` }} /> : null;
}

function Head<Row>({ columns, sort, onSort }: TableProps<Row>) {
  const direction = sort?.falling ? "descending" : "ascending";
  return (
    <thead>
      <tr aria-rowindex={1}>
        {columns.map((column) => (
          <th
            key={column.title}
            class={`cell-${column.kind}`}
            aria-sort={sort?.title === column.title ? direction : undefined}
          >
            {onSort ? (
              <button type="button" onClick={() => onSort(column)}>
                {column.title}
              </button>
            ) : (
              column.title
            )}
          </th>
        ))}
      </tr>
    </thead>
  );
}
