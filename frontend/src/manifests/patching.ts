/**
 * Changes one field of a YAML document by patching that field's own range of the text.
 *
 * Nothing else changes, with one exception: where an alias or a merge key would carry the change
 * to another field, it is first written out as the value that it stood for.
 */
import { isMap, isSeq, type ParsedNode } from "yaml";
import { type Doc, NotYaml, readDoc } from "./document";
import { type Collection, isCollection } from "./entries";
import { type Splice, Splicer, spliced } from "./splices";
import { dig, entriesOf, isRecord, isSame, type Path, withValue } from "./values";
import { inline } from "./writing";

/** An undefined value removes the field. With `inserted`, a list's later items move along. */
interface Change {
  path: Path;
  value: unknown;
  inserted?: boolean;
}

/** Sets the field, or removes it if the value is undefined. What a new map or list shares with
 * the old one stays as it is written. */
export function patch(source: string, path: Path, value: unknown): string {
  return differences(dig(readDoc(source).value, ...path), value, path).reduce(apply, source);
}

/** Removes a field, but leaves its key, with no value, if a comment speaks of it. */
export function clear(source: string, path: Path): string {
  const doc = readDoc(source);
  const { parent, index, depth } = locate(doc, path);
  const kept =
    depth === path.length && isMap(parent) && new Splicer(source, parent, true).hasComment(index);
  return patch(source, path, kept ? null : undefined);
}

/** Gives a field of a map another key, in the same place if it is written there. */
export function renameKey(source: string, path: Path, name: string): string {
  const doc = readDoc(source);
  const [value, newPath] = [dig(doc.value, ...path), [...path.slice(0, -1), name]];
  const { parent, index, depth } = locate(doc, path);
  if (depth === path.length && isMap(parent)) {
    const result = spliced(source, new Splicer(source, parent, true).rename(index, name));
    const wanted = withValue(withValue(doc.value, path, undefined), newPath, value);
    if (isSame(readDoc(result).value, wanted)) return result;
  }
  return patch(patch(source, newPath, value), path, undefined);
}

/** With a line break at its end, which a final `|` text is told to leave out of its value. */
export function terminated(source: string): string {
  if (source.endsWith("\n")) return source;
  const newline = source.includes("\r\n") ? "\r\n" : "\n";
  let at = source.length;
  try {
    at = readDoc(source).unterminated?.range[0] ?? at;
  } catch (error) {
    if (!(error instanceof NotYaml)) throw error;
  }
  return (
    source.slice(0, at) + source.slice(at).replace(/^([|>])[+-]?(\d?)[+-]?/, "$1$2-") + newline
  );
}

function differences(old: unknown, value: unknown, path: Path): Change[] {
  if (isSame(old, value)) return [];
  if (isRecord(old) && isRecord(value) && entriesOf(old).length > 0) {
    // Additions come first, so that a map is not written as `{}` on the way.
    const keys = new Set([...entriesOf(value).map(([key]) => key), ...Object.keys(old)]);
    return [...keys].flatMap((key) => differences(dig(old, key), dig(value, key), [...path, key]));
  }
  if (!Array.isArray(old) || !Array.isArray(value) || old.length === 0) return [{ path, value }];
  const shorter = Math.min(old.length, value.length);
  let [head, tail] = [0, 0];
  while (head < shorter && isSame(old[head], value[head])) head++;
  while (head + tail < shorter && isSame(old.at(-1 - tail), value.at(-1 - tail))) tail++;
  const paired = shorter - tail;
  const at = (index: number) => [...path, index];
  return [
    ...old
      .slice(head, paired)
      .flatMap((each, n) => differences(each, value[head + n], at(head + n))),
    ...old.slice(paired, old.length - tail).map(() => ({ path: at(paired), value: undefined })),
    ...value
      .slice(paired, value.length - tail)
      .map((each, n) => ({ path: at(paired + n), value: each, inserted: true })),
  ];
}

function apply(source: string, change: Change): string {
  const { path, value, inserted } = change;
  const old = readDoc(source).value;
  const wanted = withValue(old, path, value, inserted);
  // Some YAML is too odd to be patched in place, such as a pair directly in a list. So each result
  // is read back, and if need be more is written anew.
  const attempts = [
    () => splice(source, change, wanted, false),
    () => splice(source, change, wanted, true),
    () => splice(terminated(source), change, wanted, false),
    ...path.slice(1).map((_, steps) => {
      const parent = path.slice(0, -1 - steps);
      return () => splice(source, { path: parent, value: dig(wanted, ...parent) }, wanted, true);
    }),
  ];
  for (const attempt of attempts) {
    try {
      const result = attempt();
      if (isSame(readDoc(result).value, wanted)) return result;
    } catch (error) {
      if (!(error instanceof NotYaml)) throw error;
    }
  }
  const [from, to] = readDoc(source).root?.range ?? [source.length, source.length];
  return spliced(source, [[from, to, `${inline(wanted, "json")}\n`]]);
}

