import { Group, Text, VisuallyHidden } from "@mantine/core";
import { ArrowDown, ArrowUp } from "lucide-react";
import type { ReactNode } from "react";
import { seriesColor, usePalette } from "../theme/colors";
import type { Metric } from "./metrics";

/** A difference from the baseline. Better and worse are said in words, not by colour alone. */
export function Delta({ metric, by }: { metric: Pick<Metric, "format" | "better">; by: number }) {
  const size = metric.format(Math.abs(by));
  if (size === metric.format(0)) return null;
  const Arrow = by < 0 ? ArrowDown : ArrowUp;
  const verdict = metric.better && (by < 0 === (metric.better === "lower") ? "better" : "worse");
  const color = verdict ? { better: "var(--good)", worse: "var(--bad)" }[verdict] : "dimmed";
  return (
    <Text span size="xs" c={color} ml={8} textWrap="nowrap">
      <Arrow size={12} style={{ verticalAlign: -2 }} />
      <VisuallyHidden>{by < 0 ? "down" : "up"}</VisuallyHidden> {size} {verdict}
    </Text>
  );
}

/** Lines differ in their dashes too, which also shows two that lie on top of each other. */
export const dashOf = (index: number) => [[], [6, 3], [2, 3], [9, 3, 2, 3]][index % 4] ?? [];

/** A name beside a sample of its line in the charts. */
export function Keyed({ index, children }: { index: number; children: ReactNode }) {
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
