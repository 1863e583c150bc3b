import type { Schemas } from "../../api/client";

export type Run = Schemas["Run"];
export type Overview = Schemas["Overview"];
export type Mark = Schemas["Mark"];
export type Summary = Schemas["SummaryView"];
export type Timeline = Schemas["Timeline"];
export type Bars = Schemas["Bars"];
export type Series = Schemas["Series"];
export type Band = Schemas["Band"];
export type Utilization = Schemas["Utilization"];
export type PodRow = Schemas["PodRow"];
export type NodeRow = Schemas["NodeRow"];
export type EventRow = Schemas["EventRow"];
export type Story = Schemas["Story"];
export type Explanation = Schemas["ExplanationView"];
export type BarState = Schemas["SegmentColumns"]["state"][number];
export type Outcome = NonNullable<Story["outcome"]>;
export type NodeState = NodeRow["state"];
