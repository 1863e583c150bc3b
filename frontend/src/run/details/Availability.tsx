import { memo } from "react";
import { formatNumber } from "../../lib/format";
import { usePlayheadQuery, useRunQuery } from "../data/queries";
import type { Series } from "../data/types";
import { splitKey } from "../looks";
import { TextButton } from "../parts";
import { usePacedPlayhead, useRun } from "../session";
import classes from "./details.module.css";
import { Section } from "./parts";

const BUCKETS = 80;
const MOST_WORKLOADS = 8;

type Figures = Series["availability"][string];

/** The whole run as a band: each column is as tall as the share of pods that was ready. */
export const AvailabilityBand = memo(({ figures }: { figures: Figures | undefined }) => {
  const paths = { starting: "", full: "", partial: "", none: "" };
  figures?.ready.min.forEach((ready, bucket) => {
    const desired = figures.desired.min[bucket] ?? 0;
    const lowest = figures.share.min[bucket] ?? 1;
    if (lowest === 1 && !desired) return;
    // Pods that are not ready and yet are no shortfall are starting for the first time.
    const share = lowest < 1 ? lowest : Math.min(1, (ready ?? 0) / desired);
    const level = lowest < 1 ? (share ? "partial" : "none") : share < 1 ? "starting" : "full";
    paths[level] += `M${bucket} 1h1v-${share || 1}h-1z`;
  });
  return (
    <svg
      className={classes.band}
      viewBox={`0 0 ${figures?.ready.min.length || 1} 1`}
      preserveAspectRatio="none"
      shapeRendering="crispEdges"
      aria-hidden="true"
    >
      <path d={paths.starting} fill="var(--pod-starting)" opacity={0.25} />
      <path d={paths.full} fill="var(--pod-running)" opacity={0.45} />
      <path d={paths.partial} fill="var(--pod-pending)" />
      <path d={paths.none} fill="var(--pod-failed)" />
    </svg>
  );
});

/** Without `workloads`, those that fared worst. */
export function useAvailability(workloads?: string[]) {
  const query = {
    buckets: BUCKETS,
    resources: [""],
    workloads: workloads?.length === 0 ? [""] : workloads,
  };
  return useRunQuery(["availability", workloads], (api) => api.series(query)).data?.availability;
}

/** How many of each workload's pods are ready at the playhead, as "3/4". */
export function useReadyNow(workloads: string[]) {
  const { data } = usePlayheadQuery(["ready", workloads], (api, atMs) =>
    api.series({
      start_ms: atMs,
      end_ms: atMs + 1,
      buckets: 1,
      resources: [""],
      workloads: ["", ...workloads],
    }),
  );
  return (key: string) => {
    const { ready, desired } = data?.availability[key] ?? {};
    return ready && desired
      ? `${formatNumber(ready.mean[0], "0")}/${formatNumber(desired.mean[0], "0")}`
      : "";
  };
}

function WorstWorkloads() {
  const { store, overview } = useRun();
  const availability = useAvailability();
  const workloads = Object.keys(availability ?? {}).slice(0, MOST_WORKLOADS);
  const readyNow = useReadyNow(workloads);
  const left = `${(100 * usePacedPlayhead()) / (overview.end_ms || 1)}%`;
  return (
    <Section
      title="Availability"
      action={<TextButton onClick={() => store.openTab("workloads")}>All workloads</TextButton>}
    >
      <ul className={classes.bands}>
        {workloads.map((key) => (
          <li key={key}>
            <TextButton title={key} onClick={() => store.selectWorkload(key)}>
              {splitKey(key).name}
            </TextButton>
            <div>
              <AvailabilityBand figures={availability?.[key]} />
              <i style={{ left }} />
            </div>
            <span>{readyNow(key)}</span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function Availability() {
  const { overview } = useRun();
  return overview.workloads.some(({ service }) => service) ? <WorstWorkloads /> : null;
}
