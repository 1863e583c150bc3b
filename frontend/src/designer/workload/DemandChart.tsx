import { SegmentedControl, Text } from "@mantine/core";
import { useDeferredValue, useMemo, useState } from "react";
import type uPlot from "uplot";
import type { Schemas } from "../../api/client";
import { formatBytes, formatDuration, formatNumber, resourceLabel } from "../../lib/format";
import { expectedDemand, horizonMs } from "../../manifests/demand";
import type { Manifest } from "../../manifests/text";
import { usePalette, withAlpha } from "../../theme/colors";
import { axis, Chart, type ChartOptions, TIME_STEPS_MS } from "../../ui/Chart";
import { Panel } from "../../ui/Page";
import { GPU } from "../cluster/machines";

const GIB = 1024 ** 3;

interface Props {
  manifests: Manifest[];
  cluster?: Schemas["Description"]["totals"];
}

/** What the workload asks for over time, against what the cluster has. */
export function DemandChart({ manifests: latest, cluster }: Props) {
  const manifests = useDeferredValue(latest);
  const [resource, setResource] = useState("cpu");
  const nodeCount = cluster?.nodes ?? 0;
  const allocatable =
    cluster && (cluster.allocatable[resource] ?? 0) / (resource === "cpu" ? 1000 : 1);
  const { timesMs, requested, arrivalsPerMinute } = useMemo(
    () => expectedDemand(manifests, resource, { endMs: horizonMs(manifests), nodeCount }),
    [manifests, resource, nodeCount],
  );
  const [unit, format] =
    resource === "memory"
      ? [GIB, formatBytes]
      : [1, (amount: number) => `${formatNumber(amount)} ${resourceLabel(resource)}`];
  const demand = useMemo(
    (): uPlot.AlignedData => [
      timesMs,
      requested.map((amount) => amount / unit),
      timesMs.map(() => (allocatable === undefined ? null : allocatable / unit)),
    ],
    [timesMs, requested, allocatable, unit],
  );
  const arrivals = useMemo(
    (): uPlot.AlignedData => [timesMs, arrivalsPerMinute, timesMs.map(() => null)],
    [timesMs, arrivalsPerMinute],
  );
  const options = useOptions();
  const peak = Math.max(...requested);
  const verdict =
    allocatable === undefined
      ? `Requests peak at about ${format(peak)}.`
      : `Requests peak at about ${format(peak)}, ${peak > allocatable ? "above" : "within"} the cluster's ${format(allocatable)} (dashed).`;
  return (
    <Panel
      title="Demand"
      actions={
        <SegmentedControl
          size="xs"
          aria-label="Resource"
          value={resource}
          onChange={setResource}
          data={["cpu", "memory", GPU].map((value) => ({ value, label: resourceLabel(value) }))}
        />
      }
    >
      <Chart label={verdict} options={options} data={demand} height={130} />
      <Text size="xs" c="dimmed">
        {verdict} An average, before scaling, events and scheduled jobs.
      </Text>
      {arrivalsPerMinute.some(Boolean) && (
        <div>
          <Text size="xs" fw={560}>
            Arrivals, pods per minute
          </Text>
          <Chart label="Arrivals over time" options={options} data={arrivals} height={90} />
        </div>
      )}
    </Panel>
  );
}

function useOptions(): ChartOptions {
  const palette = usePalette();
  return useMemo(
    () => ({
      cursor: { show: false },
      padding: [8, 22, 0, 0],
      scales: { x: { time: false }, y: { range: (_plot, _min, max) => [0, max * 1.1 || 1] } },
      axes: [
        axis(palette, formatDuration, { incrs: TIME_STEPS_MS, size: 22, space: 70 }),
        axis(palette, formatNumber, { size: 42, space: 24 }),
      ],
      series: [
        {},
        {
          stroke: palette.accent,
          width: 2,
          fill: withAlpha(palette.accent, 0.08),
          points: { show: false },
        },
        { stroke: palette.dimmed, dash: [5, 4], points: { show: false } },
      ],
    }),
    [palette],
  );
}
