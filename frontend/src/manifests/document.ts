/** One YAML document: its syntax tree, and the values that the server would read from it. */
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument } from "yaml";
import { resolve, tagged } from "./scalars";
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
const MERGE_TAGS = ["!", "tag:yaml.org,2002:merge"];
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
    // Files that were joined each bring a byte order mark. A line break there keeps the offsets.
    const { contents, errors } = parseDocument(source.replaceAll("\n\ufeff", "\n\n"), OPTIONS);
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
    if (!isScalar(key) || this.nameOf(key) !== MERGE_KEY) return undefined;
    if (key.tag ? !MERGE_TAGS.includes(key.tag) : key.type !== "PLAIN") return undefined;
    const maps = (isSeq(node) ? node.items : [node]).map((each) => this.valueAt(each));
    if (!maps.every(isRecord)) throw new NotYaml(key.range[0]);
    return new Map(maps.toReversed().flatMap((map) => Object.entries(map)));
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
        // To kubectl a merge overrides the keys above it.
        const given = this.merged(key, value) ?? [[this.nameOf(key), this.valueAt(value)] as const];
        for (const [name, each] of given) entries.set(name, each);
      }
      return Object.fromEntries(entries);
    }
    let text = node.source;
    if (
      node.type?.startsWith("BLOCK") &&
      !/\n *$/.test(this.source.slice(...node.range.slice(0, 2)))
    ) {
      // The `yaml` package gives a `|` text a final line break even if the file ends without one.
      this.unterminated = node;
      text = text.replace(/\n$/, "");
    }
    if (!node.tag) return node.type === "PLAIN" ? resolve(text) : text;
    const value = tagged(node.tag, text);
    if (value === undefined) throw new NotYaml(node.range[0]);
    return value;
  }
}

// An edit reads a document, and then its result, which the form and the next edit read again.
let recent: Doc[] = [];

/** Throws `NotYaml`. */
export function readDoc(source: string): Doc {
  const doc = recent.find((each) => each.source === source) ?? new Doc(source);
  recent = [doc, ...recent.filter((each) => each !== doc)].slice(0, 3);
  return doc;
}
