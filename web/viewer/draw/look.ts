// What the canvas and the SVG file have in common.
import type { Box, Viewport } from "../model/flame.ts";
import { fitLabel, labelsFor } from "../model/names.ts";

export const ROW_HEIGHT = 20;
export const BOX_HEIGHT = ROW_HEIGHT - 1;
export const PADDING = 5;
export const FONT_SIZE = 11;
export const FONT_FAMILY = 'ui-monospace, "SF Mono", "Cascadia Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace';
/** Leads the label of an inlined call. */
const INLINED_MARK = "↳ ";
/** These lead too, so that a narrow box keeps them. */
const GUESSED_MARK = "? ";
const SHARED_MARK = "≡ ";
const SHORTEST_LABEL = 3;

/** How one box is drawn. */
export interface Look {
  name: string;
  /** Says which function of that name it is, where there is room. */
  suffix?: string;
  guessed?: boolean;
  /** The linker folded other functions into it. */
  shared?: boolean;
  fill: string;
  unknown?: boolean;
  inlined?: boolean;
  /** Left out by the search. */
  faded?: boolean;
  selected?: boolean;
}

/** A box's left edge and width in pixels, cut to the viewport and less the gap to the next. */
export function extentOf({ from, to }: Box<unknown>, { zoom, width }: Viewport): { left: number; width: number } {
  const scale = width / (zoom[1] - zoom[0]);
  const left = Math.max(0, (from - zoom[0]) * scale);
  const size = Math.min(width, (to - zoom[0]) * scale) - left;
  return { left, width: size > 4 ? size - 1 : size };
}

const KEPT_LABELS = 20_000;
const labels = new Map<string, string[]>();

/** The longest spelling of a box's name that fits its width; empty when none is worth showing. */
export function labelOf(
  { name, suffix = "", inlined, guessed, shared }: Look,
  width: number,
  characterWidth: number,
): string {
  const mark = (inlined ? INLINED_MARK : "") + (guessed ? GUESSED_MARK : "") + (shared ? SHARED_MARK : "");
  const room = Math.floor((width - 2 * PADDING) / characterWidth) - mark.length;
  if (room < SHORTEST_LABEL) return "";
  if (name.length + suffix.length <= room) return mark + name + suffix;
  if (labels.size > KEPT_LABELS) labels.clear();
  const spellings = labels.get(name) ?? labelsFor(name);
  labels.set(name, spellings);
  const beside = suffix && spellings.find((spelling) => spelling.length + suffix.length <= room);
  return mark + (beside ? beside + suffix : fitLabel(spellings, room));
}
