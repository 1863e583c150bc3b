import { expect, test } from "vitest";
import type { Summary } from "../data/types";
import { findings } from "./verdict";

const summaryWith = (parts: Partial<Summary>) =>
  ({
    simulated_seconds: 600,
    pods: { total: 6, pending: 0, failed: 0 },
    disruptions: { preemptions: 0, evictions: 0, oom_kills: 0, restarts: 0, lost: 0 },
    wait_seconds: { p95: 0, max: 0 },
    workloads: {},
    stuck: [],
    complete: true,
    expectations: [],
    ...parts,
  }) as Summary;

const web = (ready_min: number, desired_at_min: number) => ({
  "shop/deployment/web": {
    ...{ desired: 6, ready_final: 6, ready_min, desired_at_min },
    ...{ ready_min_at_seconds: 90, unavailable_seconds: 0 },
    availability_min: ready_min / desired_at_min,
    availability_min_at_seconds: 90,
    wanted_at_availability_min: ready_min < desired_at_min ? desired_at_min : null,
  },
});

test("a failed expectation comes first, and points at the moment that failed it", () => {
  const metric = 'workloads["shop/deployment/web"].ready_min';
  const expectation = {
    metric,
    at_least: 5,
    at_most: null,
    value: 2,
    passed: false,
    text: "It was 2.",
  };
  expect(
    findings(summaryWith({ workloads: web(2, 6), expectations: [expectation] }), true),
  ).toMatchObject([
    { tone: "bad", text: "Expectation failed: It was 2.", atMs: 90_000 },
    { tone: "warning", text: "Lowest availability: web fell to 2 of 6 pods ready.", atMs: 90_000 },
  ]);
});

test("a workload that began small and was scaled up has had no dip", () => {
  expect(findings(summaryWith({ workloads: web(2, 2) }), true)).toMatchObject([{ tone: "good" }]);
});

test("a run that was cut short is not called well", () => {
  expect(findings(summaryWith({}), false)).toEqual([]);
});

test("only a run that is known to be complete gets a green tick", () => {
  const missing = ["a", "b"].map((object) => ({ object, count: 1, text: "X is not simulated" }));
  const tones = (parts: Partial<Summary>) => findings(summaryWith(parts), true).map((f) => f.tone);

  expect([tones({}), tones({ complete: null })]).toEqual([["good"], ["warning"]]);
  expect(findings(summaryWith({ complete: false, missing }), true)).toEqual([
    { tone: "warning", text: "This result is incomplete. X is not simulated (a, b)." },
  ]);
});

const short = (ready: number, wanted: number, seconds: number) => ({
  ...{ desired: wanted, ready_final: wanted, ready_min: 2, desired_at_min: 2 },
  ...{ ready_min_at_seconds: 0, unavailable_seconds: 0, shortfall_pod_seconds: 60 },
  ...{ shortfall_max: wanted - ready, shortfall_max_at_seconds: seconds },
  ...{ availability_min: ready / wanted, availability_min_at_seconds: seconds },
  ...{ wanted_at_shortfall_max: wanted, wanted_at_availability_min: wanted },
});

test("the lowest share is named, and the largest shortfall if that is another", () => {
  const workloads = {
    "shop/deployment/api": short(8, 12, 60),
    "shop/deployment/db": short(1, 2, 90),
    "shop/deployment/web": short(20, 33, 500),
  };
  expect(findings(summaryWith({ workloads }), true)).toMatchObject([
    { text: "Lowest availability: db fell to 1 of 2 pods ready.", atMs: 90_000 },
    { text: "Largest shortfall: web fell to 20 of 33 pods ready.", atMs: 500_000 },
  ]);
});

test("load that went unserved is a finding although every pod was ready", () => {
  const loaded = { ...short(2, 2, 0), wanted_at_availability_min: null };
  const workloads = {
    "shop/deployment/web": { ...loaded, unserved_cpu_seconds: 1200, saturated_seconds: 600 },
  };
  expect(findings(summaryWith({ workloads }), true)).toMatchObject([
    { text: "web was overloaded for 10 min: 1,200 core-seconds of its load went unserved." },
  ]);
});
