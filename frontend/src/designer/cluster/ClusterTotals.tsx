import { Divider, Progress, Text } from "@mantine/core";
import { formatBytes, formatMoney, formatNumber, NOT_PROVIDED, plural } from "../../lib/format";
import type { Manifest } from "../../manifests/text";
import { Figures, Panel } from "../../ui/Page";
import { Row } from "../forms/inputs";
import { capacityOf } from "./capacity";

const HOURS_PER_MONTH = 730;
const ZONES_SHOWN = 8;

export function ClusterTotals({ manifests }: { manifests: Manifest[] }) {
  const { nodes, mostNodes, cpu, memoryBytes, gpus, pricePerHour, unpricedNodes, zones } =
    capacityOf(manifests);
  const price = (hours: number) =>
    pricePerHour === undefined ? (
      <Text span size="sm" c="dimmed">
        {NOT_PROVIDED}
      </Text>
    ) : (
      formatMoney(pricePerHour * hours)
    );
  const fullest = Math.max(1, ...zones.map(([, count]) => count));
  const notes = [
    mostNodes > nodes && `It may scale up to ${plural(mostNodes, "node")}.`,
    pricePerHour !== undefined &&
      unpricedNodes > 0 &&
      `The price leaves out ${plural(unpricedNodes, "node")}.`,
  ].filter(Boolean);
  return (
    <Panel title="Allocatable" hint={notes.join(" ")}>
      <Figures
        figures={[
          ["Nodes", formatNumber(nodes)],
          ["Per hour", price(1)],
          ["Per month", price(HOURS_PER_MONTH)],
          ["CPU", formatNumber(cpu)],
          ["Memory", formatBytes(memoryBytes)],
          ["GPUs", formatNumber(gpus)],
        ]}
      />
      {zones.length > 0 && <Divider label="Nodes by zone" labelPosition="left" />}
      {zones.slice(0, ZONES_SHOWN).map(([zone, count]) => (
        <Row key={zone} columns="92px 1fr 40px">
          <Text size="xs" truncate>
            {zone}
          </Text>
          <Progress
            mt={5}
            size={6}
            aria-hidden
            color="var(--pod-running)"
            value={(100 * count) / fullest}
          />
          <Text size="xs" ta="right">
            {formatNumber(count)}
          </Text>
        </Row>
      ))}
      {zones.length > ZONES_SHOWN && (
        <Text size="xs" c="dimmed">
          And {plural(zones.length - ZONES_SHOWN, "more zone")}.
        </Text>
      )}
    </Panel>
  );
}
