import { useEffect, useRef } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import type { Palette } from "../theme/colors";
import { FONT_FAMILY } from "../theme/theme";
import classes from "./Chart.module.css";

export type ChartOptions = Omit<uPlot.Options, "width" | "height">;

interface Props {
  /** What the chart shows, for screen readers. */
  label: string;
  /** Memoise these: new options build a new plot, while new data only redraws it. */
  options: ChartOptions;
  data: uPlot.AlignedData;
  height: number;
  /** Called with each new plot, and with null when it goes. */
  onPlot?: (plot: uPlot | null) => void;
}

/** A uPlot chart as wide as its container. */
export function Chart({ label, options, data, height, onPlot }: Props) {
  const container = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const latest = useRef({ data, onPlot });
  latest.current = { data, onPlot };

  useEffect(() => {
    const element = container.current;
    if (!element) return;
    const created = new uPlot(
      { legend: { show: false }, ...options, width: element.clientWidth, height },
      latest.current.data,
      element,
    );
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== created.width) {
        created.setSize({ width: element.clientWidth, height });
      }
    });
    observer.observe(element);
    plot.current = created;
    latest.current.onPlot?.(created);
    return () => {
      observer.disconnect();
      latest.current.onPlot?.(null);
      created.destroy();
    };
  }, [options, height]);

  useEffect(() => {
    if (plot.current?.data !== data) plot.current?.setData(data);
  }, [data]);

  return (
    <div
      ref={container}
      className={classes.chart}
      style={{ height }}
      role="img"
      aria-label={label}
    />
  );
}

/** An axis in the dashboard's style. */
export function axis(
  palette: Palette,
  format: (value: number) => string,
  overrides: uPlot.Axis = {},
): uPlot.Axis {
  return {
    stroke: palette.dimmed,
    font: `11px ${FONT_FAMILY}`,
    grid: { stroke: palette.grid, width: 1 },
    ticks: { show: false },
    values: (_plot, splits) => splits.map((value) => format(value)),
    ...overrides,
  };
}

/** Round steps for an axis of simulated time, in milliseconds. */
export const TIME_STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3_600_000),
  ...[1, 2, 7, 14, 30, 90, 365, 3650].map((days) => days * 86_400_000),
];
