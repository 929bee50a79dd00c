import type { Box, Viewport } from "../model/flame.ts";
import { perObject } from "../model/lazy.ts";
import { extentOf, FONT_FAMILY, FONT_SIZE, type Look, labelOf, PADDING, ROW_HEIGHT } from "./look.ts";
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
export function snap(position: number): number {
  return Math.round(position * devicePixelRatio) / devicePixelRatio;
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

export function paintBoxes<Item>(context: CanvasRenderingContext2D, scene: Scene<Item>): void {
  const { viewport, palette } = scene;
  const { ink } = palette;
  const height = ROW_HEIGHT - 1;
  const narrow: Look = { name: "", fill: ink.plain };
  const labelled: { look: Look; left: number; top: number; width: number }[] = [];
  const outlines = new Path2D();
  for (const box of scene.boxes) {
    const [start, size] = extentOf(box, viewport);
    const [left, top] = [snap(start), snap(box.row * ROW_HEIGHT - scene.scroll)];
    const width = Math.max(snap(start + size) - left, 1 / devicePixelRatio);
    const look = box.item === null ? narrow : scene.look(box.item);
    context.fillStyle = look.faded ? ink.faded : look.unknown ? hatching(palette) : look.fill;
    context.fillRect(left, top, width, height);
    if (look.selected && width > 2) outlines.rect(left + 0.5, top + 0.5, width - 1, height - 1);
    if (width > 4 * PADDING) labelled.push({ look, left, top, width });
  }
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
  context.strokeStyle = ink.text;
  context.lineWidth = 1;
  context.stroke(outlines);
  if (scene.cursor) {
    const [left, width] = extentOf(scene.cursor, viewport);
    context.lineWidth = 2;
    if (width > 0)
      context.strokeRect(
        snap(left) + 1,
        snap(scene.cursor.row * ROW_HEIGHT - scene.scroll) + 1,
        snap(width) - 2,
        height - 2,
      );
  }
}
