import type { RefObject } from "preact";
import { useRef } from "preact/hooks";
import { type Box, type Direction, pan, zoomAbout } from "../model/flame.ts";
import { type Span, WHOLE } from "../model/view.ts";
import type { GraphSurface } from "./graph_surface.ts";

export interface GraphActions<Item> {
  /** A small move, of which many follow each other. */
  nudge(zoom: Span): void;
  /** A move that Back undoes. */
  jump(zoom: Span): void;
  choose(box: Box<Item> | undefined): void;
  hover(event?: PointerEvent): void;
}

const DIRECTIONS: Record<string, Direction> = {
  ArrowLeft: "left",
  ArrowRight: "right",
  ArrowUp: "up",
  ArrowDown: "down",
};
const KEY_ZOOMS: Record<string, number> = { "+": 0.5, "=": 0.5, "-": 2 };
/** In pixels. A press that moves less than this is a click. */
const DRAG_START = 4;

/** The pointer's and the keyboard's handlers for a graph's scrolling element. */
export function useGraphInput<Item>(ref: RefObject<GraphSurface<Item> | null>, actions: GraphActions<Item>) {
  const press = useRef<{ x: number; y: number; zoom: Span; scroll: number; dragged: boolean } | null>(null);
  const surface = () => ref.current as GraphSurface<Item>;
  const scrollerOf = (event: Event) => event.currentTarget as HTMLElement;
  const zoomInto = (box?: Box<Item>) => actions.jump(box ? [box.from, box.to] : WHOLE);

  function onKey({ key, shiftKey }: KeyboardEvent): boolean {
    const { zoom, cursor } = surface();
    const direction = DIRECTIONS[key];
    if (shiftKey && (direction === "left" || direction === "right")) {
      actions.nudge(pan(zoom, direction === "left" ? -0.2 : 0.2));
    } else if (direction) {
      surface().step(direction);
      actions.nudge(surface().zoom);
      actions.choose(surface().cursor);
    } else if (key in KEY_ZOOMS) {
      const middle = cursor ? ((cursor.from + cursor.to) / 2 - zoom[0]) / (zoom[1] - zoom[0]) : 0.5;
      actions.nudge(zoomAbout(zoom, KEY_ZOOMS[key], Math.max(0, Math.min(1, middle))));
    } else if (key === "Enter" || key === "0") {
      zoomInto(key === "Enter" ? cursor : undefined);
    } else {
      return false;
    }
    return true;
  }

  return {
    onKeyDown(event: KeyboardEvent) {
      if (!event.altKey && !event.ctrlKey && !event.metaKey && onKey(event)) event.preventDefault();
    },
    onWheel(event: WheelEvent) {
      const { zoom } = surface();
      const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const [dx, dy] = [event.deltaX * scale, event.deltaY * scale];
      if (event.ctrlKey || event.metaKey) {
        // A pinch comes as many small steps and a wheel as few large ones.
        const factor = Math.exp(Math.max(-30, Math.min(30, dy)) / 100);
        actions.nudge(zoomAbout(zoom, factor, surface().partAt(event.clientX)));
      } else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
        actions.nudge(pan(zoom, (dx || dy) / scrollerOf(event).clientWidth));
      } else {
        return;
      }
      event.preventDefault();
    },
    onScroll() {
      surface().redraw();
      actions.hover();
    },
    onPointerDown(event: PointerEvent) {
      const scroller = scrollerOf(event);
      if (event.button !== 0 || surface().partAt(event.clientX) > 1) return;
      press.current = {
        x: event.clientX,
        y: event.clientY,
        zoom: surface().zoom,
        scroll: scroller.scrollTop,
        dragged: false,
      };
      scroller.setPointerCapture(event.pointerId);
    },
    onPointerMove(event: PointerEvent) {
      const start = press.current;
      if (!start) return actions.hover(event);
      const [dx, dy] = [start.x - event.clientX, start.y - event.clientY];
      start.dragged ||= Math.hypot(dx, dy) > DRAG_START;
      if (!start.dragged) return;
      scrollerOf(event).scrollTop = start.scroll + dy;
      actions.nudge(pan(start.zoom, dx / scrollerOf(event).clientWidth));
    },
    onPointerUp(event: PointerEvent) {
      if (press.current?.dragged === false) actions.choose(surface().boxAt(event.clientX, event.clientY));
      press.current = null;
    },
    onPointerCancel() {
      press.current = null;
    },
    onPointerLeave: () => actions.hover(),
    onDblClick: (event: MouseEvent) => zoomInto(surface().boxAt(event.clientX, event.clientY)),
  };
}
