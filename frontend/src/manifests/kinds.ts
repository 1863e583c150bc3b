import type { Path } from "./values";

export const ZONE_LABEL = "topology.kubernetes.io/zone";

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
