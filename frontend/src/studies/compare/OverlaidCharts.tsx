import { Group, SimpleGrid, Text } from "@mantine/core";
import { useQueries } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import type uPlot from "uplot";
import { api, type Schemas, unwrap } from "../../api/client";
import {
  formatDuration,
  formatMoney,
  formatNumber,
  formatPercent,
  resourceLabel,
} from "../../lib/format";
import { seriesColor, usePalette } from "../../theme/colors";
import { axis, Chart, type ChartOptions, TIME_STEPS_MS } from "../../ui/Chart";
import { Panel } from "../../ui/Page";
import { ErrorState, Loading } from "../../ui/states";
import { dashOf, LegendEntry } from "./LegendEntry";

type Series = Schemas["Series"];
type Values = (number | null)[];

interface Measure {
  title: string;
  format: typeof formatNumber;
  read: (series: Series) => Values | null | undefined;
  whole?: boolean;
}

const BUCKETS = 240;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6].flatMap((power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
);

const ratio = (parts: Values = [], wholes: Values = []) =>
  parts.map((part, index) => (part !== null && wholes[index] ? part / wholes[index] : null));

/** Over the worst-off workloads, which are those that the server sends. */
function notReady({ availability, buckets }: Series): Values {
  return Array.from({ length: buckets }, (_, index) =>
    Object.values(availability).reduce(
      (sum, { desired, ready }) =>
        sum + Math.max(0, (desired.mean[index] ?? 0) - (ready.mean[index] ?? 0)),
      0,
    ),
  );
}

function measuresFor(all: Series[]): Measure[] {
  const gpu = all
    .flatMap(({ resources }) => Object.keys(resources))
    .find((name) => name.endsWith("/gpu"));
  const requested = (resource: string): Measure => ({
    title: `${resourceLabel(resource)} requested`,
    format: formatPercent,
    read: ({ resources: { [resource]: each } }) =>
      ratio(each?.requested.mean, each?.allocatable.mean),
  });
  const measures: Measure[] = [
    {
      title: "Pending pods",
      format: formatNumber,
      whole: true,
      read: ({ pending }) => pending.max,
    },
    all.some(({ availability }) => Object.keys(availability).length)
      ? { title: "Replicas not ready", format: formatNumber, whole: true, read: notReady }
      : {
          title: "Running pods",
          format: formatNumber,
          whole: true,
          read: ({ running }) => running.mean,
        },
    requested("cpu"),
    requested(gpu ?? "memory"),
    {
      title: "Ready nodes",
      format: formatNumber,
      whole: true,
      read: ({ ready_nodes }) => ready_nodes.min,
    },
    { title: "Cost so far", format: formatMoney, read: ({ cost }) => cost },
  ];
  return measures.filter(({ read }) => all.some((series) => read(series)?.length));
}

export interface Line {
  runId: number;
  label: string;
}

/** Several runs over the same time axis, a chart for each measure. */
export function OverlaidCharts({ lines, endMs }: { lines: Line[]; endMs: number }) {
  const query = {
    end_ms: Math.max(1000, Math.ceil(endMs)),
    buckets: BUCKETS,
  };
  const { all, error } = useQueries({
    queries: lines.map(({ runId: id }) => ({
      queryKey: ["runs", id, "overlay", endMs],
      queryFn: () =>
        unwrap(api.GET("/api/v1/runs/{id}/series", { params: { path: { id }, query } })),
      staleTime: Infinity,
    })),
    combine: (results) => ({
      all: results.flatMap(({ data }) => data ?? []),
      error: results.find((result) => result.error)?.error,
    }),
  });
  if (error) return <ErrorState error={error} />;
  if (all.length < lines.length) return <Loading label="Loading the charts" />;
  return (
    <SimpleGrid cols={{ base: 1, sm: 2, md: 3 }}>
      {measuresFor(all).map((measure) => (
        <Overlay key={measure.title} measure={measure} all={all} lines={lines} />
      ))}
    </SimpleGrid>
  );
}

function Overlay({ measure, all, lines }: { measure: Measure; all: Series[]; lines: Line[] }) {
  const { title, format, read, whole } = measure;
  const palette = usePalette();
  const [hovered, setHovered] = useState<number | null>(null);
  const times = Array.from(
    { length: Math.max(...all.map(({ buckets }) => buckets)) },
    (_, index) => index * (all[0]?.bucket_ms ?? 0),
  );
  const data: uPlot.AlignedData = [
    times,
    ...all.map(read).map((values) => times.map((_, index) => values?.[index] ?? null)),
  ];
  const count = all.length;
  const options = useMemo(
    (): ChartOptions => ({
      padding: [8, 22, 0, 0],
      cursor: { y: false, sync: { key: "overlay" }, drag: { x: false } },
      scales: { x: { time: false }, y: { range: (_plot, _min, max) => [0, max * 1.08 || 1] } },
      axes: [
        axis(palette, formatDuration, { incrs: TIME_STEPS_MS, size: 24, space: 76 }),
        axis(palette, format, { size: 54, space: 28, ...(whole && { incrs: WHOLE_STEPS }) }),
      ],
      series: [
        {},
        ...Array.from({ length: count }, (_, index) => ({
          stroke: seriesColor(palette, index),
          dash: dashOf(index).map((length) => length * devicePixelRatio),
          width: 1.75,
          points: { show: false },
        })),
      ],
      hooks: { setCursor: [({ cursor }) => setHovered(cursor.idx ?? null)] },
    }),
    [palette, count, format, whole],
  );
  const moment = hovered !== null && (
    <Text size="xs" c="dimmed">
      at {formatDuration(times[hovered])}
    </Text>
  );
  return (
    <Panel title={title} actions={moment}>
      <Chart
        label={`${title} over time, for each run`}
        options={options}
        data={data}
        height={150}
      />
      <Group gap="2px 14px">
        {lines.map(({ runId, label }, index) => (
          <LegendEntry key={runId} index={index}>
            <Text size="xs" truncate maw={150} title={label}>
              {hovered === null ? label : format(data[index + 1]?.[hovered], "–")}
            </Text>
          </LegendEntry>
        ))}
      </Group>
    </Panel>
  );
}
