import { Loader } from "@mantine/core";
import { Ban, CircleAlert, Clock, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { formatClock, plural } from "../../lib/format";
import { EmptyState, Loading, ProblemList } from "../../ui/states";
import type { Run } from "../data/types";
import classes from "./panels.module.css";

function Notice(props: { tone: "bad" | "warning"; icon: ReactNode; children: ReactNode }) {
  return (
    <div className={classes.notice} data-tone={props.tone} role="alert">
      {props.icon}
      <div>{props.children}</div>
    </div>
  );
}

interface Props {
  run: Run;
  reconnecting: boolean;
  /** How far the results on the page go. Undefined if there are none. */
  receivedMs: number | undefined;
}

/** What is amiss with the run itself, or with the connection to it. */
export function Notices({ run, reconnecting, receivedMs }: Props) {
  const reached = receivedMs === undefined ? null : formatClock(receivedMs);
  const partial = `These results are partial: they end at ${reached}.`;
  if (reconnecting) {
    return (
      <Notice tone="warning" icon={<Loader size={14} color="currentColor" />}>
        <b>Reconnecting.</b>{" "}
        {reached ? `The page has the run up to ${reached}.` : "Nothing is lost."}
      </Notice>
    );
  }
  if (run.status === "queued" && run.workers === 0) {
    return (
      <Notice tone="warning" icon={<TriangleAlert size={15} />}>
        <b>No worker is up.</b> The run starts as soon as one is.
      </Notice>
    );
  }
  if (run.status === "failed" && reached) {
    return (
      <Notice tone="bad" icon={<CircleAlert size={15} />}>
        <b>The run failed.</b> {run.message.replace(/\.?$/, ".")} {partial}
      </Notice>
    );
  }
  if (run.status === "cancelled" && reached) {
    return (
      <Notice tone="warning" icon={<Ban size={15} />}>
        <b>The run was cancelled.</b> {partial}
      </Notice>
    );
  }
  return null;
}

/** Stands in for the timeline until there are results, or if there never will be. */
export function NothingYet({ run }: { run: Run }) {
  if (run.chunks > 0) return <Loading label="Loading the results" />;
  if (run.status === "running") return <Loading label="Starting the simulation" />;
  if (run.status === "queued") {
    const ahead = (run.queue_position ?? 1) - 1;
    return (
      <EmptyState icon={Clock} title="Waiting for a worker">
        {ahead ? `${plural(ahead, "run is", "runs are")} ahead of this one.` : "This run is next."}
      </EmptyState>
    );
  }
  if (run.status === "cancelled") {
    return <EmptyState icon={Ban} title="The run was cancelled before it had results" />;
  }
  return (
    <EmptyState icon={CircleAlert} title="The run could not start">
      {run.problems.length ? <ProblemList problems={run.problems} /> : run.message}
    </EmptyState>
  );
}
