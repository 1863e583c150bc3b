import { Badge, Group } from "@mantine/core";
import type { Schemas } from "../api/client";
import { formatNumber } from "../lib/format";
import { Finding } from "./Checks";

/** Which kinds of object an input holds, and which of them play no part in a simulation. */
export function Contents({ description }: { description: Schemas["Description"] }) {
  const { understood, skipped } = description;
  return (
    <>
      <Finding look={Object.keys(understood).length ? "good" : "info"} title="Understood">
        <Counts counts={understood} color="brand" />
      </Finding>
      {Object.keys(skipped).length > 0 && (
        <Finding look="info" title="Skipped by the simulation">
          <Counts counts={skipped} color="gray" />
        </Finding>
      )}
    </>
  );
}

function Counts({ counts, color }: { counts: Record<string, number>; color: string }) {
  return (
    <Group gap={6}>
      {Object.keys(counts).length === 0 && "Nothing"}
      {Object.entries(counts).map(([kind, count]) => (
        <Badge key={kind} color={color} fz="xs">
          {formatNumber(count)} {kind}
        </Badge>
      ))}
    </Group>
  );
}
