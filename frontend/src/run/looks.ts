/** The words and colours for each state, shared by the canvases, the legend and the tables. */
import type { PodState } from "../theme/colors";
import type { BarState, NodeState, Outcome, PodRow } from "./data/types";

export interface Look {
  label: string;
  color: PodState;
  /** The second cue, for those who cannot tell the colours apart. */
  fill: "solid" | "hatched" | "hollow";
}

export const BAR_LOOKS: Record<BarState, Look> = {
  pending: { label: "Pending", color: "pending", fill: "hollow" },
  starting: { label: "Starting", color: "starting", fill: "hatched" },
  running: { label: "Running", color: "running", fill: "solid" },
  unready: { label: "Not ready", color: "pending", fill: "hatched" },
  crashing: { label: "Crashing", color: "failed", fill: "hatched" },
  terminating: { label: "Terminating", color: "succeeded", fill: "hatched" },
  lost: { label: "Lost with its node", color: "failed", fill: "hollow" },
};

export type Cap = "tick" | "cross" | "arrow";

export const OUTCOME_LOOKS: Record<Outcome, { label: string; color: PodState; cap: Cap | null }> = {
  succeeded: { label: "Succeeded", color: "succeeded", cap: "tick" },
  failed: { label: "Failed", color: "failed", cap: "cross" },
  oom_killed: { label: "OOM-killed", color: "failed", cap: "cross" },
  preempted: { label: "Preempted", color: "preempted", cap: "arrow" },
  evicted: { label: "Evicted", color: "preempted", cap: "arrow" },
  deleted: { label: "Deleted", color: "succeeded", cap: null },
};

export const NODE_LOOKS: Record<NodeState, { label: string; color: PodState }> = {
  booting: { label: "Booting", color: "starting" },
  ready: { label: "Ready", color: "running" },
  cordoned: { label: "Cordoned", color: "pending" },
  failed: { label: "Failed", color: "failed" },
  not_ready: { label: "Not ready", color: "failed" },
  unreachable: { label: "Unreachable", color: "failed" },
  removed: { label: "Removed", color: "succeeded" },
};

/** How a row of the table shows its pod: under kubectl's word, in the timeline's colour. */
export function podLook({ state, status, ready, node }: PodRow): Look {
  const label = status;
  if (state === "deleted") return { label: "Deleted", color: "succeeded", fill: "hollow" };
  if (state === "succeeded") return { label, color: "succeeded", fill: "solid" };
  if (state === "failed") return { label, color: "failed", fill: "solid" };
  if (state === "terminating") return { ...BAR_LOOKS.terminating, label };
  if (/BackOff|Err|OOM/.test(status)) return { ...BAR_LOOKS.crashing, label };
  if (state === "pending") return { ...BAR_LOOKS[node ? "starting" : "pending"], label };
  return ready
    ? { ...BAR_LOOKS.running, label }
    : { ...BAR_LOOKS.unready, label: `${label}, not ready` };
}

/** "shop/deployment/web" as its three parts. A node's key has no namespace. */
export function splitKey(key: string) {
  const [name = "", kind = "", namespace = ""] = key.split("/").reverse();
  return { namespace, kind, name };
}

export const rgb = (hex: string) =>
  [1, 3, 5].map((start) => Number.parseInt(hex.slice(start, start + 2), 16));

export const mix = (from: number[], to: number[], fraction: number) =>
  from.map((channel, index) => Math.round(channel + ((to[index] ?? 0) - channel) * fraction));

export const css = (color: number[]) => `rgb(${color.join(" ")})`;

export const CIVIDIS = ["#00224E", "#35456C", "#666970", "#948E77", "#C8B866", "#FEE838"];

export function cividis(fraction: number): string {
  const place = Math.min(Math.max(fraction, 0), 1) * (CIVIDIS.length - 1);
  const below = Math.min(Math.floor(place), CIVIDIS.length - 2);
  const [from, to] = CIVIDIS.slice(below).map(rgb) as [number[], number[]];
  return css(mix(from, to, place - below));
}
