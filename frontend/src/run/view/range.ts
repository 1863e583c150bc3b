import { formatClock } from "../../lib/format";

/** A stretch of simulated time. */
export interface TimeRange {
  startMs: number;
  endMs: number;
}

const SHORTEST_SPAN_MS = 100;

export const spanMs = (range: TimeRange) => range.endMs - range.startMs;

export const clamp = (value: number, low: number, high: number) =>
  Math.min(Math.max(value, low), high);

export const between = (aMs: number, bMs: number): TimeRange => ({
  startMs: Math.min(aMs, bMs),
  endMs: Math.max(aMs, bMs),
});

/** The nearest range inside `bounds`, as long as `range` if that fits. */
export function confine(range: TimeRange, bounds: TimeRange): TimeRange {
  const span = Math.min(Math.max(spanMs(range), SHORTEST_SPAN_MS), spanMs(bounds));
  const startMs = clamp(range.startMs, bounds.startMs, bounds.endMs - span);
  return { startMs, endMs: startMs + span };
}

/** Makes the range `factor` times as long, keeping `anchorMs` at the same place on the screen. */
export function zoom(range: TimeRange, factor: number, anchorMs: number): TimeRange {
  const scale = Math.max(factor, SHORTEST_SPAN_MS / spanMs(range));
  return {
    startMs: anchorMs - (anchorMs - range.startMs) * scale,
    endMs: anchorMs + (range.endMs - anchorMs) * scale,
  };
}

export const shift = (range: TimeRange, byMs: number): TimeRange => ({
  startMs: range.startMs + byMs,
  endMs: range.endMs + byMs,
});

export const pad = (range: TimeRange, fraction: number): TimeRange => {
  const marginMs = Math.max(spanMs(range) * fraction, 500);
  return { startMs: range.startMs - marginMs, endMs: range.endMs + marginMs };
};

export const contains = (range: TimeRange, atMs: number) =>
  range.startMs <= atMs && atMs <= range.endMs;

/** Converts between simulated time and pixels from the left of the plot. */
export class TimeScale {
  readonly pxPerMs: number;

  constructor(
    readonly range: TimeRange,
    readonly widthPx: number,
  ) {
    this.pxPerMs = widthPx / spanMs(range);
  }

  x(atMs: number): number {
    return (atMs - this.range.startMs) * this.pxPerMs;
  }

  time(xPx: number): number {
    return this.range.startMs + xPx / this.pxPerMs;
  }
}

export interface BucketWindow extends TimeRange {
  buckets: number;
}

/**
 * What to fetch in order to draw `range` in about `buckets` columns: buckets of a power of two,
 * with a margin on each side. Nearby ranges give the same window, so a small pan fetches nothing.
 */
export function bucketWindow(range: TimeRange, buckets: number, bounds: TimeRange): BucketWindow {
  const bucketMs = 2 ** Math.max(0, Math.ceil(Math.log2(spanMs(range) / buckets)));
  const pageMs = bucketMs * Math.ceil(buckets / 2);
  const startMs = Math.max(0, (Math.floor(range.startMs / pageMs) - 1) * pageMs);
  const lastMs = Math.min((Math.floor(range.endMs / pageMs) + 2) * pageMs, bounds.endMs);
  const count = Math.max(1, Math.ceil((lastMs - startMs) / bucketMs));
  return { startMs, endMs: startMs + count * bucketMs, buckets: count };
}

const ROUND_STEPS_MS = [
  ...[10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((seconds) => seconds * 1000),
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60_000),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3_600_000),
  ...[1, 2, 7, 14, 30, 90, 365].map((days) => days * 86_400_000),
];

/** The shortest round duration that is at least `ms`. */
export const roundStepMs = (ms: number) =>
  ROUND_STEPS_MS.find((step) => step >= ms) ??
  86_400_000 * 10 ** Math.ceil(Math.log10(ms / 86_400_000));

export interface Tick {
  atMs: number;
  label: string;
}

export function ticks(scale: TimeScale, apartPx = 90): Tick[] {
  const stepMs = roundStepMs(apartPx / scale.pxPerMs);
  const first = Math.max(0, Math.ceil(scale.range.startMs / stepMs));
  const count = Math.floor(scale.range.endMs / stepMs) - first + 1;
  return Array.from({ length: Math.max(0, count) }, (_, index) => {
    const atMs = (first + index) * stepMs;
    if (stepMs >= 86_400_000) return { atMs, label: `${atMs / 86_400_000}d` };
    return { atMs, label: stepMs < 1000 ? preciseClock(atMs) : formatClock(atMs) };
  });
}

export const preciseClock = (atMs: number) =>
  `${formatClock(atMs)}.${String(Math.floor(atMs % 1000)).padStart(3, "0")}`;