interface Place {
  /** The nodes from the root down to the last that is written in place. */
  nodes: (ParsedNode | null)[];
  /** The collection that holds the last of them, and its position there. */
  parent?: Collection;
  index: number;
  /** How many steps of the path lead to it. */
  depth: number;
}

function locate(doc: Doc, path: Path): Place {
  const place: Place = { nodes: [doc.root], index: -1, depth: 0 };
  for (const step of path) {
    const node = place.nodes.at(-1) ?? null;
    const index = isCollection(node) ? indexIn(doc, node, step) : -1;
    if (!isCollection(node) || index < 0) break;
    place.nodes.push((isMap(node) ? node.items[index]?.value : node.items[index]) ?? null);
    Object.assign(place, { parent: node, index, depth: place.depth + 1 });
  }
  return place;
}

/** Of a key that is written twice, the last counts. */
function indexIn(doc: Doc, collection: Collection, step: string | number): number {
  if (isSeq(collection))
    return typeof step === "number" && step < collection.items.length ? step : -1;
  const index = collection.items.findLastIndex(({ key }) => doc.nameOf(key) === step);
  // A key that a later merge overrides has no effect, so it counts as absent.
  const later = collection.items.slice(index + 1);
  return later.some(({ key, value }) => doc.merged(key, value)?.has(String(step))) ? -1 : index;
}

function splice(written: string, change: Change, wanted: unknown, oneLine: boolean): string {
  const { path, value, inserted } = change;
  const doc = readDoc(withoutAliasesOf(readDoc(written), path, inserted));
  const { source } = doc;
  const { nodes, parent, index, depth } = locate(doc, inserted ? path.slice(0, -1) : path);
  const [node = null, step] = [nodes.at(-1), path[depth]];
  const on = (collection: Collection) => new Splicer(source, collection, oneLine);
  const wantedAt = (steps: number) => dig(wanted, ...path.slice(0, steps));
  const isRemoval = value === undefined && depth >= path.length - 1;
  const holder = step === undefined ? parent : node;

  if (isRemoval && holder !== undefined && isCollection(holder)) {
    const [key, around] = [path.at(-1) ?? "", path.slice(0, -1)];
    const result = step === undefined ? undefined : withoutMerged(doc, holder, key);
    if (result === undefined && step !== undefined) return source;
    if (!result && holder.items.length === 1 && !holder.flow) {
      return splice(source, { path: around, value: wantedAt(around.length) }, wanted, true);
    }
    // A key may be written again, or be merged in as well.
    const next = result ?? spliced(source, on(holder).remove(index));
    const isLeft = isMap(holder) && dig(readDoc(next).value, ...path) !== undefined;
    return isLeft && next !== written ? splice(next, change, wanted, oneLine) : next;
  }
  // `{}` and `[]` are only how emptiness is spelled: what they gain goes on lines of its own.
  const grows = isCollection(node) && (node.items.length > 0 || !parent);
  if (step !== undefined && grows && isMap(node) === (typeof step === "string")) {
    const [position, key] = typeof step === "string" ? [node.items.length, step] : [step];
    const added = inserted && depth === path.length - 1 ? value : wantedAt(depth + 1);
    return spliced(source, on(node).insert(Math.min(position, node.items.length), key, added));
  }
  return parent ? spliced(source, on(parent).replace(index, wantedAt(depth))) : source;
}

/** Writes out the aliases of whatever holds the field, and of whatever the field holds. */
function withoutAliasesOf(doc: Doc, path: Path, inserted?: boolean): string {
  const { nodes, parent, index, depth } = locate(doc, inserted ? path.slice(0, -1) : path);
  const last = nodes.at(-1);
  const key = isMap(parent) ? parent.items[index]?.key : undefined;
  const [from = 0, to = 0] = depth === path.length ? [(key ?? last)?.range[0], last?.range[1]] : [];
  const within = ({ range }: ParsedNode) => from <= range[0] && range[1] <= to;
  const splices = [...doc.aliases]
    .filter(([alias, anchored]) => (nodes.includes(anchored) || within(anchored)) && !within(alias))
    .map(([alias]): Splice => [alias.range[0], alias.range[1], inline(doc.valueAt(alias), "flow")]);
  return spliced(doc.source, splices);
}

/** Writes out the first merge that brings the key in, less that key. */
function withoutMerged(doc: Doc, map: Collection, name: string | number): string | undefined {
  for (const [index, { key, value }] of (isMap(map) ? map.items : []).entries()) {
    const merged = doc.merged(key, value);
    if (!merged?.delete(String(name))) continue;
    const splicer = new Splicer(doc.source, map, true);
    return spliced(doc.source, splicer.replace(index, Object.fromEntries(merged)));
  }
  return undefined;
}
