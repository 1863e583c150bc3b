/**
 * A file of manifests as the single source of truth behind both the form and the YAML view.
 *
 * An edit patches its own field, and leaves every other byte of the text as it was.
 */
import { isMap, isSeq, LineCounter, type ParsedNode } from "yaml";
import { type Doc, NotYaml, readDoc } from "./document";
import { patch, terminated } from "./patching";
import { asText, dig, isRecord, type Path } from "./values";
import { toYaml } from "./writing";

export { toYaml };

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
const BEFORE_DOCUMENT = /(?<=\n)(?<!(?:^|\n)%.*\r?\n)(?=(?:%.*\r?\n)*---(?:\s|$))/;

/** Each piece has one document, and begins with its `---`. Joined, they are the text again. */
const splitDocuments = (text: string) => (text ? text.split(BEFORE_DOCUMENT) : []);

interface Parsed {
  found: Omit<Manifest, "document">[];
  lineCount: number;
  brokenLine?: number;
}

function parse(source: string): Parsed {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of source.matchAll(/\n/g)) lines.addNewLine(index + 1);
  const lineCount = lines.lineStarts.length - 1;
  let doc: Doc;
  try {
    doc = readDoc(source);
  } catch (error) {
    const offset = error instanceof NotYaml ? error.offset : 0;
    return { found: [], lineCount, brokenLine: lines.linePos(offset).line };
  }
  type Written = ParsedNode | null | undefined;
  const collect = (value: unknown, node: Written, root: Path, listed = ""): Parsed["found"] => {
    if (Array.isArray(value)) {
      return value.flatMap((item, index) =>
        collect(item, isSeq(node) ? node.items[index] : node, [...root, index], listed),
      );
    }
    if (!isRecord(value)) return [];
    const kind = asText(value.kind) || listed;
    if (kind.endsWith("List") && Array.isArray(value.items)) {
      const pair = isMap(node) && node.items.findLast(({ key }) => doc.nameOf(key) === "items");
      const itemKind = kind.slice(0, -"List".length);
      return collect(value.items, pair ? pair.value : node, [...root, "items"], itemKind);
    }
    const firstLine = lines.linePos(node?.range[0] ?? 0).line;
    return [{ kind, name: asText(dig(value, "metadata", "name")), value, root, firstLine }];
  };
  return { found: collect(doc.value, doc.root, []), lineCount };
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
  const fullPath = [...manifest.root, ...path];
  return editDocument(text, manifest, (source) =>
    fullPath.length ? patch(source, fullPath, value) : heading(source, manifest),
  );
}

export function editDocument(
  text: string,
  { document }: Manifest,
  edit: (source: string) => string,
) {
  const sources = splitDocuments(text);
  const source = sources[document];
  return source === undefined ? text : sources.with(document, edit(source)).join("");
}

/** Comments at the top of the file may be about all of it, so they outlast its first object. */
const heading = (source: string, { document }: Manifest) =>
  (document === 0 && /^(#.*\r?\n(\r?\n)*)+/.exec(source)?.[0]) || "";

/** Two files as one. */
export function joinTexts(first: string, second: string): string {
  if (!first.trim() || !second.trim()) return first.trim() ? first : second;
  const newline = first.includes("\r\n") ? "\r\n" : "\n";
  const separator = /^(%.*\r?\n)*---(\s|$)/.test(second) ? "" : `---${newline}`;
  const whole = first.endsWith("\n") ? [first] : splitDocuments(first).map(terminated);
  return whole.join("") + separator + second;
}

/** The manifests that pass a test, and the rest, as two files. Each stays as it is written. */
export function partition(text: string, test: (manifest: Manifest) => boolean): [string, string] {
  const byDocument = new Map<number, Manifest[]>();
  for (const manifest of readManifests(text).manifests) {
    const others = byDocument.get(manifest.document);
    if (others) others.push(manifest);
    else byDocument.set(manifest.document, [manifest]);
  }
  const halves: [string, string] = ["", ""];
  let waiting = "";
  splitDocuments(text).forEach((source, document) => {
    const all = byDocument.get(document) ?? [];
    // A document with no object, such as a heading, goes with the next that has one.
    if (all.length === 0) waiting += source;
    for (const half of [0, 1] as const) {
      const kept = all.filter((each) => test(each) === (half === 0));
      if (kept.length === 0) continue;
      halves[half] = joinTexts(halves[half], waiting + only(kept, all, source));
      waiting = "";
    }
  });
  const last = halves[1] || !halves[0] ? 1 : 0;
  halves[last] = joinTexts(halves[last], waiting);
  return halves;
}

const SECRET_KINDS = ["Secret", "Config"];

/** Without Secrets and kubeconfigs, and without a broken document that looks like one. */
export function withoutSecrets(text: string): string {
  const looksSecret = (source: string) => /kind\W{0,8}(Secret|Config)\b/.test(source);
  if (!looksSecret(text)) return text;
  const isSecret = ({ kind }: { kind: string }) => SECRET_KINDS.includes(kind);
  return splitDocuments(text)
    .map((source) => {
      if (!looksSecret(source)) return source;
      const { found, brokenLine } = parse(source);
      const all = found.map((each) => ({ ...each, document: 0 }));
      const kept = all.filter((each) => !isSecret(each));
      return brokenLine || (all.length && !kept.length) ? "" : only(kept, all, source);
    })
    .join("");
}

/** A document with only some of its items. Each removal reads it again, so a dump is written anew. */
function only(kept: Manifest[], all: Manifest[], source: string): string {
  if ((all.length - kept.length) * source.length > MOST_CHARACTERS) {
    return kept
      .map(({ kind, value }) => `---\n${toYaml({ apiVersion: "v1", kind, ...value })}`)
      .join("");
  }
  const keep = new Set(kept);
  return all.reduceRight(
    (left, each) => (keep.has(each) ? left : patch(left, each.root, undefined)),
    source,
  );
}
