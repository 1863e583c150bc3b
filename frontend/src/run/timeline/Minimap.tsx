import { type PointerEvent, useEffect, useRef } from "react";
import { formatClock } from "../../lib/format";
import { type Palette, usePalette, withAlpha } from "../../theme/colors";
import { useRunQuery } from "../data/queries";
import type { Mark, Series } from "../data/types";
import { useRun, useView } from "../session";
import { memo } from "../view/memo";
import { between, clamp, contains, shift, spanMs, TimeScale } from "../view/range";
import type { ViewStore } from "../view/store";
import { buildChart, type Chart, greatest } from "./charts";
import { drawTraces } from "./draw/charts";
import { Pen } from "./draw/pen";
import { markColor } from "./draw/scene";
import { pressKey } from "./keys";
import classes from "./timeline.module.css";

const HEIGHT_PX = 28;
const BUCKETS = 192;

interface Picture {
  series: Series | undefined;
  resource: string;
  marks: Mark[];
  palette: Palette;
}

/** What is requested as an area, and the pending queue as a line. */
const outlineCharts = memo((series: Series, resource: string, palette: Palette): Chart[] => {
  const load = buildChart(resource, series, palette);
  const requested = load.traces.filter(({ style }) => style === "line");
  const pending = buildChart("pending", series, palette);
  return [
    {
      ...load,
      top: greatest(series.resources[resource]?.requested.max ?? []) || 1,
      traces: requested.map((trace) => ({ ...trace, style: "area" })),
    },
    { ...pending, traces: series.pending.max.some(Boolean) ? pending.traces.slice(-1) : [] },
  ];
});

function drawMinimap(pen: Pen, store: ViewStore, widthPx: number, picture: Picture): void {
  const { series, resource, marks, palette } = picture;
  const scale = new TimeScale(store.bounds, widthPx);
  pen.begin(widthPx, HEIGHT_PX, palette);
  if (series) {
    const frame = { scale, series, nowMs: store.extent.endMs, heightPx: HEIGHT_PX };
    for (const chart of outlineCharts(series, resource, palette)) drawTraces(pen, chart, frame);
  }
  for (const mark of marks) pen.box(markColor(pen, mark), scale.x(mark.at_ms) - 1, 0, 2, 6);
  if (store.view.range) {
    const left = scale.x(store.range.startMs);
    const shownPx = Math.max(2, spanMs(store.range) * scale.pxPerMs);
    const veil = withAlpha(palette.sunken, 0.7);
    pen.box(veil, 0, 0, left, HEIGHT_PX);
    pen.box(veil, left + shownPx, 0, widthPx, HEIGHT_PX);
    pen.outline(palette.accent, left, 1.5, shownPx, HEIGHT_PX - 3, 1.5);
  }
  pen.box(palette.text, scale.x(store.playheadMs) - 0.75, 0, 1.5, HEIGHT_PX);
}

/** A small overview of the whole run. A drag moves the window on view, or draws a new one. */
export function Minimap() {
  const { store, timeline, overview } = useRun();
  const resource = useView("resource");
  const palette = usePalette();
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<{ fromPx: number; moved: boolean; to: (atMs: number) => void }>(null);
  const { data: series } = useRunQuery(["minimap", resource], (api) =>
    api.series({ start_ms: 0, buckets: BUCKETS, resources: [resource], workloads: [""] }),
  );

  useEffect(() => {
    const element = canvas.current as HTMLCanvasElement;
    const pen = new Pen(element);
    let widthPx = 0;
    let frame: number | undefined;
    const invalidate = () => {
      frame ??= requestAnimationFrame(() => {
        frame = undefined;
        drawMinimap(pen, store, widthPx, { series, resource, marks: overview.marks, palette });
        element.setAttribute("aria-valuenow", String(Math.floor(store.playheadMs)));
        element.setAttribute("aria-valuetext", formatClock(store.playheadMs));
      });
    };
    const resizing = new ResizeObserver(() => {
      widthPx = element.clientWidth;
      invalidate();
    });
    resizing.observe(element);
    const unsubscribe = store.subscribe(invalidate);
    return () => {
      unsubscribe();
      resizing.disconnect();
      if (frame !== undefined) cancelAnimationFrame(frame);
    };
  }, [store, series, resource, overview.marks, palette]);

  const timeOf = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return new TimeScale(store.bounds, width).time(clamp(clientX - left, 0, width));
  };
  const press = (event: PointerEvent) => {
    const { range } = store;
    const fromMs = timeOf(event);
    const holdsWindow = store.view.range && contains(range, fromMs);
    const to = (atMs: number) =>
      store.show(holdsWindow ? shift(range, atMs - fromMs) : between(fromMs, atMs));
    drag.current = { fromPx: event.clientX, moved: false, to };
    event.currentTarget.setPointerCapture(event.pointerId);
  };
  const move = (event: PointerEvent) => {
    if (!drag.current) return;
    drag.current.moved ||= Math.abs(event.clientX - drag.current.fromPx) > 3;
    if (drag.current.moved) drag.current.to(timeOf(event));
  };
  const release = (event: PointerEvent) => {
    if (drag.current?.moved === false) store.seek(timeOf(event));
    drag.current = null;
  };
  const steps: Record<string, string> = {
    ArrowLeft: ",",
    ArrowDown: ",",
    ArrowRight: ".",
    ArrowUp: ".",
  };

  return (
    <div className={classes.minimap}>
      <canvas
        ref={canvas}
        role="slider"
        aria-label="Playhead"
        aria-valuemin={0}
        aria-valuemax={overview.end_ms}
        aria-valuenow={0}
        tabIndex={0}
        onPointerDown={press}
        onPointerMove={move}
        onPointerUp={release}
        onKeyDown={(event) => {
          const { ctrlKey, metaKey, altKey, key } = event;
          const press = { ctrlKey, metaKey, altKey, key: steps[key] ?? key };
          if (pressKey(timeline, press)) event.preventDefault();
        }}
      />
    </div>
  );
}
