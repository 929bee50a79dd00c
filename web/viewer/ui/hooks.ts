import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

/** The inner size of an element, kept up to date. It changes too when the screen's density does. */
export function useSize(element: RefObject<HTMLElement | null>) {
  const [size, setSize] = useState({ width: 0, height: 0, density: 1 });
  useLayoutEffect(() => {
    const target = element.current as HTMLElement;
    const measure = () => {
      const now = { width: target.clientWidth, height: target.clientHeight, density: devicePixelRatio };
      setSize((old) => (JSON.stringify(old) === JSON.stringify(now) ? old : now));
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    const density = matchMedia(`(resolution: ${size.density}dppx)`);
    density.addEventListener("change", measure);
    return () => {
      observer.disconnect();
      density.removeEventListener("change", measure);
    };
  }, [element, size.density]);
  return size;
}

const SPARE_ROWS = 5;

/** Which of a scrolling list's rows to put in the page: all of a short list, else those in sight. */
export function useRowWindow(scroller: RefObject<HTMLElement | null>, count: number, rowHeight: number, short: number) {
  const [topRow, setTopRow] = useState(0);
  const { height } = useSize(scroller);
  const onScroll = () => setTopRow(Math.floor((scroller.current?.scrollTop ?? 0) / rowHeight));
  if (count <= short) return { first: 0, last: count, onScroll };
  // Rows cost most of the first paint, when the list is at its top and has not been scrolled.
  const inSight = Math.ceil(height / rowHeight) + (topRow === 0 ? 1 : 2) * SPARE_ROWS;
  const first = Math.max(0, Math.min(topRow - SPARE_ROWS, count - inSight));
  return { first, last: Math.min(count, first + inSight), onScroll };
}

/** Whether a media query holds, kept up to date. */
export function useMedia(query: string): boolean {
  const [media] = useState(() => matchMedia(query));
  const [, redraw] = useState({});
  useEffect(() => {
    const follow = () => redraw({});
    media.addEventListener("change", follow);
    return () => media.removeEventListener("change", follow);
  }, [media]);
  return media.matches;
}

/** Whether the page is dark, and a way to change that. It follows the system until it is changed. */
export function useTheme(): [dark: boolean, toggle: () => void] {
  const { dataset } = document.documentElement;
  const system = useMedia("(prefers-color-scheme: dark)");
  const [, redraw] = useState({});
  const isDark = () => (dataset.theme ? dataset.theme === "dark" : system);
  const toggle = () => {
    dataset.theme = isDark() ? "light" : "dark";
    redraw({});
  };
  return [isDark(), toggle];
}
