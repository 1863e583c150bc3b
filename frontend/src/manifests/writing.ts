/** New values as YAML that the server reads back as they were. */
import { type Context, isPrintable, writeScalar } from "./scalars";
import { entriesOf, isRecord } from "./values";

/** On one line, with brackets. */
export function inline(value: unknown, context: Context): string {
  const inside = context === "block" ? "flow" : context;
  if (Array.isArray(value)) return `[${value.map((each) => inline(each, inside)).join(", ")}]`;
  if (!isRecord(value)) return writeScalar(value, context);
  return `{${entriesOf(value)
    .map(([key, each]) => `${writeScalar(key, inside)}: ${inline(each, inside)}`)
    .join(", ")}}`;
}

const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

/** What follows a key's colon on its line, and the lines below, as far in as the key is. */
export function afterKey(value: unknown): [head: string, below: string[]] {
  if (typeof value === "string" && value.includes("\n") && /^\S(.*\S)?\n?$/s.test(value)) {
    const lines = value.trimEnd().split("\n");
    if (lines.every(isPrintable)) return [value.endsWith("\n") ? "|" : "|-", indented(lines)];
  }
  if (Array.isArray(value) && value.length) return ["", value.flatMap(itemLines)];
  const entries = isRecord(value) ? entriesOf(value) : [];
  if (entries.length === 0) return [inline(value, "block"), []];
  return ["", indented(entries.flatMap(([key, each]) => entryLines(key, each)))];
}

export function entryLines(key: string, value: unknown): string[] {
  const [head, below] = afterKey(value);
  return [`${writeScalar(key, "block")}: ${head}`.trimEnd(), ...below];
}

export function itemLines(value: unknown): string[] {
  const [first, ...others] = blockLines(value);
  return [`- ${first}`, ...indented(others)];
}

function blockLines(value: unknown): string[] {
  const lines = isRecord(value)
    ? entriesOf(value).flatMap(([key, each]) => entryLines(key, each))
    : Array.isArray(value)
      ? value.flatMap(itemLines)
      : [];
  return lines.length ? lines : [inline(value, "block")];
}

export const toYaml = (value: unknown) => `${blockLines(value).join("\n")}\n`;
