import { Anchor } from "@mantine/core";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { Finding } from "../../designer/Checks";
import { capitalize } from "../../lib/format";

const BUDGETS = {
  met: "Its disruption budget is still met.",
  broken: "Its disruption budget is not met.",
  none: "It has no disruption budget.",
};

/** A workload that lacks pods whatever the count. */
export function SetAside({ object, case: outage, text, budget, run }: Schemas["SetAside"]) {
  return (
    <Finding look={budget === "met" ? "info" : "warning"} title={`Set aside: ${object}`}>
      <div>
        {outage ? capitalize(text) : text}. {BUDGETS[budget ?? "none"]}{" "}
        {run !== null && (
          <Anchor component={Link} href={`/runs/${run}`} inherit underline="always">
            See its run
          </Anchor>
        )}
      </div>
    </Finding>
  );
}
