/** What a preview has found, and how much was checked. A tick is for no finding in a whole check. */
import type { Preview } from "../api/preview";
import { capitalize, formatAmount, formatSeconds, resourceLabel } from "../lib/format";

export interface Note {
  look: "good" | "info" | "warning";
  title: string;
  lines: string[];
}

export function notesOn(preview: Preview): Note[] {
  const doubts = doubtsAbout(preview).filter(({ lines }) => lines.length > 0);
  const limit = whatWasNotChecked(preview);
  if (limit) return [...doubts, limit];
  if (doubts.length > 0 || preview.warnings.length > 0) return doubts;
  const checked = preview.demand?.pods
    ? "A trial run, in which no node fails, left nothing stuck."
    : "The nodes are valid. There are no pods to try on them.";
  return [{ look: "good", title: "No problems found", lines: [checked] }];
}

function doubtsAbout({ unfit, trial, capacity, demand, description }: Preview): Note[] {
  const doubt = (title: string, lines: string[] = []): Note => ({ look: "warning", title, lines });
  const { NodePool: pools, Node: nodes } = description?.understood ?? {};
  const excess = Object.entries(capacity?.most_nodes ? (demand?.requested ?? {}) : {}).flatMap(
    ([resource, amounts]) => {
      const [peak, most] = [Math.max(...amounts), capacity?.most_allocatable[resource] ?? 0];
      const [asked, offered] = [formatAmount(resource, peak), formatAmount(resource, most)];
      return peak > most
        ? [`${resourceLabel(resource)}: ${asked} at the peak, of ${offered}.`]
        : [];
    },
  );
  const waiting = trial?.finished
    ? "Stuck at the end of a trial run"
    : `Waiting when the trial run was cut short, at ${formatSeconds(trial?.until_seconds)}`;
  return [
    doubt(
      "There are no nodes",
      pools && !nodes && !capacity?.most_nodes ? ["Every pool has 0."] : [],
    ),
    doubt(
      "Pods that would never start",
      unfit.map(({ object, message }) => `${object}: ${message}`),
    ),
    doubt("More is requested than the nodes have", excess),
    // Those that never start would be named twice.
    doubt(waiting, unfit.length ? [] : trial?.stuck),
    doubt("Expectations that fail in a trial run", trial?.unmet),
    doubt(
      "A run would be incomplete",
      trial?.complete === false ? ["What is not simulated could change what fits."] : [],
    ),
    doubt("Noticed in a trial run", trial?.warnings.map(capitalize)),
  ];
}

function whatWasNotChecked({ trial, demand, description }: Preview): Note | undefined {
  const info = (title: string, line: string): Note => ({ look: "info", title, lines: [line] });
  const { NodePool: pools, Node: nodes } = description?.understood ?? {};
  if (!pools && !nodes) {
    return info(
      "Not tried on any nodes",
      "The text is valid, but it takes nodes to see what fits.",
    );
  }
  if (trial?.finished || (trial && !trial.until_seconds && trial.warnings.length)) return undefined;
  if (trial) {
    const span = formatSeconds(trial.until_seconds);
    return info(`Only the first ${span} was tried`, "Launch it to see the rest.");
  }
  if (!demand?.pods) return undefined;
  return info("The pods were not placed", "Launch it to see whether they all fit together.");
}
