import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ROW_HEIGHT } from "../draw/look.ts";
import type { Box } from "../model/flame.ts";
import { type Span, WHOLE } from "../model/view.ts";
import { Panel, SaveButton } from "./controls.tsx";
import { saveGraph } from "./exports.ts";
import { useGraphInput } from "./graph_input.ts";
import type { GraphModel } from "./graph_model.ts";
import { GraphSurface } from "./graph_surface.ts";
import { useSize } from "./hooks.ts";
import { useSession } from "./session.ts";
import { Tooltip } from "./tooltip.tsx";

interface GraphProps<Item> {
  model: GraphModel<Item>;
  tools?: ComponentChildren;
  /** Draws the axis for the part that is shown. */
  ruler?(zoom: Span, width: number): ComponentChildren;
}

/** How long the zoom must rest before it becomes part of the view, in milliseconds. */
const SETTLE_TIME = 120;

/** A graph of boxes in rows that zooms, pans and scrolls, by pointer or keyboard. */
export function Graph<Item>({ model, tools, ruler }: GraphProps<Item>) {
  const session = useSession();
  const { view, update, palette } = session;
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const surface = useRef<GraphSurface<Item>>(null);
  const settling = useRef(0);
  const [shown, setShown] = useState(view.zoom);
  const [hovered, setHovered] = useState<{ box: Box<Item>; x: number; y: number }>();
  const [spoken, setSpoken] = useState("");
  const size = useSize(scroller);

  useLayoutEffect(() => {
    const [drawn, scrolled] = [canvas.current as HTMLCanvasElement, scroller.current as HTMLElement];
    surface.current = new GraphSurface(drawn, scrolled, model, palette, setShown);
    surface.current.zoom = view.zoom;
    return () => surface.current?.close();
  }, []);
  useLayoutEffect(() => {
    if (surface.current?.zoom !== view.zoom) surface.current?.zoomTo(view.zoom, true);
    return () => clearTimeout(settling.current);
  }, [view.zoom, model.layout]);
  useLayoutEffect(() => setHovered(undefined), [model.layout]);
  useLayoutEffect(() => surface.current?.show(model, palette), [model, palette, size]);

  const input = useGraphInput(surface, {
    nudge(zoom) {
      if (zoom !== surface.current?.zoom) surface.current?.zoomTo(zoom);
      setHovered(undefined);
      clearTimeout(settling.current);
      settling.current = window.setTimeout(() => update({ zoom }), SETTLE_TIME);
    },
    jump(zoom) {
      setHovered(undefined);
      update({ zoom: [zoom[0], zoom[1]] }, false);
    },
    choose(box) {
      if (surface.current) surface.current.cursor = box;
      if (!box?.item) return session.select(-1);
      model.select(box.item);
      setSpoken(model.describe(box.item));
    },
    hover(event) {
      const box = event && surface.current?.boxAt(event.clientX, event.clientY);
      setHovered(event && box && { box, x: event.clientX, y: event.clientY });
    },
  });

  const magnified = 1 / (shown[1] - shown[0]);
  const allTools = (
    <>
      {magnified > 1.001 && (
        <button type="button" class="button small" onClick={() => update({ zoom: WHOLE }, false)}>
          Reset zoom ({magnified.toFixed(magnified < 10 ? 1 : 0)}×)
        </button>
      )}
      {tools}
      <SaveButton kind="SVG" of={model.label} onClick={() => saveGraph(session, model, shown)} />
    </>
  );
  return (
    <Panel title={model.label} tools={allTools}>
      {ruler?.(shown, size.width)}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes the keys itself */}
      <div class="graph" ref={scroller} role="application" tabIndex={0} aria-label={model.label} data-main {...input}>
        <div style={{ height: `${Math.max(size.height, model.rows * ROW_HEIGHT)}px` }}>
          <canvas ref={canvas} style={{ width: `${size.width}px`, height: `${size.height}px` }} />
        </div>
      </div>
      <div class="visually-hidden" aria-live="polite">
        {spoken}
      </div>
      {hovered && (
        <Tooltip x={hovered.x} y={hovered.y}>
          {hovered.box.item
            ? model.tooltip(hovered.box.item, hovered.box)
            : "Too narrow to draw. Double-click to zoom in."}
        </Tooltip>
      )}
    </Panel>
  );
}
