import { paintBoxes, prepare } from "../draw/canvas.ts";
import { ROW_HEIGHT } from "../draw/look.ts";
import type { Palette } from "../draw/palette.ts";
import { type Box, type Direction, neighbourBox, pan, type Viewport } from "../model/flame.ts";
import { type Span, WHOLE } from "../model/view.ts";
import type { GraphModel } from "./graph_model.ts";

const GLIDE_TIME = 160;

/**
 * The canvas of a graph. Zooming and scrolling redraw it directly, at most once a frame,
 * without rendering any component.
 */
export class GraphSurface<Item> {
  zoom = WHOLE;
  cursor?: Box<Item>;
  private boxes: Box<Item>[] = [];
  private glide?: { from: Span; start: number };
  private frame = 0;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly scroller: HTMLElement,
    private model: GraphModel<Item>,
    private palette: Palette,
    private readonly onDraw: (zoom: Span) => void,
  ) {}

  show(model: GraphModel<Item>, palette: Palette): void {
    if (model.layout !== this.model.layout) this.cursor = undefined;
    this.model = model;
    this.palette = palette;
    this.draw();
  }

  close(): void {
    cancelAnimationFrame(this.frame);
  }

  zoomTo(zoom: Span, smoothly = false): void {
    const glides = smoothly && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    this.glide = glides ? { from: this.zoom, start: performance.now() } : undefined;
    this.zoom = zoom;
    this.redraw();
  }

  redraw(): void {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  /** The box at a point of the window. */
  boxAt(clientX: number, clientY: number): Box<Item> | undefined {
    const row = Math.floor((clientY - this.canvas.getBoundingClientRect().top + this.scroller.scrollTop) / ROW_HEIGHT);
    const at = this.zoom[0] + this.partAt(clientX) * (this.zoom[1] - this.zoom[0]);
    return this.boxes.find((box) => box.row === row && box.from <= at && at < box.to);
  }

  /** How far across the canvas a point of the window is, from 0 to 1. */
  partAt(clientX: number): number {
    return (clientX - this.canvas.getBoundingClientRect().left) / this.scroller.clientWidth;
  }

  /** Moves the cursor, or puts it on the first box, and brings it into sight. */
  step(direction: Direction): void {
    const { cursor, scroller } = this;
    const row = cursor?.row ?? Math.ceil(scroller.scrollTop / ROW_HEIGHT);
    // What lies a screen to either side can be stepped to as well.
    const zoom: Span = [pan(this.zoom, -1)[0], pan(this.zoom, 1)[1]];
    const width = (scroller.clientWidth * (zoom[1] - zoom[0])) / (this.zoom[1] - this.zoom[0]);
    const near = this.model.layout({ zoom, width, firstRow: row - 2, lastRow: row + 2 });
    const start = cursor ?? { row: row - 1, from: this.zoom[0], to: this.zoom[1], item: null };
    const next = neighbourBox(near, start, cursor ? direction : "down");
    if (!next) return;
    this.cursor = next;
    const top = next.row * ROW_HEIGHT;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, top + ROW_HEIGHT - scroller.clientHeight));
    const [from, to] = this.zoom;
    if (next.to <= from || next.from >= to) this.zoomTo(pan(this.zoom, (next.from - from) / (to - from) - 0.1), true);
    this.redraw();
  }

  private shownZoom(): Span {
    const progress = this.glide ? (performance.now() - this.glide.start) / GLIDE_TIME : 1;
    if (!this.glide || progress >= 1) return this.zoom;
    const { from } = this.glide;
    const eased = 1 - (1 - progress) ** 3;
    this.redraw();
    return [from[0] + eased * (this.zoom[0] - from[0]), from[1] + eased * (this.zoom[1] - from[1])];
  }

  private draw(): void {
    const { clientWidth: width, clientHeight: height, scrollTop: scroll } = this.scroller;
    if (width === 0) return;
    const [firstRow, lastRow] = [scroll, scroll + height].map((edge) => Math.floor(edge / ROW_HEIGHT));
    const viewport: Viewport = { zoom: this.shownZoom(), width, firstRow, lastRow };
    const { model, palette, cursor } = this;
    this.boxes = model.layout(viewport);
    paintBoxes(prepare(this.canvas, width, height), {
      boxes: this.boxes,
      viewport,
      scroll,
      look: model.look,
      palette,
      cursor,
    });
    this.onDraw(viewport.zoom);
  }
}
