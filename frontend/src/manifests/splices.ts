/** The smallest changes of text that replace, add or remove one entry of a map or a list. */
import { isScalar, isSeq } from "yaml";
import {
  type Collection,
  type Entry,
  endOf,
  entriesIn,
  isBlock,
  lineEnd,
  lineStart,
  nextLine,
  startsLine,
} from "./entries";
import { type Context, isPrintable, quote, writeScalar } from "./scalars";
import { afterKey, entryLines, inline, itemLines } from "./writing";

export type Splice = [from: number, to: number, text: string];

export function spliced(source: string, splices: Splice[]): string {
  return splices
    .toSorted((a, b) => a[0] - b[0])
    .reduceRight(
      (text, [from, to, insert]) => text.slice(0, from) + insert + text.slice(to),
      source,
    );
}

/** What the server takes for JSON, into which nothing but JSON may be written. */
export const isJson = (source: string) => /^(---)?\s*(\[\s*)?\{\s*"/.test(source);

export class Splicer {
  private readonly entries: Entry[];
  private readonly context: Context;
  private readonly newline: string;

  /** With `oneLine`, a new value takes no lines of its own. */
  constructor(
    private readonly source: string,
    private readonly collection: Collection,
    private readonly oneLine: boolean,
  ) {
    this.entries = entriesIn(source, collection);
    this.context = isJson(source) ? "json" : collection.flow ? "flow" : "block";
    this.newline = source.includes("\r\n") ? "\r\n" : "\n";
  }

  replace(index: number, value: unknown): Splice[] {
    const { source } = this;
    const entry = this.entries[index] as Entry;
    const { value: old, lead, props, end } = entry;
    const spread = this.context === "block" && !this.oneLine && !isSeq(this.collection);
    const wasInline = old && "items" in old && old.flow && old.items.length > 0;
    const block = spread && !wasInline ? afterKey(value) : undefined;
    const [head, below] = block?.[1].length ? block : [this.like(entry, value), []];
    const lines = this.indent(below, entry);
    // An anchor may stay where it is, but a tag would change how the new value is read.
    const from = props.some(({ type }) => type === "tag") ? props[0]?.offset : undefined;
    const afterProps = props.at(-1) ? endOfProps(entry) : lead;
    if (endOf(source, old) === undefined || !old) {
      const at = from ?? end;
      const gap = lead === undefined && entry.key ? ": " : from === undefined && head ? " " : "";
      return [[at, end, gap + head], this.afterLine(end, lines)];
    }
    if (isBlock(old) && afterProps !== undefined && startsLine(source, old.range[0])) {
      const first = entriesIn(source, old)[0] as Entry;
      return [
        [from ?? afterProps, afterProps, head && ` ${head}`],
        [lineEnd(source, lineStart(source, first.start) - 2), lineEnd(source, end), lines],
      ];
    }
    const start = from ?? old.range[0];
    const begins = head ? start : source.slice(0, start).replace(/[ \t]+$/, "").length;
    if (isScalar(old) && old.type?.startsWith("BLOCK")) {
      const header = old.range[0] + source.slice(old.range[0]).search(/\s|$/);
      return [
        [begins, header, head],
        [lineEnd(source, header), end, lines],
      ];
    }
    return [[begins, end, head], this.afterLine(end, lines)];
  }

  /** `key` is undefined for a list. */
  insert(index: number, key: string | undefined, value: unknown): Splice[] {
    const { context } = this;
    const [previous, next] = [this.entries[index - 1], this.entries[index]];
    const prefix = key === undefined ? "" : `${writeScalar(key, context)}: `;
    const text = prefix + (value === null && context === "block" ? "" : inline(value, context));
    if (this.collection.flow) return this.insertInBrackets(previous, next, text);
    let lines = key === undefined ? itemLines(value) : entryLines(key, value);
    if (this.oneLine) lines = [key === undefined ? `- ${text}` : text];
    if (previous) return [this.afterLine(previous.end, this.indent(lines, previous))];
    const { start } = next as Entry;
    return [[start, start, this.indent([...lines, ""], next as Entry).trimStart()]];
  }

  /** The comment beside an entry goes with it. Those on lines of their own stay. */
  remove(index: number): Splice[] {
    const { source } = this;
    const { start, end } = this.entries[index] as Entry;
    const [previous, next] = [this.entries[index - 1], this.entries[index + 1]];
    const alone = startsLine(source, start) && /^\s*,?\s*(#.*)?$/.test(this.restOfLine(end));
    const lines: Splice = [lineStart(source, start), nextLine(source, end), ""];
    if (!this.collection.flow) {
      if (alone) return [lines];
      // It shares its line with the dash before it, where the next entry now moves.
      const gap = source.slice(lineEnd(source, end), next?.start);
      return [[start, gap.trim() || !next ? lineEnd(source, end) : next.start, ""]];
    }
    const comma = this.commaAfter(end);
    if (comma !== undefined) {
      if (alone && comma < lines[1]) return [lines];
      const spaces = source.slice(comma + 1).search(/[^ ]|$/);
      const gap = /^ *#/.test(source.slice(comma + 1)) ? 0 : spaces;
      return [
        [start, end, ""],
        [comma, comma + 1 + gap, ""],
      ];
    }
    const before = previous && this.commaAfter(previous.end);
    if (before === undefined) return [alone ? lines : [start, end, ""]];
    if (/^, *$/.test(source.slice(before, start))) return [[before, end, ""]];
    return [[before, before + 1, ""], alone && before < lines[0] ? lines : [start, end, ""]];
  }

  rename(index: number, name: string): Splice[] {
    const [from = 0, to = 0] = this.entries[index]?.key?.range ?? [];
    return [[from, to, writeScalar(name, this.context)]];
  }

  /** Whether a comment is written in the entry, beside it or just above it. */
  hasComment(index: number): boolean {
    const { start, end } = this.entries[index] as Entry;
    const line = lineStart(this.source, start);
    const above = this.source.slice(lineStart(this.source, Math.max(0, line - 1)), line);
    const isBelowOne = startsLine(this.source, start) && /^\s*#/.test(above);
    return isBelowOne || /\s#/.test(this.source.slice(start, lineEnd(this.source, end)));
  }

  private insertInBrackets(previous: Entry | undefined, next: Entry | undefined, text: string) {
    const at = (offset: number, insert: string): Splice => [offset, offset, insert];
    if (!previous) {
      return [next ? at(next.start, `${text}, `) : at(this.collection.range[0] + 1, text)];
    }
    const rest = this.restOfLine(previous.end);
    if (!startsLine(this.source, previous.start) || !/^\s*,?\s*(#.*)?$/.test(rest)) {
      return [at(previous.end, `, ${text}`)];
    }
    const comma = /^\s*,/.test(rest) ? "," : "";
    const line = this.afterLine(previous.end, this.indent([text + comma], previous));
    return comma ? [line] : [at(previous.end, ","), line];
  }

  /** On one line, and in the quotes that the old value had. */
  private like({ value: old }: Entry, value: unknown): string {
    const style = isScalar(old) && typeof value === "string" ? old.type : undefined;
    if (style === "QUOTE_SINGLE" && isPrintable(String(value))) {
      return `'${String(value).replaceAll("'", "''")}'`;
    }
    if (style?.startsWith("QUOTE")) return quote(String(value));
    return value === null && this.context === "block" ? "" : inline(value, this.context);
  }

  /** Each line after a line break, as far in as the entry is. */
  private indent(lines: string[], { start }: Entry): string {
    const before = this.source.slice(lineStart(this.source, start), start);
    return lines.map((line) => this.newline + before.replace(/\S/g, " ") + line).join("");
  }

  private afterLine(offset: number, text: string): Splice {
    const end = lineEnd(this.source, offset);
    return [end, end, text];
  }

  private restOfLine(offset: number): string {
    return this.source.slice(offset, lineEnd(this.source, offset));
  }

  private commaAfter(offset: number): number | undefined {
    const pattern = /(?:\s|#[^\n]*\n)*,/y;
    pattern.lastIndex = offset;
    return pattern.test(this.source) ? pattern.lastIndex - 1 : undefined;
  }
}

function endOfProps({ props }: Entry): number {
  const { offset = 0, source = "" } = props.at(-1) ?? {};
  return offset + source.length;
}
