import { Group } from "@mantine/core";
import type { ReactNode } from "react";
import { seriesColor, usePalette } from "../../theme/colors";

/** Lines differ in their dashes too, which also shows two that lie on top of each other. */
export const dashOf = (index: number) => [[], [6, 3], [2, 3], [9, 3, 2, 3]][index % 4] ?? [];

/** A name beside a sample of its line in the charts. */
export function LegendEntry({ index, children }: { index: number; children: ReactNode }) {
  const color = seriesColor(usePalette(), index);
  return (
    <Group gap={6} wrap="nowrap">
      <svg width={20} height={4} aria-hidden="true" style={{ flex: "none" }}>
        <line
          x2={20}
          y1={2}
          y2={2}
          stroke={color}
          strokeWidth={3}
          strokeDasharray={dashOf(index).join(" ")}
        />
      </svg>
      {children}
    </Group>
  );
}
