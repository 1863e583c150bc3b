/** One YAML document: its syntax tree, and the values that the server would read from it. */
import { isAlias, isMap, isSeq, type ParsedNode, parseDocument } from "yaml";
import { resolve } from "./scalars";
import { isRecord } from "./values";

export const MERGE_KEY = "<<";

const OPTIONS = {
  schema: "failsafe",
  resolveKnownTags: false,
  merge: false,
  uniqueKeys: false,
  keepSourceTokens: true,
  prettyErrors: false,
} as const;
const STRING_TAGS = ["!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:binary"];
// What aliases may expand to. A few lines could otherwise stand for billions of values.
const MOST_ALIASED_VALUES = 1_000_000;

/** The text is not YAML from this offset on. */
export class NotYaml extends Error {
  constructor(readonly offset: number) {
    super("The text is not valid YAML.");
  }
}

export class Doc {
  readonly root: ParsedNode | null;
  readonly value: unknown;
  /** Each alias, and the anchored node that it stands for. */
  readonly aliases = new Map<ParsedNode, ParsedNode>();
  /** A `|` or `>` text at the very end, with no line break after it. */
  unterminated?: ParsedNode;
  private readonly values = new Map<ParsedNode | null, unknown>();
  private readonly anchors = new Map<string, { node: ParsedNode; size: number }>();
  private size = 0;

  /** Throws `NotYaml`. */
  constructor(readonly source: string) {
    const { contents, errors } = parseDocument(source, OPTIONS);
    if (errors[0]) throw new NotYaml(errors[0].pos[0]);
    this.root = contents;
    this.value = this.read(contents);
  }

  valueAt(node: ParsedNode | null): unknown {
    return this.values.get(node) ?? null;
  }

  /** Keys are strings whatever they look like: `on` is "true", and `010` is "8". */
  nameOf(key: ParsedNode | null): string {
    return String(this.valueAt(key));
  }

  /** What a `<<` entry brings in, or undefined for any other entry. Of several, the first wins. */
  merged(key: ParsedNode | null, node: ParsedNode | null): Map<string, unknown> | undefined {
    const value = this.valueAt(node);
    if (this.nameOf(key) !== MERGE_KEY || typeof value !== "object" || !value) return undefined;
    const entries = new Map<string, unknown>();
    for (const map of [value].flat().filter(isRecord)) addMissing(entries, Object.entries(map));
    return entries;
  }

  private read(node: ParsedNode | null): unknown {
    if (!node) return null;
    const sizeBefore = this.size++;
    const value = this.build(node);
    this.values.set(node, value);
    if (node.anchor) this.anchors.set(node.anchor, { node, size: this.size - sizeBefore });
    return value;
  }

  private build(node: ParsedNode): unknown {
    if (isAlias(node)) {
      const anchored = this.anchors.get(node.source);
      this.size += anchored?.size ?? 0;
      if (!anchored || this.size > MOST_ALIASED_VALUES) throw new NotYaml(node.range[0]);
      this.aliases.set(node, anchored.node);
      return this.valueAt(anchored.node);
    }
    if (isSeq(node)) return node.items.map((item) => this.read(item));
    if (isMap(node)) {
      const entries = new Map<string, unknown>();
      for (const { key, value } of node.items) {
        this.read(key);
        this.read(value);
        const merged = this.merged(key, value);
        if (merged) addMissing(entries, merged);
        else entries.set(this.nameOf(key), this.valueAt(value));
      }
      return Object.fromEntries(entries);
    }
    const isString = node.tag ? STRING_TAGS.includes(node.tag) : node.type !== "PLAIN";
    if (
      node.type?.startsWith("BLOCK") &&
      !/\n *$/.test(this.source.slice(...node.range.slice(0, 2)))
    ) {
      // The `yaml` package gives a `|` text a final line break even if the file ends without one.
      this.unterminated = node;
      return node.source.replace(/\n$/, "");
    }
    return isString ? node.source : resolve(node.source);
  }
}

function addMissing(entries: Map<string, unknown>, more: Iterable<[string, unknown]>): void {
  for (const [name, value] of more) if (!entries.has(name)) entries.set(name, value);
}

// An edit reads a document, and then its result, which the form and the next edit read again.
let recent: Doc[] = [];

/** Throws `NotYaml`. */
export function readDoc(source: string): Doc {
  const doc = recent.find((each) => each.source === source) ?? new Doc(source);
  recent = [doc, ...recent.filter((each) => each !== doc)].slice(0, 3);
  return doc;
}
