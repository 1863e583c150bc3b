import { expect, test } from "vitest";
import { arrivedBy, expectedDemand } from "./demand";
import { readManifests, toYaml } from "./text";
import { parseDurationMs, parseQuantity, writeDuration } from "./units";

const HOUR_MS = 3_600_000;
const template = { spec: { containers: [{ resources: { requests: { cpu: "500m" } } }] } };

function finalDemand(kind: string, spec: object): number | undefined {
  const { manifests } = readManifests(toYaml({ kind, spec: { ...spec, template } }));
  return expectedDemand(manifests, "cpu", { endMs: 12 * HOUR_MS, nodeCount: 7 }).requested.at(-1);
}

test.each([
  ["a fixed runtime", "5m", 5],
  ["a runtime shorter than a step", "30s", 0.5],
  ["a uniform runtime", { uniform: { min: "2m", max: "10m" } }, 6],
  ["an exponential runtime", { exponential: { mean: "4m" } }, 4],
  ["a log-normal runtime", { lognormal: { median: "5m", p95: "15m" } }, 6.25],
])("a stream with %s settles where Little's law says", (_, runtime, meanMinutes) => {
  const demand = finalDemand("PodStream", { arrivals: { poisson: { perMinute: 10 } }, runtime });
  expect((demand ?? 0) / (10 * meanMinutes * 0.5)).toBeCloseTo(1, 1);
});

test.each([
  ["a Deployment asks for all its replicas", "Deployment", { replicas: 4 }, 2],
  ["a DaemonSet asks once on every node", "DaemonSet", {}, 3.5],
  ["a finished Job asks for nothing", "Job", { completions: 3 }, 0],
])("%s", (_, kind, spec, cores) => {
  expect(finalDemand(kind, spec)).toBe(cores);
});

test("a curve's rate runs straight between its points", () => {
  const curve = [
    { at: 0, perMinute: 0 },
    { at: "1h", perMinute: 10 },
  ];
  const arrived = [0.5, 1, 2].map((hours) => arrivedBy({ arrivals: { curve } }, hours * HOUR_MS));
  expect(arrived.map(Math.round)).toEqual([75, 300, 900]);
});

test.each([
  ["300m", 0.3],
  ["1.5Gi", 1.5 * 2 ** 30],
  ["1e3", 1000],
  ["2E", 2e18],
  ["256G1", undefined],
])("the quantity %s is %s", (written, amount) => {
  expect(parseQuantity(written)).toBe(amount);
});

test.each([
  ["1h30m", 5_400_000],
  ["1d2s500ms", 86_402_500],
  ["0s", 0],
])("the duration %s is read and written back", (written, ms) => {
  expect([parseDurationMs(written), writeDuration(ms)]).toEqual([ms, written]);
});
