import { formatMoney, formatSeconds } from "../../lib/format";
import { useSummary } from "../data/queries";
import type { Summary } from "../data/types";
import { splitKey } from "../looks";
import { lowestAtMs } from "../panels/verdict";
import { Dimmed, TimeLink } from "../parts";
import { useRun } from "../session";
import { AvailabilityBand, useAvailability, useReadyNow } from "./Availability";
import { Facts, PodList, Section } from "./parts";

export function Lowest({ figures }: { figures: Summary["workloads"][string] }) {
  const atMs = lowestAtMs(figures);
  if (figures.ready_min === null) return <Dimmed>Never fully ready</Dimmed>;
  return (
    <>
      {figures.ready_min} of {figures.desired_at_min}
      {atMs !== undefined && figures.ready_min < figures.desired_at_min && (
        <>
          {" at "}
          <TimeLink atMs={atMs} />
        </>
      )}
    </>
  );
}

export function WorkloadDetails({ workload }: { workload: string }) {
  const { store, overview } = useRun();
  const { namespace, kind, name } = splitKey(workload);
  const served = overview.workloads.some(({ key, service }) => service && key === workload)
    ? [workload]
    : [];
  const summary = useSummary(false).data;
  const figures = summary?.workloads[workload];
  const band = useAvailability(served)?.[workload];
  const readyNow = useReadyNow(served);
  return (
    <>
      <Section kind="Workload" title={name} onClose={() => store.deselect()}>
        <Facts
          facts={[
            ["Kind", kind],
            ["Namespace", namespace],
            ["Ready", readyNow(workload)],
            ["Lowest", figures && <Lowest figures={figures} />],
            [
              "With no pod ready",
              figures?.unavailable_seconds && formatSeconds(figures.unavailable_seconds),
            ],
            ["Cost", summary && formatMoney(summary.cost_breakdown?.workloads[workload])],
          ]}
        />
        {band && <AvailabilityBand figures={band} />}
      </Section>
      <PodList filter={{ workload }} />
    </>
  );
}
