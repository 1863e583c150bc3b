import { SegmentedControl, Text } from "@mantine/core";
import { useMemo, useState } from "react";
import type uPlot from "uplot";
import type { Schemas } from "../../api/client";
import { formatAmount, formatDuration, formatNumber, resourceLabel } from "../../lib/format";
import { usePalette, withAlpha } from "../../theme/colors";
import { axis, Chart, type ChartOptions, TIME_STEPS_MS } from "../../ui/Chart";
import { Panel } from "../../ui/Page";
import { GPU } from "../cluster/machines";

/** What the chart's axis counts in: cores and GiB. */
const UNITS: Record<string, number> = { cpu: 1000, memory: 1024 ** 3 };

interface Props {
  demand: Schemas["Demand"];
  capacity: Schemas["Capacity"];
  /** Why the chart is not that of the design as it stands. */
  outdated?: string;
}

/** What the workload asks for over time, against what the cluster has. */
export function DemandChart({ demand, capacity, outdated }: Props) {
  const [resource, setResource] = useState("cpu");
  const { times_ms: timesMs, arrivals_per_minute: arrivalsPerMinute } = demand;
  const requested = demand.requested[resource];
  const most = capacity.most_nodes ? (capacity.most_allocatable[resource] ?? 0) : undefined;
  const lines = useMemo((): uPlot.AlignedData => {
    const unit = UNITS[resource] ?? 1;
    return [
      timesMs,
      timesMs.map((_, step) => (requested?.[step] ?? 0) / unit),
      timesMs.map(() => (most === undefined ? null : most / unit)),
    ];
  }, [timesMs, requested, most, resource]);
  const arrivals = useMemo(
    (): uPlot.AlignedData => [timesMs, arrivalsPerMinute, timesMs.map(() => null)],
    [timesMs, arrivalsPerMinute],
  );
  const options = useOptions();
  const peak = Math.max(0, ...(requested ?? []));
  const amount = (figure: number) =>
    formatAmount(resource, figure) + (resource === "memory" ? "" : ` ${resourceLabel(resource)}`);
  const grown = capacity.most_nodes > capacity.nodes ? " when fully scaled up" : "";
  const against =
    most === undefined
      ? ""
      : `, ${peak > most ? "above" : "within"} the cluster's ${amount(most)}${grown} (dashed)`;
  const verdict = `Requests peak at about ${amount(peak)}${against}.`;
  return (
    <Panel
      title="Demand"
      hint={outdated}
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
      <Chart label={verdict} options={options} data={lines} height={130} />
      <Text size="xs" c="dimmed">
        {verdict} Streams count at their average. Autoscalers and events are left out.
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
