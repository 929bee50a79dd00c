import type { TreeNode } from "./tree.ts";
import type { Span } from "./view.ts";

/** The part of a graph that is on the screen. */
export interface Viewport {
  zoom: Span;
  /** In pixels. */
  width: number;
  firstRow: number;
  lastRow: number;
}

/** One rectangle of a graph. `from` and `to` are parts of the whole graph's width. */
export interface Box<Item> {
  row: number;
  from: number;
  to: number;
  /** Null for a run of things that are each too narrow to draw. */
  item: Item | null;
}

/** In pixels. */
const NARROWEST = 2;

/** Lays out the visible part of a flame graph, with the heaviest child on the left. */
export function layoutFlame<Node extends TreeNode>(
  root: Node,
  { zoom, width, firstRow, lastRow }: Viewport,
): Box<Node>[] {
  const narrowest = (NARROWEST * (zoom[1] - zoom[0])) / width;
  const boxes: Box<Node>[] = [];
  const waiting: Box<Node>[] = root.total > 0 ? [{ row: 0, from: 0, to: 1, item: root }] : [];
  for (let box = waiting.pop(); box; box = waiting.pop()) {
    if (box.row >= firstRow) boxes.push(box);
    if (box.item === null || box.row >= lastRow) continue;
    const row = box.row + 1;
    let from = box.from;
    let narrowFrom: number | undefined;
    for (const child of box.item.children() as Node[]) {
      // Negative weights, as in a profile of differences, can make children outweigh their parent.
      const to = Math.min(box.to, from + child.total / root.total);
      if (to <= from || from >= zoom[1]) break;
      if (to - from < narrowest) narrowFrom ??= from;
      else if (to > zoom[0]) waiting.push({ row, from, to, item: child });
      from = to;
    }
    if (narrowFrom !== undefined && from > zoom[0]) waiting.push({ row, from: narrowFrom, to: from, item: null });
  }
  return boxes;
}

export type Direction = "left" | "right" | "up" | "down";

/** The box that an arrow key leads to: the next in the row, or the one that overlaps most. */
export function neighbourBox<Item>(boxes: Box<Item>[], start: Box<Item>, direction: Direction): Box<Item> | undefined {
  const row = start.row + (direction === "up" ? -1 : direction === "down" ? 1 : 0);
  const middle = (start.from + start.to) / 2;
  const closeness = (box: Box<Item>) => {
    if (direction === "left") return box.to <= middle ? 1 + box.to : 0;
    if (direction === "right") return box.from >= middle ? 2 - box.from : 0;
    return Math.min(box.to, start.to) - Math.max(box.from, start.from);
  };
  return boxes
    .filter((box) => box.row === row && box.item !== null && closeness(box) > 0)
    .reduce<Box<Item> | undefined>((best, box) => (best && closeness(best) >= closeness(box) ? best : box), undefined);
}

const CLOSEST_ZOOM = 1e-9;

/** Scales a zoom by `factor` about the point at `anchor` of its width. */
export function zoomAbout([from, to]: Span, factor: number, anchor: number): Span {
  const width = Math.min(1, Math.max(CLOSEST_ZOOM, (to - from) * factor));
  return within(from + anchor * (to - from - width), width);
}

/** Moves a zoom by a part of its own width. */
export function pan([from, to]: Span, by: number): Span {
  return within(from + by * (to - from), to - from);
}

function within(from: number, width: number): Span {
  const start = Math.min(1 - width, Math.max(0, from));
  return [start, start + width];
}
