/** What a workload's manifests ask for over time, on average, if every pod starts on arrival. */
import type { Manifest } from "./text";
import { parseDurationMs, parseQuantity } from "./units";
import { asList, asNumber, asText, dig, isRecord, type Path } from "./values";

const TEMPLATE: Path = ["spec", "template"];

/** Where each kind that makes pods keeps its pod. */
export const POD_PATHS: Record<string, Path> = {
  Deployment: TEMPLATE,
  StatefulSet: TEMPLATE,
  ReplicaSet: TEMPLATE,
  ReplicationController: TEMPLATE,
  DaemonSet: TEMPLATE,
  Job: TEMPLATE,
  CronJob: ["spec", "jobTemplate", ...TEMPLATE],
  PodStream: TEMPLATE,
  Pod: [],
};

const HOUR_MS = 3_600_000;
const JOB_RUNTIME_MS = 60_000;
const Z_95 = 1.6449;

/** The sum of a pod's containers' requests. A limit stands in for a missing request. */
export function podRequest(pod: unknown, resource: string): number {
  return asList(dig(pod, "spec", "containers")).reduce<number>((sum, container) => {
    const written = (bound: string) => dig(container, "resources", bound, resource);
    return sum + (parseQuantity(written("requests") ?? written("limits")) ?? 0);
  }, 0);
}

/** How many of a stream's pods are expected to have arrived by a time after its start. */
export function arrivedBy(spec: unknown, ms: number): number {
  const count = asNumber(dig(spec, "count"), Infinity);
  const elapsed = Math.min(ms, parseDurationMs(dig(spec, "until")) ?? Infinity);
  const arrivals = dig(spec, "arrivals");
  if (ms < 0) return 0;
  if (!isRecord(arrivals)) return Number.isFinite(count) ? count : 0;
  const everyMs = parseDurationMs(arrivals.every);
  if (everyMs) return Math.min(count, elapsed / everyMs + 1);
  if (arrivals.curve) return Math.min(count, areaUnder(asList(arrivals.curve), elapsed));
  return Math.min(count, (asNumber(dig(arrivals, "poisson", "perMinute"), 0) * elapsed) / 60_000);
}

/** The rate runs straight from point to point, and is level before the first and after the last. */
function areaUnder(curve: unknown[], endMs: number): number {
  const points = curve
    .map((point) => ({
      ms: parseDurationMs(dig(point, "at")) ?? 0,
      rate: asNumber(dig(point, "perMinute"), 0) / 60_000,
    }))
    .sort((a, b) => a.ms - b.ms);
  let area = 0;
  let from = { ms: 0, rate: points[0]?.rate ?? 0 };
  for (const to of points) {
    const span = Math.min(to.ms, endMs) - from.ms;
    if (span > 0)
      area += span * (from.rate + ((to.rate - from.rate) * span) / (to.ms - from.ms) / 2);
    from = to;
  }
  return area + from.rate * Math.max(0, endMs - from.ms);
}

/** The share of pods that are still running at an age. */
export function survival(runtime: unknown): (ageMs: number) => number {
  const ms = (...path: Path) => parseDurationMs(dig(runtime, ...path));
  const [fixed, mean] = [ms(), ms("exponential", "mean")];
  const [min, max] = [ms("uniform", "min") ?? 0, ms("uniform", "max")];
  const [median, p95] = [ms("lognormal", "median"), ms("lognormal", "p95")];
  if (mean) return (age) => Math.exp(-age / mean);
  if (max && max > min) return (age) => Math.min(1, Math.max(0, (max - age) / (max - min)));
  if (median && p95 && p95 > median) {
    const sigma = Math.log(p95 / median) / Z_95;
    // The logistic curve is within 0.01 of the normal distribution, which is plenty for a preview.
    return (age) => 1 / (1 + Math.exp((1.702 * Math.log(age / median)) / sigma));
  }
  const lifetime = fixed ?? max ?? median ?? Infinity;
  return (age) => Number(age < lifetime);
}

interface Source {
  pod: unknown;
  startMs: number;
  arrived: (ms: number) => number;
  alive: (ageMs: number) => number;
}

