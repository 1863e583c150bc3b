/** A Scenario's events: what each does, and a sensible first version of each. */
import { POD_PATHS, ZONE_LABEL } from "../../manifests/kinds";
import type { Manifest } from "../../manifests/text";
import { writeDuration } from "../../manifests/units";
import { asList, asRecord, asText, dig } from "../../manifests/values";
import { isService } from "./templates";

export const ACTIONS: Record<string, string> = {
  fail: "Fail",
  recover: "Recover",
  drain: "Drain",
  cordon: "Cordon",
  uncordon: "Uncordon",
  scale: "Scale",
  setImage: "Set image",
  restart: "Restart",
  delete: "Delete",
  patch: "Patch",
  taint: "Taint",
  label: "Label",
};

export const actionOf = (event: unknown) =>
  Object.keys(ACTIONS).find((action) => action in asRecord(event)) ?? "";

export function describeEvent(event: unknown): string {
  const action = actionOf(event);
  const selector = asText(dig(event, "selector")).replace(`${ZONE_LABEL}=`, "zone ");
  return `${ACTIONS[action] ?? "Event"} ${selector || asText(dig(event, action))}`;
}

export interface Targets {
  nodes: string[];
  selectors: string[];
  pools: string[];
  workloads: string[];
}

const reference = ({ kind, name }: Manifest) => `${kind.toLowerCase()}/${name}`;

/** What events can aim at, among the manifests of a workload and its cluster. */
export function findTargets(manifests: Manifest[]): Targets {
  const ofKind = (kind: string) => manifests.filter((manifest) => manifest.kind === kind);
  const [pools, nodes] = [ofKind("NodePool"), ofKind("Node").slice(0, 200)];
  const zones = [
    ...pools.flatMap(({ value }) => asList(dig(value, "spec", "zones"))),
    ...nodes.flatMap(({ value }) => dig(value, "metadata", "labels", ZONE_LABEL) ?? []),
  ];
  const unique = (names: string[]) => [...new Set(names)];
  return {
    nodes: unique([...pools.map(({ name }) => `node/${name}-0`), ...nodes.map(reference)]),
    selectors: unique([
      ...zones.map((zone) => `${ZONE_LABEL}=${asText(zone)}`),
      ...pools.map(({ name }) => `kubesim/pool=${name}`),
    ]),
    pools: unique(pools.map(reference)),
    workloads: unique(manifests.filter(({ kind }) => kind in POD_PATHS).map(reference)),
  };
}

export function eventPresets(manifests: Manifest[]): Record<string, object> {
  const { nodes, selectors, pools } = findTargets(manifests);
  const zone = selectors.find((each) => each.startsWith(ZONE_LABEL)) ?? `${ZONE_LABEL}=a`;
  const node = nodes[0] ?? "node/general-0";
  const { service, target, namespace } = firstService(manifests);
  const replicas = 2 * (Number(dig(service?.value, "spec", "replicas")) || 1);
  return {
    "Fail a zone": { fail: "nodes", selector: zone },
    "Recover a zone": { recover: "nodes", selector: zone },
    "Fail a node": { fail: node },
    "Drain a node": { drain: node },
    "Resize a pool": { scale: pools[0] ?? "nodepool/general", replicas: 6 },
    "Scale a service": { scale: target, replicas, namespace },
    "Roll out an image": { setImage: target, image: `${service?.name ?? "web"}:2`, namespace },
    "Restart a service": { restart: target, namespace },
  };
}

/** A load that rises to a peak halfway through, and falls again. */
export function newLoad(manifests: Manifest[], endMs: number) {
  const { target, namespace } = firstService(manifests);
  const curve = [1, 6, 1].map((cpu, step) => ({
    at: writeDuration((step * endMs) / 2),
    usage: { cpu },
  }));
  return { target, namespace, curve };
}

function firstService(manifests: Manifest[]) {
  const service = manifests.find(isService);
  const target = service ? reference(service) : "deployment/web";
  const namespace = asText(dig(service?.value, "metadata", "namespace")) || undefined;
  return { service, target, namespace };
}
