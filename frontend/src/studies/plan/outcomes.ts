import type { Schemas } from "../../api/client";
import { capitalize } from "../../lib/format";

export type Trial = Schemas["PlanTrial"];

/** What came of one count of nodes, over its undisturbed run and each outage that was tried. */
export interface Outcome {
  count: number;
  undisturbed: Trial;
  /** The first trial that missed the goal. */
  failure?: Trial;
  finished: boolean;
  outages: number;
}

export function outcomesOf({ trials }: Schemas["PlanCandidate"]): Outcome[] {
  return trials
    .filter((trial) => trial.case === null)
    .map((undisturbed) => {
      const all = trials.filter(({ count }) => count === undisturbed.count);
      return {
        count: undisturbed.count,
        undisturbed,
        failure: all.find(({ passed }) => passed === false),
        finished: all.every(({ passed }) => passed !== null),
        outages: all.length - 1,
      };
    })
    .sort((a, b) => a.count - b.count);
}

export const describeFailure = (trial: Trial) =>
  capitalize(`${trial.case ? `Without ${trial.case}: ` : ""}${trial.failures.join("; ")}`);
