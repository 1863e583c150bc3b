/** A workload's worst moments, from its figures in the summary. */
import type { Summary } from "../data/types";

export type Figures = Summary["workloads"][string];

export interface Dip {
  ready: number;
  wanted: number;
  atMs: number;
}

export const toMs = (seconds: number) => Math.round(seconds * 1000);

/** When the lowest share of its pods was ready. Undefined if none was ever missing. */
export function lowestDip(figures: Figures): Dip | undefined {
  const { availability_min: share, wanted_at_availability_min: wanted } = figures;
  if (share == null || !wanted) return undefined;
  const atMs = toMs(figures.availability_min_at_seconds ?? 0);
  return { ready: Math.round(share * wanted), wanted, atMs };
}

/** When the most pods were missing. */
export function largestDip(figures: Figures): Dip | undefined {
  const { shortfall_max: missing, wanted_at_shortfall_max: wanted } = figures;
  if (!missing || !wanted) return undefined;
  return { ready: wanted - missing, wanted, atMs: toMs(figures.shortfall_max_at_seconds ?? 0) };
}

export function lowestShare(figures: Figures): number {
  const dip = lowestDip(figures);
  return dip ? dip.ready / dip.wanted : 1;
}

export const worstFirst = (a: Figures, b: Figures) =>
  lowestShare(a) - lowestShare(b) ||
  (b.shortfall_max ?? 0) - (a.shortfall_max ?? 0) ||
  (b.shortfall_pod_seconds ?? 0) - (a.shortfall_pod_seconds ?? 0) ||
  (b.unserved_cpu_seconds ?? 0) - (a.unserved_cpu_seconds ?? 0);
