import type { Manifest } from "../../manifests/text";
import { parseQuantity } from "../../manifests/units";
import { asList, asNumber, asText, dig } from "../../manifests/values";
import { GPU } from "./machines";

export const ZONE_LABEL = "topology.kubernetes.io/zone";

/** A cluster's totals, worked out in the page so that they follow each keystroke. */
export function capacityOf(manifests: Manifest[]) {
  const total = { nodes: 0, mostNodes: 0, cpu: 0, memoryBytes: 0, gpus: 0, unpricedNodes: 0 };
  let pricePerHour: number | undefined;
  const zones = new Map<string, number>();
  for (const { kind, value } of manifests) {
    if (kind !== "NodePool" && kind !== "Node") continue;
    const pool = kind === "NodePool";
    const count = pool ? asNumber(dig(value, "spec", "count"), 0) : 1;
    const resources = pool
      ? dig(value, "spec", "allocatable")
      : (dig(value, "status", "allocatable") ?? dig(value, "status", "capacity"));
    const sum = (resource: string) => count * (parseQuantity(dig(resources, resource)) ?? 0);
    total.nodes += count;
    total.mostNodes += asNumber(dig(value, "spec", "autoscale", "max"), count);
    total.cpu += sum("cpu");
    total.memoryBytes += sum("memory");
    total.gpus += sum(GPU);

    const price = dig(value, "spec", "pricePerHour");
    if (typeof price === "number") pricePerHour = (pricePerHour ?? 0) + count * price;
    else total.unpricedNodes += count;

    const names = pool
      ? asList(dig(value, "spec", "zones"))
      : [dig(value, "metadata", "labels", ZONE_LABEL) ?? []].flat();
    names.map(asText).forEach((zone, place) => {
      const dealt = Math.max(0, Math.ceil((count - place) / names.length));
      zones.set(zone, (zones.get(zone) ?? 0) + dealt);
    });
  }
  return { ...total, pricePerHour, zones: [...zones].sort(([a], [b]) => a.localeCompare(b)) };
}
