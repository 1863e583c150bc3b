import { formatAmount, formatMoney, formatNumber, resourceLabel } from "../../lib/format";
import { type Palette, seriesColor } from "../../theme/colors";
import type { Overview, Series } from "../data/types";
import { splitKey } from "../looks";

export type Figures = (number | null)[];

export interface Trace {
  label: string;
  /** Requested is a line, used is an area, and allocatable is dashed. */
  style: "line" | "area" | "dashed";
  color: string;
  values: Figures;
  /** What it is stacked on. */
  base?: Figures;
  /** The worst of each bucket, which the mean would hide. */
  extreme?: Figures;
}

/** One of the charts that stand above the nodes, on the same time axis. */
export interface Chart {
  title: string;
  traces: Trace[];
  top: number;
  format(value: number): string;
}

export const ALL_PENDING = "All pending";

const PLAIN_TITLES: Record<string, string> = {
  pending: "Pending",
  availability: "Availability",
  nodes: "Nodes",
  fragmentation: "GPU fragmentation",
  cost: "Cost per hour",
};

export const chartTitle = (id: string) => PLAIN_TITLES[id] ?? resourceLabel(id);

export const gpuOf = (overview: Overview) =>
  overview.resources.find((name) => name.endsWith("/gpu"));

/** A chart's id is a resource, or one of the plain titles' keys. */
export function availableCharts(overview: Overview): string[] {
  const serves = overview.workloads.some((workload) => workload.service);
  return [
    ...overview.resources,
    ...(gpuOf(overview) ? ["fragmentation"] : []),
    "pending",
    ...(serves ? ["availability"] : []),
    "nodes",
    ...(overview.priced ? ["cost"] : []),
  ];
}

/** The charts that are relevant to this run, the most useful first. */
export function suggestedCharts(overview: Overview, queued: boolean, most: number): string[] {
  const { added_ms, removed_ms } = overview.nodes;
  const resized = added_ms.some(Boolean) || removed_ms.some((atMs) => atMs !== null);

  const eventful = overview.marks.length > 0;
  const available = availableCharts(overview);
  const wanted = [
    gpuOf(overview) ?? "cpu",
    queued && "pending",
    "fragmentation",
    eventful && "availability",
    resized && "nodes",
    "memory",
  ]
    .filter((id) => id && available.includes(id))
    .slice(0, most);
  return available.filter((id) => wanted.includes(id));
}

export const greatest = (values: Figures) =>
  values.reduce<number>((most, value) => Math.max(most, value ?? 0), 0);

function resourceChart(id: string, series: Series, palette: Palette): Omit<Chart, "title"> {
  const format = (amount: number) => formatAmount(id, amount);
  const figures = series.resources[id];
  if (!figures) return { traces: [], top: 1, format };
  const { allocatable, requested, used } = figures;
  const { mean: values, max: extreme } = requested;
  const traces: Trace[] = [
    { label: "Requested", style: "line", color: palette.accent, values, extreme },
    { label: "Allocatable", style: "dashed", color: palette.dimmed, values: allocatable.mean },
  ];
  if (used) {
    const color = seriesColor(palette, 2);
    traces.unshift({ label: "Used", style: "area", color, values: used.mean, extreme: used.max });
  }
  const [load, room] = [
    greatest([...requested.max, ...(used?.max ?? [])]),
    greatest(allocatable.max),
  ];
  // In a nearly idle cluster, the load would be a flat line far below allocatable.
  const top = (load && load < room / 8 ? 2 * load : Math.max(load, room)) || 1;
  return { traces, top, format };
}

function pendingChart(series: Series, palette: Palette): Omit<Chart, "title"> {
  const { pod } = palette;
  const colors = [pod.pending, pod.preempted, seriesColor(palette, 2), pod.starting, pod.succeeded];
  const reasons = Object.entries(series.pending_by_reason).filter(([, band]) => greatest(band.max));
  let base: Figures = series.pending.mean.map(() => 0);
  const traces = reasons.map(([label, band], index): Trace => {
    const color = colors[index % colors.length] as string;
    const trace: Trace = { label, style: "area", color, values: band.mean, base };
    base = base.map((below, bucket) => (below ?? 0) + (band.mean[bucket] ?? 0));
    return trace;
  });
  const { mean: values, max: extreme } = series.pending;
  traces.push({ label: ALL_PENDING, style: "line", color: pod.pending, values, extreme });
  return { traces, top: Math.max(1, greatest(extreme)), format: formatNumber };
}

function availabilityChart(series: Series, palette: Palette): Chart {
  const workloads = Object.entries(series.availability);
  const total = (pick: (of: (typeof workloads)[number][1]) => Figures): Figures =>
    series.pending.mean.map((_, bucket) =>
      workloads.reduce((sum, [, figures]) => sum + (pick(figures)[bucket] ?? 0), 0),
    );
  const ready = total((figures) => figures.ready.min);
  const desired = total((figures) => figures.desired.max);
  const only = workloads.length === 1 && workloads[0];
  return {
    title: only ? `Ready: ${splitKey(only[0]).name}` : "Ready pods",
    traces: [
      { label: "Ready", style: "area", color: palette.accent, values: ready },
      { label: "Desired", style: "dashed", color: palette.dimmed, values: desired },
    ],
    top: Math.max(1, greatest(ready), greatest(desired)),
    format: formatNumber,
  };
}

export function buildChart(id: string, series: Series, palette: Palette): Chart {
  const title = chartTitle(id);
  const color = palette.accent;
  if (id === "pending") return { title, ...pendingChart(series, palette) };
  if (id === "availability") return availabilityChart(series, palette);
  if (id === "nodes") {
    const traces: Trace[] = [
      { label: "Ready", style: "area", color, values: series.ready_nodes.min },
      { label: "All", style: "dashed", color: palette.dimmed, values: series.nodes.max },
    ];
    return { title, traces, top: Math.max(1, greatest(series.nodes.max)), format: formatNumber };
  }
  if (id === "fragmentation") {
    const [stranded = [], fragmented = [], idle = []] = [
      series.gpu?.stranded,
      series.gpu?.fragmented,
      series.gpu?.idle,
    ].map((band) => band?.mean);
    const traces: Trace[] = [
      { label: "Idle", style: "area", color: palette.pod.succeeded, values: idle },
      { label: "Fragmented", style: "line", color: seriesColor(palette, 1), values: fragmented },
      {
        label: "Stranded for GPU pods",
        style: "dashed",
        color: seriesColor(palette, 3),
        values: stranded,
      },
    ];
    return { title, traces, top: greatest(idle) || 1, format: formatNumber };
  }
  if (id === "cost") {
    const values = series.cost_per_hour?.mean ?? [];
    const traces: Trace[] = [{ label: "Per hour", style: "area", color, values }];
    return { title, traces, top: greatest(values) || 1, format: formatMoney };
  }
  return { title, ...resourceChart(id, series, palette) };
}

export const bucketAt = (series: Series, atMs: number) =>
  Math.floor((atMs - series.start_ms) / series.bucket_ms);
