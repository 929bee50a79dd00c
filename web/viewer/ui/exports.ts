import { SVG_WIDTH, toSVG } from "../draw/svg.ts";
import { toCSV } from "../model/csv.ts";
import { fillReport } from "../model/report_file.ts";
import { fileStem, titleOf } from "../model/title.ts";
import { describeWeight } from "../model/units.ts";
import type { Span } from "../model/view.ts";
import type { GraphModel } from "./graph_model.ts";
import { saveFile } from "./save.ts";
import type { Session } from "./session.ts";
import type { Column } from "./table.tsx";

function fileName({ profile }: Session, suffix: string): string {
  return `${fileStem(profile)}.${suffix.toLowerCase().replaceAll(" ", "-")}`;
}

export function saveTable<Row>(session: Session, label: string, columns: Column<Row>[], rows: Row[]): void {
  const fields = [
    ...columns.map(({ title, value, csv }) => csv ?? { [title]: value }),
    ...columns.map(({ csvLast }) => csvLast ?? {}),
  ].flatMap((group) => Object.entries(group));
  const text = toCSV([fields.map(([title]) => title), ...rows.map((row) => fields.map(([, value]) => value(row)))]);
  // Without the byte-order mark, Excel takes UTF-8 for the system's code page.
  saveFile(fileName(session, `${label}.csv`), new Blob(["\ufeff", text], { type: "text/csv" }));
}

export function saveGraph<Item>(session: Session, graph: GraphModel<Item>, zoom: Span): void {
  const { profile, analysis, metric, palette } = session;
  const viewport = { zoom, width: SVG_WIDTH, firstRow: 0, lastRow: graph.rows };
  const title = `${titleOf(profile)}: ${describeWeight(analysis.total, metric)}`;
  const svg = toSVG({ ...graph, title, boxes: graph.layout(viewport), viewport, palette });
  saveFile(fileName(session, `${graph.label}.svg`), new Blob([svg], { type: "image/svg+xml" }));
}

export async function saveReport(session: Session, template: string): Promise<void> {
  const { profile, view, props } = session;
  const report = await fillReport(template, JSON.stringify(view), profile.bytes, props.baseline?.bytes);
  saveFile(fileName(session, "report.html"), report);
}
