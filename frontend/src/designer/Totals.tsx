import { Group, Progress, Text } from "@mantine/core";
import type { Schemas } from "../api/client";
import { formatAmount, formatNumber, resourceLabel } from "../lib/format";
import { Figures } from "../ui/Page";
import { GPU } from "./cluster/machines";

/** What an input's pods ask for, against what its nodes have. */
export function Totals({ description }: { description: Schemas["Description"] }) {
  const { nodes, pods, allocatable, requested } = description.totals;
  const resources = ["cpu", "memory", GPU].filter((name) => allocatable[name] || requested[name]);
  return (
    <>
      <Figures
        figures={[
          ["Nodes", formatNumber(nodes)],
          ["Pods in all", formatNumber(pods)],
        ]}
      />
      {resources.map((resource) => {
        const [has, wants] = [allocatable[resource] ?? 0, requested[resource] ?? 0];
        return (
          <div key={resource}>
            <Group justify="space-between" mb={3}>
              <Text size="xs" fw={560}>
                {resourceLabel(resource)}
              </Text>
              <Text size="xs" c="dimmed">
                {formatAmount(resource, wants)} requested of {formatAmount(resource, has)}
              </Text>
            </Group>
            <Progress
              size={6}
              aria-label={`${resourceLabel(resource)} requested`}
              color={wants > has ? "var(--pod-pending)" : "var(--pod-running)"}
              value={Math.min(100, (100 * wants) / (has || 1))}
            />
          </div>
        );
      })}
      {pods > 0 && (
        <Text size="xs" c="dimmed">
          Requests are at their expected peak, and nodes as they are before any scaling.
        </Text>
      )}
    </>
  );
}
