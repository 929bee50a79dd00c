import type { Box, Viewport } from "../model/flame.ts";
import { BOX_HEIGHT, extentOf, FONT_FAMILY, FONT_SIZE, type Look, labelOf, PADDING, ROW_HEIGHT } from "./look.ts";
import type { Palette } from "./palette.ts";

export const SVG_WIDTH = 1200;
const TITLE_HEIGHT = 28;
const CHARACTER_WIDTH = 0.61 * FONT_SIZE;

/** Makes any text safe in XML, which has no way at all to spell most control characters. */
function escaped(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

export interface Picture<Item> {
  title: string;
  boxes: Box<Item>[];
  viewport: Viewport;
  look(item: Item): Look;
  /** The text of a box's tooltip. */
  describe(item: Item): string;
  palette: Palette;
}

/** Draws a graph as an SVG file that has no script. */
export function toSVG<Item>({ title, boxes, viewport, look, describe, palette: { ink } }: Picture<Item>): string {
  const height = TITLE_HEIGHT + ROW_HEIGHT * boxes.reduce((rows, box) => Math.max(rows, box.row + 1), 0);
  const shapes = boxes.map((box) => {
    const { left, width } = extentOf(box, viewport);
    const top = TITLE_HEIGHT + box.row * ROW_HEIGHT;
    const rect = (fill: string) =>
      `<rect x="${left.toFixed(1)}" y="${top}" width="${width.toFixed(1)}" height="${BOX_HEIGHT}" fill="${fill}"/>`;
    if (box.item === null) return rect(ink.plain);
    const seen = look(box.item);
    const label = escaped(labelOf(seen, width, CHARACTER_WIDTH));
    const style = seen.inlined ? ' font-style="italic"' : "";
    const text = label && `<text x="${(left + PADDING).toFixed(1)}" y="${top + 14}"${style}>${label}</text>`;
    const fill = seen.faded ? ink.faded : seen.unknown ? "url(#unknown)" : seen.fill;
    return `<g><title>${escaped(describe(box.item))}</title>${rect(fill)}${text}</g>`;
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${viewport.width}" height="${height}" viewBox="0 0 ${viewport.width} ${height}"`,
    ` font-family="${escaped(FONT_FAMILY)}" font-size="${FONT_SIZE}" fill="${ink.text}">`,
    '<pattern id="unknown" width="6" height="6" patternUnits="userSpaceOnUse">',
    `<rect width="6" height="6" fill="${ink.faded}"/><path d="M0 6L6 0" stroke="${ink.rule}"/></pattern>`,
    `<rect width="100%" height="100%" fill="${ink.background}"/>`,
    `<text x="${PADDING}" y="18" font-size="13">${escaped(title)}</text>`,
    ...shapes,
    "</svg>\n",
  ].join("\n");
}
