import { readTime } from "../../lib/time";
import { duration, type WhatIf } from "../data/runApi";
import { splitKey } from "../looks";

export const CHANGES = {
  fail: "A node or a zone fails",
  drain: "A node or a zone is drained",
  pool: "A pool has another size",
  scheduler: "Another scheduler decides",
  scale: "A workload is scaled",
  pod: "A pod is added",
} as const;

export type Change = keyof typeof CHANGES;

/** The form's fields. Each change reads only its own. */
export interface Answers {
  change: Change;
  /** "node/NAME" or "zone/NAME". */
  target: string;
  at: string;
  pool: string;
  count: number | string;
  scheduler: string;
  workload: string;
  replicas: number | string;
  name: string;
  cpu: string;
  memory: string;
}

function aim(action: "fail" | "drain", target: string) {
  const zone = target.match(/^zone\/(.*)/)?.[1];
  if (zone === undefined) return { [action]: target };
  return { [action]: "nodes", selector: `topology.kubernetes.io/zone=${zone}` };
}

function podManifest({ name, cpu, memory, at }: Answers) {
  const amounts = Object.entries({ cpu: cpu.trim(), memory: memory.trim() });
  const requests = Object.fromEntries(amounts.filter(([, amount]) => amount));
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: name.trim(), annotations: { "kubesim/at": at } },
    spec: { containers: [{ name: "main", image: "pause", resources: { requests } }] },
  };
}

export function whatIfRequest(given: Answers): WhatIf {
  const answers = { ...given, at: readTime(given.at) ?? duration(0) };
  const { change, at } = answers;
  switch (change) {
    case "fail":
    case "drain":
      return { events: [{ at, ...aim(change, answers.target) }] };
    case "pool":
      return { pools: { [answers.pool]: Number(answers.count) } };
    case "scheduler":
      return { scheduler: answers.scheduler };
    case "scale": {
      const { namespace, kind, name } = splitKey(answers.workload);
      return {
        events: [{ at, scale: `${kind}/${name}`, namespace, replicas: Number(answers.replicas) }],
      };
    }
    case "pod":
      return { manifests: JSON.stringify(podManifest(answers)) };
  }
}
