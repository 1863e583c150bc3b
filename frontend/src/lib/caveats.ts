import type { Schemas } from "../api/client";
import { formatNumber } from "./format";

/** What a run's summary and a study's answer both say of what they leave out and assume. */
export type Caveats = Pick<Schemas["SummaryView"], "complete" | "missing" | "assumptions">;

const NAMES_LISTED = 3;

function withNames(text: string, names: string[], count: number): string {
  if (!names.length) return text;
  const more = count > NAMES_LISTED ? ` and ${formatNumber(count - NAMES_LISTED)} more` : "";
  return `${text} (${names.slice(0, NAMES_LISTED).join(", ")}${more})`;
}

/** One line for each text, with the first few objects that it is about. */
export function missingLines({ missing }: Caveats): string[] {
  return [...new Set(missing?.map(({ text }) => text))].map((text) => {
    const alike = (missing ?? []).filter((each) => each.text === text);
    const objects = alike.map(({ object }) => object);
    const count = alike.reduce((sum, each) => sum + each.count, 0);
    return withNames(text, objects, count);
  });
}

export const assumptionLines = ({ assumptions }: Caveats): string[] =>
  (assumptions ?? []).map(({ text, objects, count }) => withNames(text, objects, count));

/** What is missing is among the warnings too. */
export const otherWarnings = (warnings: string[], { missing }: Caveats): string[] =>
  warnings.filter((warning) => !missing?.some(({ text }) => warning.startsWith(text)));
