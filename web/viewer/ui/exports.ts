import { SVG_WIDTH, toSVG } from "../draw/svg.ts";
import { type Cell, toCSV } from "../model/csv.ts";
import { fillReport } from "../model/report_file.ts";
import { fileStem, titleOf } from "../model/title.ts";
import { describeWeight, formatCount } from "../model/units.ts";
import { isNarrowed, type Span } from "../model/view.ts";
import type { GraphModel } from "./graph_model.ts";
import { saveFile } from "./save.ts";
import type { Session } from "./session.ts";
import { type Column, sortRows } from "./table.tsx";

function fileName({ profile }: Session, suffix: string): string {
  return `${fileStem(profile)}.${suffix.toLowerCase().replaceAll(" ", "-")}`;
}

/** About what a spreadsheet opens. A bottom-up tree can have many times as many. */
const MOST_ROWS = 1_000_000;
const ROWS_AT_ONCE = 10_000;

/** Saves a table in the order in which it is shown. Rows that are no array are made one by one, and not sorted. */
export function saveTable<Row>(session: Session, label: string, columns: Column<Row>[], rows: Iterable<Row>): void {
  const fields = [
    ...columns.map(({ title, value, csv }) => csv ?? { [title]: value }),
    ...columns.map(({ csvLast }) => csvLast ?? {}),
  ].flatMap((group) => Object.entries(group));
  // Without the byte-order mark, Excel takes UTF-8 for the system's code page.
  const parts: BlobPart[] = ["\ufeff"];
  const lines: Cell[][] = [fields.map(([title]) => title)];
  let count = 0;
  for (const row of Array.isArray(rows) ? sortRows(rows, columns, session.view.sorts[label]) : rows) {
    if (++count > MOST_ROWS) {
      lines.push([`The table goes on past ${formatCount(MOST_ROWS)} rows. Narrow the profile to save the rest.`]);
      break;
    }
    lines.push(fields.map(([, value]) => value(row)));
    if (lines.length === ROWS_AT_ONCE) parts.push(new Blob([toCSV(lines.splice(0))]));
  }
  saveFile(fileName(session, `${label}.csv`), new Blob([...parts, toCSV(lines)], { type: "text/csv" }));
}

/** Whether the view leaves out any sample or call. */
export function showsPart({ view, mine }: Session): boolean {
  return isNarrowed(view) || mine !== "";
}

/** Says how much of the profile the view shows. */
export function describeShown({ analysis, metric, view, mine, weight }: Session): string {
  const all = describeWeight(analysis.grandTotal(), metric);
  return (isNarrowed(view) ? `narrowed to ${weight(analysis.total)} of ${all}` : all) + (mine && ", as my code");
}

export function saveGraph<Item>(session: Session, graph: GraphModel<Item>, zoom: Span): void {
  const { profile, palette } = session;
  const viewport = { zoom, width: SVG_WIDTH, firstRow: 0, lastRow: graph.rows };
  const title = `${titleOf(profile)}: ${describeShown(session)}`;
  const svg = toSVG({ ...graph, title, boxes: graph.layout(viewport), viewport, palette });
  saveFile(fileName(session, `${graph.label}.svg`), new Blob([svg], { type: "image/svg+xml" }));
}

export async function saveReport(session: Session, template: string): Promise<void> {
  const { profile, view, props } = session;
  const report = await fillReport(template, JSON.stringify(view), profile.bytes, props.baseline?.bytes);
  saveFile(fileName(session, "report.html"), report);
}
