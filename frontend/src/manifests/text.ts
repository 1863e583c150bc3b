/**
 * A file of manifests as the single source of truth behind both the form and the YAML view.
 *
 * An edit rewrites only the document that it touches, and keeps that document's comments and the
 * fields that no form knows. Every other document stays as it was, to the byte.
 */
import {
  Document,
  isAlias,
  isCollection,
  isNode,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
} from "yaml";
import { asList, asText, dig, isRecord, type Path } from "./values";

// Kubernetes reads YAML 1.1, so `compat` quotes the strings that it would misread, such as "yes".
const OPTIONS = { compat: "yaml-1.1", merge: true, uniqueKeys: false } as const;
const STYLE = { lineWidth: 0, indentSeq: false, flowCollectionPadding: false } as const;

/** Parsing more than this would freeze the page for seconds. */
export const MOST_CHARACTERS = 2_000_000;

export interface Manifest {
  kind: string;
  name: string;
  value: Record<string, unknown>;
  /** Which document of the file holds it, and where in that: an item of a `List` is nested. */
  document: number;
  root: Path;
  firstLine: number;
}

export interface ManifestFile {
  manifests: Manifest[];
  /** The first line that is not YAML, if any. The form cannot show such a file. */
  brokenLine?: number;
}

/** YAML forbids `---` at the start of a line anywhere but between documents. */
const splitDocuments = (text: string) => (text ? text.split(/^(?=---(?:\s|$))/m) : []);

interface Parsed {
  found: Omit<Manifest, "document">[];
  lineCount: number;
  brokenLine?: number;
}

function parse(source: string): Parsed {
  const lines = new LineCounter();
  const document = parseDocument(source, { ...OPTIONS, lineCounter: lines });
  const lineCount = source.split("\n").length - 1;
  const [error] = document.errors;
  if (error) return { found: [], lineCount, brokenLine: lines.linePos(error.pos[0]).line };

  const collect = (value: unknown, root: Path, listed = ""): Parsed["found"] => {
    if (!isRecord(value)) return [];
    const kind = asText(value.kind) || listed;
    if (kind.endsWith("List") && Array.isArray(value.items)) {
      return asList(value.items).flatMap((item, index) =>
        collect(item, [...root, "items", index], kind.slice(0, -"List".length)),
      );
    }
    const node = document.getIn(root, true);
    const firstLine = lines.linePos((isNode(node) && node.range?.[0]) || 0).line;
    return [{ kind, name: asText(dig(value, "metadata", "name")), value, root, firstLine }];
  };
  try {
    return { found: collect(document.toJS(), []), lineCount };
  } catch {
    // An alias with no anchor, or a great many of them.
    return { found: [], lineCount, brokenLine: 1 };
  }
}

// A keystroke changes one document of what may be thousands.
let lastParsed = new Map<string, Parsed>();

export function readManifests(text: string): ManifestFile {
  const parsedNow = new Map<string, Parsed>();
  const file: ManifestFile = { manifests: [] };
  let linesBefore = 0;
  splitDocuments(text).forEach((source, document) => {
    const parsed = lastParsed.get(source) ?? parse(source);
    parsedNow.set(source, parsed);
    for (const found of parsed.found) {
      file.manifests.push({ ...found, document, firstLine: linesBefore + found.firstLine });
    }
    if (parsed.brokenLine) file.brokenLine ??= linesBefore + parsed.brokenLine;
    linesBefore += parsed.lineCount;
  });
  lastParsed = parsedNow;
  return file;
}

/** Sets a field of a manifest, or removes it if the value is undefined. An empty path removes all. */
export function setField(text: string, manifest: Manifest, path: Path, value: unknown): string {
  const sources = splitDocuments(text);
  const fullPath = [...manifest.root, ...path];
  if (fullPath.length === 0) return sources.toSpliced(manifest.document, 1).join("");

  const document = parseDocument(sources[manifest.document] ?? "", OPTIONS);
  dropShadowedKeys(document);
  ownParents(document, fullPath);
  detachAliases(document, document.getIn(fullPath, true));
  const current = document.getIn(fullPath, true);
  if (value === undefined) document.deleteIn(fullPath);
  else if (isScalar(current) && typeof value !== "object") {
    // In place, to keep a comment beside it; in the plain style, so that a number is not quoted.
    Object.assign(current, { value, type: undefined, format: undefined, minFractionDigits: 0 });
  } else document.setIn(fullPath, document.createNode(value, { aliasDuplicateObjects: false }));
  return sources.with(manifest.document, document.toString(STYLE)).join("");
}

/** Gives aliases of anything in a node a copy of their own, so that the node can change or go. */
function detachAliases(document: Document, node: unknown): void {
  const anchored = new Set<unknown>();
  if (isNode(node)) visit(node, { Value: (_, each) => void (each.anchor && anchored.add(each)) });
  if (anchored.size === 0) return;
  visit(document, {
    Alias(_, alias) {
      const source = alias.resolve(document);
      if (source && anchored.has(source)) return document.createNode(source.toJS(document));
    },
  });
}

/** Of a key that is written twice, the last counts, while `setIn` would find the first. */
function dropShadowedKeys(document: Document): void {
  visit(document, {
    Map(_, map) {
      const names = map.items.map(({ key }) => (isScalar(key) ? key.value : key));
      map.items = map.items.filter((_pair, index) => names.lastIndexOf(names[index]) === index);
    },
  });
}

/** Makes each step of a path a collection written in place, not a gap, an alias or a merged key. */
function ownParents(document: Document, path: Path): void {
  for (let depth = 1; depth < path.length; depth++) {
    const parent = path.slice(0, depth);
    const node = document.getIn(parent, true);
    if (isCollection(node)) {
      // `{}` and `[]` are only how emptiness is spelled; what is added goes on lines of its own.
      if (node.items.length === 0) node.flow = false;
      continue;
    }
    const shared = isAlias(node) || node === undefined ? dig(document.toJS(), ...parent) : null;
    const empty = typeof path[depth] === "number" ? [] : {};
    const value = typeof shared === "object" && shared !== null ? shared : empty;
    document.setIn(parent, document.createNode(value, { aliasDuplicateObjects: false }));
  }
}

export function toYaml(value: unknown): string {
  return new Document(value, { ...OPTIONS, aliasDuplicateObjects: false }).toString(STYLE);
}

/** Two files as one. */
export function joinTexts(first: string, second: string): string {
  if (!first.trim() || !second.trim()) return first.trim() ? first : second;
  const separator = /^---(\s|$)/.test(second) ? "" : "---\n";
  return `${first}${first.endsWith("\n") ? "" : "\n"}${separator}${second}`;
}

/** The manifests that pass a test, and the rest, as two files. */
export function partition(text: string, test: (manifest: Manifest) => boolean): [string, string] {
  const sources = splitDocuments(text);
  const { manifests } = readManifests(text);
  const write = (chosen: Manifest[]) =>
    chosen
      .map(({ root, value, document, kind }) =>
        root.length ? toYaml({ apiVersion: "v1", kind, ...value }) : (sources[document] ?? ""),
      )
      .reduce(joinTexts, "");
  return [write(manifests.filter(test)), write(manifests.filter((each) => !test(each)))];
}
