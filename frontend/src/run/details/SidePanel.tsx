import { formatClock } from "../../lib/format";
import shared from "../run.module.css";
import { useMoment, useView } from "../session";
import { Availability } from "./Availability";
import classes from "./details.module.css";
import { HeatMap } from "./HeatMap";
import { NodeDetails } from "./NodeDetails";
import { PendingQueue } from "./PendingQueue";
import { PodDetails } from "./PodDetails";
import { RangeDetails } from "./RangeDetails";
import { WorkloadDetails } from "./WorkloadDetails";

function Cluster() {
  return (
    <>
      <HeatMap title={`Nodes at ${formatClock(useMoment())}`} />
      <PendingQueue />
      <Availability />
    </>
  );
}

/** Tells of whatever is selected, and else of the whole cluster at the playhead. */
export function SidePanel() {
  const [pod, podAtMs] = [useView("pod"), useView("podAtMs")];
  const [node, workload, brush] = [useView("node"), useView("workload"), useView("brush")];
  const selected = pod ?? node ?? workload;
  return (
    <section
      className={`${shared.panel} ${classes.side}`}
      aria-label="Details"
      data-details
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
    >
      <span className={shared.unseen} role="status">
        {selected && `Selected ${selected}`}
      </span>
      {brush && <RangeDetails range={brush} />}
      {pod && <PodDetails key={pod} podKey={pod} meantAtMs={podAtMs} />}
      {!pod && node && <NodeDetails key={node} name={node} />}
      {!pod && !node && workload && <WorkloadDetails key={workload} workload={workload} />}
      {!selected && <Cluster />}
    </section>
  );
}
