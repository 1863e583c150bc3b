import { missingLines } from "../../lib/caveats";
import { formatNumber, formatSeconds, plural } from "../../lib/format";
import type { Summary } from "../data/types";
import { splitKey } from "../looks";
import type { View } from "../view/state";

/** Something that the page says in plain words, with the moment and the object that show it. */
export interface Finding {
  tone: "bad" | "warning" | "good";
  text: string;
  atMs?: number;
  /** A key, such as "shop/pod/web-0" or "node/general-1". */
  object?: string;
  workload?: string | null;
  /** Its moment is the first disruption, which the summary does not give. */
  disrupted?: boolean;
  /** The table that lists what it speaks of. */
  table?: Pick<View, "tab"> & Partial<View>;
}

type Figures = Summary["workloads"][string];

/** The least share of its pods that a workload had ready. Null if it was never fully ready. */
export const lowestShare = ({ ready_min, desired_at_min: desired }: Figures) =>
  ready_min === null ? null : Math.min(1, desired ? ready_min / desired : 1);

export const lowestAtMs = ({ ready_min_at_seconds: seconds }: Figures) =>
  seconds === null ? undefined : Math.round(seconds * 1000);

function failedExpectations(summary: Summary): Finding[] {
  return summary.expectations
    .filter(({ passed }) => !passed)
    .map(({ metric, text }) => {
      const object = Object.keys(summary.workloads).find((key) => metric.includes(`"${key}"`));
      const figures = object && !metric.endsWith("_final") ? summary.workloads[object] : undefined;
      const atMs = (figures && lowestAtMs(figures)) ?? summary.simulated_seconds * 1000;
      return { tone: "bad", text: `Expectation failed: ${text}`, atMs, object };
    });
}

/** A workload that was only ever scaled up has had no dip, however few pods it began with. */
function lowestAvailability({ workloads }: Summary): Finding[] {
  const dips = Object.entries(workloads).filter(
    ([, figures]) => figures.ready_min !== null && figures.ready_min < figures.desired_at_min,
  );
  const [worst] = dips.sort(([, a], [, b]) => (lowestShare(a) ?? 1) - (lowestShare(b) ?? 1));
  if (!worst) return [];
  const [object, figures] = worst;
  const fell = `${formatNumber(figures.ready_min)} of ${plural(figures.desired_at_min, "pod")} ready`;
  const down = figures.unavailable_seconds;
  const text = `Lowest availability: ${splitKey(object).name} fell to ${fell}${down ? `, and had none for ${formatSeconds(down)}` : ""}.`;
  return [{ tone: "warning", text, atMs: lowestAtMs(figures), object }];
}

function disruptions(summary: Summary): Finding[] {
  const { preemptions, evictions, oom_kills, restarts, lost } = summary.disruptions;
  const counted = [
    preemptions && plural(preemptions, "preemption"),
    evictions && plural(evictions, "eviction"),
    oom_kills && plural(oom_kills, "out-of-memory kill"),
    restarts && plural(restarts, "restart"),
    summary.pods.failed && plural(summary.pods.failed, "failed pod"),
    lost && plural(lost, "pod lost for good", "pods lost for good"),
  ].filter(Boolean) as string[];
  if (!counted.length) return [];
  const text = `This run had ${new Intl.ListFormat("en-GB").format(counted)}.`;
  return [{ tone: "warning", text, disrupted: Object.values(summary.disruptions).some(Boolean) }];
}

function waiting({ wait_seconds: { p95, max } }: Summary): Finding[] {
  if (!max) return [];
  const most = p95 && p95 < max ? `; 95% of pods waited ${formatSeconds(p95)} or less` : "";
  const text = `The longest wait for a node was ${formatSeconds(max)}${most}.`;
  return [{ tone: "warning", text, table: { tab: "pods", tableSort: "-wait" } }];
}

function incomplete(summary: Summary): Finding[] {
  const [first, ...others] = missingLines(summary);
  if (!first) return [];
  const more = others.length ? ` The summary lists ${formatNumber(others.length)} more.` : "";
  return [{ tone: "warning", text: `This result is incomplete. ${first}.${more}` }];
}

/**
 * The worst first, after what casts doubt on them all. Only a run that has finished and is known
 * to be complete gets a green tick.
 */
export function findings(summary: Summary, finished: boolean): Finding[] {
  const stuck = summary.stuck.map(
    ({ text, object, workload, since_seconds }): Finding => ({
      tone: "bad",
      text,
      object,
      workload,
      atMs: Math.round(since_seconds * 1000),
    }),
  );
  const all = [
    ...incomplete(summary),
    ...(finished ? failedExpectations(summary) : []),
    ...stuck,
    ...lowestAvailability(summary),
    ...disruptions(summary),
    // A stuck pod is reported already, so its long wait is not reported too.
    ...(stuck.length ? [] : waiting(summary)),
  ];
  if (all.length || !finished) return all;
  const sentences = [
    "Nothing is stuck.",
    summary.pods.total > 0 && !summary.pods.pending && "No pod had to wait for a node.",
    summary.expectations.length > 0 && "Every expectation holds.",
    !summary.complete && "An earlier release made this run, and did not record what it left out.",
  ];
  return [
    { tone: summary.complete ? "good" : "warning", text: sentences.filter(Boolean).join(" ") },
  ];
}
