/** The figures by which runs are compared, and which way is better. */
import type { Schemas } from "../api/client";
import {
  formatMoney,
  formatNumber,
  formatPercent,
  formatSeconds,
  resourceLabel,
} from "../lib/format";

export type Summary = Schemas["SummaryView"];

export interface Metric {
  label: string;
  format: (value: number | null | undefined, unknown?: string) => string;
  read: (summary: Summary) => number | null | undefined;
  /** Absent where neither way is better in itself. */
  better?: "lower" | "higher";
}

const lower = (label: string, format: Metric["format"], read: Metric["read"]): Metric => ({
  label,
  format,
  read,
  better: "lower",
});

/** Shown even when zero throughout, so that dropping work never looks like a win. */
const ALWAYS: Metric[] = [
  lower("Pods lost", formatNumber, (run) => run.disruptions.lost),
  lower("Pods pending at the end", formatNumber, (run) => run.pods.pending),
  lower("p95 wait", formatSeconds, (run) => run.wait_seconds.p95),
  lower("Cost", formatMoney, (run) => run.cost),
];

const IF_ANY: Metric[] = [
  lower("Mean wait", formatSeconds, (run) => run.wait_seconds.mean),
  lower("Longest wait", formatSeconds, (run) => run.wait_seconds.max),
  lower("Time to finish", formatSeconds, (run) => run.makespan_seconds),
  lower("Evictions", formatNumber, (run) => run.disruptions.evictions),
  lower("Preemptions", formatNumber, (run) => run.disruptions.preemptions),
  lower("OOM kills", formatNumber, (run) => run.disruptions.oom_kills),
  lower("Restarts", formatNumber, (run) => run.disruptions.restarts),
  lower("Pods failed", formatNumber, (run) => run.pods.failed),
  lower(
    "Expectations missed",
    formatNumber,
    (run) => run.expectations.filter(({ passed }) => !passed).length,
  ),
  {
    label: "Pods succeeded",
    format: formatNumber,
    read: (run) => run.pods.succeeded,
    better: "higher",
  },
  { label: "Nodes at the peak", format: formatNumber, read: (run) => run.nodes.peak },
  { label: "Simulated time", format: formatSeconds, read: (run) => run.simulated_seconds },
];

const WORKLOADS_SHOWN = 8;

/** The metrics that say something about these runs. Of workloads, those that fared differently. */
export function metricsFor(summaries: Summary[]): Metric[] {
  const keys = (part: "resources" | "workloads") => [
    ...new Set(summaries.flatMap((each) => Object.keys(each[part]))),
  ];
  const resources = keys("resources")
    .filter((resource) => resource !== "pods")
    .flatMap((resource) =>
      (["requested", "used"] as const).map(
        (use): Metric => ({
          label: `${resourceLabel(resource)} ${use}, mean`,
          format: formatPercent,
          read: (run) => run.resources[resource]?.[`${use}_mean`],
        }),
      ),
    );
  const workloads = keys("workloads")
    .flatMap((key): Metric[] => [
      lower(
        `Downtime of ${key.split("/").at(-1)}`,
        formatSeconds,
        (run) => run.workloads[key]?.unavailable_seconds,
      ),
      {
        label: `Fewest ready pods of ${key.split("/").at(-1)}`,
        format: formatNumber,
        read: (run) => run.workloads[key]?.ready_min,
        better: "higher",
      },
    ])
    .filter(({ read }) => new Set(summaries.map((each) => read(each) ?? null)).size > 1);
  return [
    ...ALWAYS,
    ...workloads.slice(0, WORKLOADS_SHOWN),
    ...[...IF_ANY, ...resources].filter(({ read }) => summaries.some(read)),
  ];
}

/** The two or three largest things that set a run apart from the baseline, as a sentence. */
export function contrast(metrics: Metric[], baseline: Summary, other: Summary): string {
  const clauses = metrics.flatMap(({ label, format, read, better }) => {
    const [from, to] = [read(baseline), read(other)];
    if (!better || from == null || to == null || format(from) === format(to)) return [];
    const subject = label.replace(/^[A-Z](?![A-Z])/, (first) => first.toLowerCase());
    return `${subject} ${to < from ? "down" : "up"} from ${format(from)} to ${format(to)}`;
  });
  if (clauses.length === 0) return "no difference in waits, cost, disruptions or availability";
  return new Intl.ListFormat("en-GB").format(clauses.slice(0, 3));
}
