import type { Box, Viewport } from "../model/flame.ts";
import { perObject } from "../model/lazy.ts";
import { BOX_HEIGHT, extentOf, FONT_FAMILY, FONT_SIZE, type Look, labelOf, PADDING, ROW_HEIGHT } from "./look.ts";
import type { Palette } from "./palette.ts";

/** Clears a canvas and gives it one pixel for each of the screen's, in CSS coordinates. */
export function prepare(canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  const [wide, high] = [width, height].map((size) => Math.max(1, Math.round(size * devicePixelRatio)));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/** The nearest edge of a pixel of the screen, so that no edge is blurred. */
export function snap(position: number, density = devicePixelRatio): number {
  return Math.round(position * density) / density;
}

const HATCH_SIZE = 6;

const hatching = perObject((palette: Palette) => {
  const tile = document.createElement("canvas");
  const context = prepare(tile, HATCH_SIZE, HATCH_SIZE);
  context.fillStyle = palette.ink.faded;
  context.fillRect(0, 0, HATCH_SIZE, HATCH_SIZE);
  context.strokeStyle = palette.ink.rule;
  context.globalAlpha = 0.7;
  context.moveTo(0, HATCH_SIZE);
  context.lineTo(HATCH_SIZE, 0);
  context.stroke();
  const pattern = context.createPattern(tile, "repeat") as CanvasPattern;
  pattern.setTransform(new DOMMatrix().scale(HATCH_SIZE / tile.width));
  return pattern;
});

export interface Scene<Item> {
  boxes: Box<Item>[];
  viewport: Viewport;
  /** How far the rows are scrolled, in pixels. */
  scroll: number;
  look(item: Item): Look;
  palette: Palette;
  /** The box that the keyboard is on. */
  cursor?: Box<Item>;
}

interface Labelled {
  look: Look;
  left: number;
  top: number;
  width: number;
}

export function paintBoxes<Item>(context: CanvasRenderingContext2D, scene: Scene<Item>): void {
  const { viewport, palette } = scene;
  const { ink } = palette;
  const density = devicePixelRatio;
  const narrow: Look = { name: "", fill: ink.plain };
  const hatched = hatching(palette);
  // Setting a fill costs more than using it, so the boxes are drawn by colour: left, top and width of each.
  const byFill = new Map<string | CanvasPattern, number[]>();
  const labelled: Labelled[] = [];
  const outlines = new Path2D();
  for (const box of scene.boxes) {
    const extent = extentOf(box, viewport);
    const left = snap(extent.left, density);
    const top = snap(box.row * ROW_HEIGHT - scene.scroll, density);
    const width = Math.max(snap(extent.left + extent.width, density) - left, 1 / density);
    const look = box.item === null ? narrow : scene.look(box.item);
    const fill = look.faded ? ink.faded : look.unknown ? hatched : look.fill;
    if (!byFill.has(fill)) byFill.set(fill, []);
    byFill.get(fill)?.push(left, top, width);
    if (look.selected && width > 2) outlines.rect(left + 0.5, top + 0.5, width - 1, BOX_HEIGHT - 1);
    if (width > 4 * PADDING) labelled.push({ look, left, top, width });
  }
  for (const [fill, edges] of byFill) {
    context.fillStyle = fill;
    for (let at = 0; at < edges.length; at += 3) context.fillRect(edges[at], edges[at + 1], edges[at + 2], BOX_HEIGHT);
  }
  paintLabels(context, labelled, palette);
  context.strokeStyle = ink.text;
  context.lineWidth = 1;
  context.stroke(outlines);
  if (!scene.cursor) return;
  const { left, width } = extentOf(scene.cursor, viewport);
  const top = snap(scene.cursor.row * ROW_HEIGHT - scene.scroll);
  context.lineWidth = 2;
  if (width > 0) context.strokeRect(snap(left) + 1, top + 1, snap(width) - 2, BOX_HEIGHT - 2);
}

function paintLabels(context: CanvasRenderingContext2D, labelled: Labelled[], { ink }: Palette): void {
  context.textBaseline = "middle";
  // Setting a font is slow, so each is set once.
  for (const inlined of [false, true]) {
    context.font = `${inlined ? "italic " : ""}${FONT_SIZE}px ${FONT_FAMILY}`;
    const characterWidth = context.measureText("m").width;
    for (const { look, left, top, width } of labelled) {
      if ((look.inlined === true) !== inlined) continue;
      context.fillStyle = look.faded || look.unknown ? ink.muted : ink.text;
      context.fillText(labelOf(look, width, characterWidth), left + PADDING, top + ROW_HEIGHT / 2, width - PADDING);
    }
  }
}
