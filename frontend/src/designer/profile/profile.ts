/** Reading and writing a scheduler profile's plugins, in KubeSchedulerConfiguration's own terms. */
import type { Field } from "../../manifests/field";
import { asList, asNumber, dig } from "../../manifests/values";

export const PROFILE_KIND = "KubeSchedulerConfiguration";

export const NEW_PROFILE = {
  apiVersion: "kubescheduler.config.k8s.io/v1",
  kind: PROFILE_KIND,
  profiles: [{ schedulerName: "default-scheduler" }],
};

/** With the weights that Kubernetes 1.34 gives them. */
export const SCORE_PLUGINS = [
  { name: "NodeResourcesFit", weight: 1, hint: "How full a node is" },
  { name: "NodeResourcesBalancedAllocation", weight: 1, hint: "CPU and memory filled evenly" },
  { name: "PodTopologySpread", weight: 2, hint: "Replicas apart, over zones and nodes" },
  { name: "InterPodAffinity", weight: 2, hint: "Near or away from other pods" },
  { name: "NodeAffinity", weight: 2, hint: "Nodes that the pod prefers" },
  { name: "TaintToleration", weight: 3, hint: "Away from PreferNoSchedule taints" },
  { name: "ImageLocality", weight: 1, hint: "Nodes that have the image" },
];

const named = (name: string) => (entry: unknown) => dig(entry, "name") === name;

/** A plugin's weight at an extension point, or 0 if it is off. The point overrides `multiPoint`. */
export function weightOf(profile: unknown, point: string, name: string, usual = 1): number {
  for (const set of [point, "multiPoint"].map((key) => dig(profile, "plugins", key))) {
    const enabled = asList(dig(set, "enabled")).find(named(name));
    if (enabled) return asNumber(dig(enabled, "weight"), 1) || 1;
    const disabled = asList(dig(set, "disabled"));
    if (disabled.some(named(name)) || disabled.some(named("*"))) return 0;
  }
  return usual;
}

/** Writes no more than it takes to get this weight, so that a default leaves no trace. */
export function setWeight(profile: Field, point: string, name: string, weight: number, usual = 1) {
  const set = profile.at("plugins", point);
  const [enabled = [], disabled = []] = ["enabled", "disabled"].map((list) =>
    asList(set.at(list).value),
  );
  const multiPoint = profile.at("plugins", "multiPoint").value;
  const unwritten = weightOf(
    {
      plugins: {
        multiPoint,
        [point]: { disabled: disabled.filter((entry) => !named(name)(entry)) },
      },
    },
    point,
    name,
    usual,
  );
  const isWritten = weight !== unwritten;
  const entry = point === "score" ? { name, weight } : { name };
  const lists = Object.entries({
    enabled: withEntry(enabled, name, isWritten && weight > 0 ? entry : undefined),
    disabled: withEntry(disabled, name, isWritten && weight === 0 ? { name } : undefined),
  }).filter(([, list]) => list.length);
  set.set(lists.length ? Object.fromEntries(lists) : undefined);
}

/** The list with the plugin's entry in the place that it had, or without it. */
function withEntry(list: unknown[], name: string, entry: object | undefined): unknown[] {
  const place = list.findIndex(named(name));
  const others = list.filter((each) => !named(name)(each));
  return entry ? others.toSpliced(place < 0 ? list.length : place, 0, entry) : others;
}
