/** Where the entries of a map or a list lie in a document's text. */
import { type CST, isMap, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from "yaml";

export type Collection = YAMLMap.Parsed | YAMLSeq.Parsed;

export interface Entry {
  key: ParsedNode | null;
  value: ParsedNode | null;
  /** At its key or its dash. */
  start: number;
  /** Just after its colon or its dash. Undefined if it has neither. */
  lead?: number;
  /** The anchor and the tag before its value. */
  props: CST.SourceToken[];
  /** Just after the last thing in it that is not a comment or a space. */
  end: number;
}

export const isCollection = (node: ParsedNode | null): node is Collection =>
  isMap(node) || isSeq(node);

export const isBlock = (node: ParsedNode | null): node is Collection =>
  isCollection(node) && !node.flow;

const isProp = ({ type }: CST.SourceToken) => type === "anchor" || type === "tag";
const isMark = ({ type }: CST.SourceToken) => /-ind$/.test(type);
const endOfToken = ({ offset, source }: CST.SourceToken) => offset + source.length;

export function entriesIn(source: string, collection: Collection): Entry[] {
  const { items = [] } = collection.srcToken as { items?: CST.CollectionItem[] };
  // The parser also makes items of comments and of a final comma.
  const written = items.filter(
    ({ start, key, sep, value }) =>
      key || sep || value || start.some((token) => isProp(token) || isMark(token)),
  );
  const pairs = isMap(collection)
    ? collection.items
    : collection.items.map((value) => ({ key: null, value }));
  return pairs.map(({ key, value }, index) => {
    const { start = [], sep = [] } = written[index] ?? {};
    const before = isMap(collection) ? sep : start;
    const mark = before.findLast(isMark);
    const props = before.filter(isProp);
    const first = start.find((token) => isProp(token) || isMark(token));
    const last = props.at(-1) ?? mark;
    const begins = first?.offset ?? (key ?? value)?.range[0] ?? collection.range[0];
    return {
      key,
      value,
      start: begins,
      lead: mark && endOfToken(mark),
      props,
      end: endOf(source, value) ?? (last ? endOfToken(last) : (key?.range[1] ?? begins)),
    };
  });
}

/** Undefined for a value that is not written at all, as in `key:`. */
export function endOf(source: string, node: ParsedNode | null): number | undefined {
  if (!node || node.range[0] === node.range[1]) return undefined;
  if (isBlock(node)) return entriesIn(source, node).at(-1)?.end;
  const [start, end] = node.range;
  const text = source.slice(start, end);
  // The empty lines after `|+` are part of its value.
  return start + (/^[|>]\d?\+/.test(text) ? text.replace(/\r?\n$/, "") : text.trimEnd()).length;
}

export const lineStart = (source: string, offset: number) =>
  offset ? source.lastIndexOf("\n", offset - 1) + 1 : 0;

/** Just before the line break. */
export function lineEnd(source: string, offset: number): number {
  const found = source.indexOf("\n", offset);
  if (found < 0) return source.length;
  return found > offset && source[found - 1] === "\r" ? found - 1 : found;
}

export const nextLine = (source: string, offset: number) =>
  source.indexOf("\n", offset) + 1 || source.length;

export const startsLine = (source: string, offset: number) =>
  source.slice(lineStart(source, offset), offset).trim() === "";
