import { useDebouncedValue } from "@mantine/hooks";
import {
  formatClock,
  formatDuration,
  formatMoney,
  formatNumber,
  formatPercent,
  formatSeconds,
  resourceLabel,
} from "../../lib/format";
import { useRunQuery } from "../data/queries";
import { Loaded, TextButton } from "../parts";
import { useRun } from "../session";
import { spanMs, type TimeRange } from "../view/range";
import { Facts, Section } from "./parts";

const counts = (figures: Record<string, number>) =>
  Object.entries(figures)
    .filter(([, count]) => count)
    .map(([name, count]) => `${formatNumber(count)} ${name.replace("oom_", "OOM ")}`)
    .join(", ") || "None";

export function RangeDetails({ range }: { range: TimeRange }) {
  const { store } = useRun();
  const [settled] = useDebouncedValue(range, 120);
  const statistics = useRunQuery(["statistics", settled], (api) =>
    api.statistics(Math.round(settled.startMs), Math.round(settled.endMs)),
  );
  return (
    <Section
      kind="Range"
      title={`${formatClock(range.startMs)} to ${formatClock(range.endMs)}`}
      action={<TextButton onClick={() => store.fit(range)}>Zoom to it</TextButton>}
      onClose={() => store.set({ brush: null })}
    >
      <Loaded query={statistics}>
        {({
          created,
          bound,
          succeeded,
          failed,
          disruptions,
          wait_seconds: waits,
          resources,
          cost,
        }) => (
          <Facts
            facts={[
              ["Length", formatDuration(spanMs(range))],
              ["Pods", counts({ created, placed: bound, succeeded, failed })],
              ["Disruptions", counts(disruptions)],
              [
                "Wait",
                waits.p95 !== null &&
                  `p95 ${formatSeconds(waits.p95)}, longest ${formatSeconds(waits.max)}`,
              ],
              ...Object.entries(resources)
                .filter(([name]) => name !== "pods")
                .map(([name, figures]): [string, string] => [
                  resourceLabel(name),
                  `${formatPercent(figures.requested_mean, "None")} requested${figures.used_mean === null ? "" : `, ${formatPercent(figures.used_mean)} used`}`,
                ]),
              ["Cost", formatMoney(cost)],
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
