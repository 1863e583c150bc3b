/** What the workload designer's Add menu makes: the smallest manifests that do something. */
import type { Manifest } from "../../manifests/text";
import { asText, dig, unusedName } from "../../manifests/values";

const pod = (name: string, cpu: number | string, memory: string, extra = {}) => ({
  metadata: { labels: { app: name } },
  spec: {
    ...extra,
    containers: [{ name: "main", image: `${name}:1`, resources: { requests: { cpu, memory } } }],
  },
});

function batchPod(name: string) {
  const template = pod(name, 1, "1Gi", { restartPolicy: "Never" });
  const metadata = { ...template.metadata, annotations: { "kubesim/runtime": "5m" } };
  return { ...template, metadata };
}

const replicated = (name: string) => ({
  selector: { matchLabels: { app: name } },
  template: pod(name, "500m", "512Mi"),
});

export interface Template {
  label: string;
  hint: string;
  apiVersion: string;
  kind: string;
  name: string;
  /** `service` is the workload's first Deployment or StatefulSet, for what applies to one. */
  body: (name: string, service?: Manifest) => object;
}

export const SERVICE: Template = {
  label: "Service",
  hint: "Replicas that keep running",
  apiVersion: "apps/v1",
  kind: "Deployment",
  name: "web",
  body: (name) => ({ spec: { replicas: 6, ...replicated(name) } }),
};

export const JOB: Template = {
  label: "Job",
  hint: "Work that runs to completion",
  apiVersion: "batch/v1",
  kind: "Job",
  name: "report",
  body: (name) => ({ spec: { completions: 12, parallelism: 4, template: batchPod(name) } }),
};

export const STREAM: Template = {
  label: "Stream",
  hint: "Pods that keep arriving, as in CI",
  apiVersion: "kubesim/v1",
  kind: "PodStream",
  name: "ci",
  body: (name) => ({
    spec: {
      until: "1h",
      arrivals: { poisson: { perMinute: 3 } },
      runtime: { lognormal: { median: "3m", p95: "15m" } },
      template: pod(name, 1, "2Gi"),
    },
  }),
};

export const POD: Template = {
  label: "Pod",
  hint: "A single pod",
  apiVersion: "v1",
  kind: "Pod",
  name: "trial",
  body: (name) => {
    const { metadata, spec } = pod(name, 1, "1Gi");
    return { metadata: { name, ...metadata }, spec };
  },
};

export const WORKLOADS: Template[] = [
  SERVICE,
  {
    label: "Stateful service",
    hint: "Replicas that start in order",
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    name: "db",
    body: (name) => ({ spec: { replicas: 3, serviceName: name, ...replicated(name) } }),
  },
  {
    label: "Daemon",
    hint: "One pod on every node",
    apiVersion: "apps/v1",
    kind: "DaemonSet",
    name: "agent",
    body: (name) => ({ spec: { ...replicated(name), template: pod(name, "100m", "128Mi") } }),
  },
  JOB,
  {
    label: "Scheduled job",
    hint: "A job on a cron schedule",
    apiVersion: "batch/v1",
    kind: "CronJob",
    name: "backup",
    body: (name) => ({
      spec: { schedule: "*/15 * * * *", jobTemplate: { spec: { template: batchPod(name) } } },
    }),
  },
  STREAM,
  POD,
];

const beside = (name: string, service?: Manifest) => ({
  name,
  namespace: asText(dig(service?.value, "metadata", "namespace")) || undefined,
});

export const POLICIES: Template[] = [
  {
    label: "Disruption budget",
    hint: "Limits how many pods a drain may evict",
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    name: "budget",
    body: (name, service) => ({
      metadata: beside(name, service),
      spec: {
        maxUnavailable: 1,
        selector: dig(service?.value, "spec", "selector") ?? { matchLabels: { app: "web" } },
      },
    }),
  },
  {
    label: "Pod autoscaler",
    hint: "Adds replicas as CPU use grows",
    apiVersion: "autoscaling/v1",
    kind: "HorizontalPodAutoscaler",
    name: "autoscaler",
    body: (name, service) => ({
      metadata: beside(name, service),
      spec: {
        scaleTargetRef: {
          apiVersion: "apps/v1",
          kind: service?.kind ?? "Deployment",
          name: service?.name ?? "web",
        },
        minReplicas: 2,
        maxReplicas: 20,
        targetCPUUtilizationPercentage: 70,
      },
    }),
  },
  {
    label: "Priority class",
    hint: "Lets some pods preempt others",
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    name: "important",
    body: () => ({ value: 1000 }),
  },
];

export const isService = ({ kind }: Manifest) => kind === "Deployment" || kind === "StatefulSet";

export function instantiate({ apiVersion, kind, name: base, body }: Template, others: Manifest[]) {
  // Labels too: two services that select the same pods would be each other's replicas.
  const taken = others.flatMap(({ name, value }) => [
    name,
    asText(dig(value, "spec", "template", "metadata", "labels", "app")),
  ]);
  const name = unusedName(base, taken);
  return { apiVersion, kind, metadata: { name }, ...body(name, others.find(isService)) };
}