function toSource({ kind, value }: Manifest, nodeCount: number): Source[] {
  const path = POD_PATHS[kind];
  if (!path || kind === "CronJob") return [];
  const pod = dig(value, ...path);
  if (["Succeeded", "Failed"].includes(asText(dig(pod, "status", "phase")))) return [];
  // What a controller made is counted through that controller, or as its pods in a dump.
  if (kind === "ReplicaSet" && dig(value, "metadata", "ownerReferences")) return [];
  const { spec } = value;
  const startMs = parseDurationMs(dig(value, "metadata", "annotations", "kubesim/at")) ?? 0;
  const runtime = dig(pod, "metadata", "annotations", "kubesim/runtime");
  const atOnce = (count: number, lifetime?: unknown) => [
    { pod, startMs, arrived: (ms: number) => (ms < 0 ? 0 : count), alive: survival(lifetime) },
  ];
  if (kind === "PodStream") {
    const alive = survival(dig(spec, "runtime") ?? runtime);
    return [{ pod, startMs, arrived: (ms) => arrivedBy(spec, ms), alive }];
  }
  if (kind === "Job") {
    const parallelism = asNumber(dig(spec, "parallelism"), 1);
    const completions = asNumber(dig(spec, "completions"), parallelism);
    const waves = Math.ceil(completions / Math.max(1, parallelism));
    const seconds = (waves * (parseDurationMs(runtime) ?? JOB_RUNTIME_MS)) / 1000;
    return atOnce(Math.min(parallelism, completions), seconds);
  }
  if (kind === "Pod") return atOnce(1, runtime);
  return atOnce(kind === "DaemonSet" ? nodeCount : asNumber(dig(spec, "replicas"), 1));
}

/** The Scenario's end, or else long enough to show most of what arrives. */
export function horizonMs(manifests: Manifest[]): number {
  const scenario = manifests.find(({ kind }) => kind === "Scenario")?.value.spec;
  const until = parseDurationMs(dig(scenario, "until"));
  if (until) return until;
  const sources = manifests.flatMap((manifest) => toSource(manifest, 0));
  const events = asList(dig(scenario, "events")).map((each) => parseDurationMs(dig(each, "at")));
  const unfinished = (ms: number) =>
    events.some((at = 0) => at > ms * 0.9) ||
    sources.some(({ startMs, arrived }) => arrived(ms - startMs) > arrived(ms * 0.8 - startMs)) ||
    sources.some(({ startMs }) => startMs > ms);
  const hours = [1, 2, 3, 6, 12, 24, 48].find((count) => !unfinished(count * HOUR_MS)) ?? 168;
  return hours * HOUR_MS;
}

export interface Demand {
  timesMs: number[];
  /** In whole units of the resource. */
  requested: number[];
  arrivalsPerMinute: number[];
}

export function expectedDemand(
  manifests: Manifest[],
  resource: string,
  { endMs, nodeCount, steps = 120 }: { endMs: number; nodeCount: number; steps?: number },
): Demand {
  const stepMs = endMs / steps;
  const timesMs = Array.from({ length: steps + 1 }, (_, step) => step * stepMs);
  const requested = timesMs.map(() => 0);
  const arrivalsPerMinute = timesMs.map(() => 0);
  const add = (series: number[], step: number, amount: number) => {
    series[step] = (series[step] ?? 0) + amount;
  };
  for (const source of manifests.flatMap((manifest) => toSource(manifest, nodeCount))) {
    const request = podRequest(source.pod, resource);
    const burst = source.arrived(0);
    // Pods arrive all through a step, and may well live for less than one.
    const meanAlive = timesMs.map((ageMs) => meanOver(source.alive, ageMs, stepMs));
    timesMs.forEach((ms, step) => {
      const age = ms - source.startMs;
      if (age < 0) return;
      add(requested, step, burst * request * source.alive(age));
      const flow = source.arrived(age) - source.arrived(Math.max(0, age - stepMs));
      if (flow === 0) return;
      add(arrivalsPerMinute, step, (flow * 60_000) / stepMs);
      for (let later = step; later <= steps; later++) {
        add(requested, later, flow * request * (meanAlive[later - step] ?? 0));
      }
    });
  }
  arrivalsPerMinute[0] = arrivalsPerMinute[1] ?? 0;
  return { timesMs, requested, arrivalsPerMinute };
}

function meanOver(curve: (ms: number) => number, fromMs: number, spanMs: number): number {
  const samples = fromMs === 0 ? 256 : 4;
  let sum = 0;
  for (let index = 0.5; index < samples; index++) sum += curve(fromMs + (spanMs * index) / samples);
  return sum / samples;
}
