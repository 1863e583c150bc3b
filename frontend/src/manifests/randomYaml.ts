/** For tests: documents in every style that people write, from a seed. */
import type { Path } from "./values";

export class Random {
  constructor(private state: number) {}

  below(limit: number): number {
    this.state = (Math.imul(this.state, 1103515245) + 12345) >>> 0;
    return Math.floor((this.state / 2 ** 32) * limit);
  }

  oneIn = (times: number) => this.below(times) === 0;
  pick = <Item>(items: readonly Item[]) => items[this.below(items.length)] as Item;
}

const JSON_SCALARS = [
  '"a b"',
  '"yes"',
  '"é\\n"',
  "7",
  "1.50",
  "1e3",
  "true",
  "null",
  "9007199254740993",
];
const SCALARS = [
  ...JSON_SCALARS,
  ...["web", "250m", "0400", "0o17", "0x1F", "-0b11", "1_000", "089", "+.5", "1.10", "1e999", "~"],
  ...["yes", "No", "ON", "y", "n", "yEs", "2024-01-02", "1:30", ".inf", "'it''s'", "''", "a#b"],
  ...["!!str 5", "12345678901234567890", "日本 😀"],
];
const KEYS = ["a", "b", "c", "d", "e", "x.io/y", "'q r'", "on", "010"];
const TEXTS = [
  ["|", "one", "two"],
  [">-", "one", "", "two"],
  ["|+", "one", ""],
  ["one", "two"],
];

/** A comment with `above` has a line of its own. */
export interface Comment {
  text: string;
  path: Path;
  above: boolean;
}

export class RandomDocument {
  readonly text: string;
  readonly comments: Comment[] = [];
  readonly style: "json" | "plain" | "anchors";
  private readonly anchors: string[] = [];
  private readonly mapAnchors: string[] = [];
  private readonly step: string;

  constructor(private readonly random: Random) {
    this.style = random.pick(["json", "plain", "plain", "anchors", "anchors"] as const);
    this.step = random.pick(["  ", "    "]);
    let text = `${random.pick(["", "---\n", "%YAML 1.1\n---\n"])}${this.root().trimStart()}\n`;
    if (this.style === "json")
      text = JSON.stringify({ kind: "A", spec: 0 }, null, random.pick([0, 2, "\t"]));
    if (this.style === "json") text = text.replace("0", () => this.flow([], "", 3));
    if (random.oneIn(8)) text = text.replace(/\n$/, "");
    this.text = random.oneIn(4) ? text.replaceAll("\n", "\r\n") : text;
  }

  private root(): string {
    if (this.style === "json") return "";
    if (!this.random.oneIn(4)) return `kind: A${this.blockMap([], "", 3)}`;
    const item = (index: number) => `\n- kind: A${this.blockMap(["items", index], "  ", 2)}`;
    return `kind: List\nitems:${item(0)}${item(1)}`;
  }

  private comment(path: Path, above: boolean): string {
    if (this.style === "json" || !this.random.oneIn(3)) return "";
    const text = `# note ${this.comments.length}, [x]:`;
    this.comments.push({ text, path, above });
    return above ? text : ` ${text}`;
  }

  private above(path: Path, indent: string): string {
    const comment = this.comment(path, true);
    return `${this.random.oneIn(12) ? "\n" : ""}${comment && `\n${indent}${comment}`}\n${indent}`;
  }

  /** Each key as written, and as read. With anchors, one may come twice. */
  private keys(): [string, string][] {
    const keys = Array.from({ length: 1 + this.random.below(4) }, () => this.random.pick(KEYS));
    const names: Record<string, string> = { "'q r'": "q r", on: "true", "010": "8" };
    const written = this.style === "anchors" ? keys : [...new Set(keys)];
    return written.map((key) => [key, names[key] ?? key]);
  }

  private merge(): string {
    const alias = () => `*${this.random.pick(this.mapAnchors)}`;
    if (!this.mapAnchors.length || !this.random.oneIn(3)) return "";
    return `<<: ${this.random.oneIn(3) ? `[${alias()}, ${alias()}]` : alias()}`;
  }

  private anchored(write: () => string, isMap = false): string {
    const text = write();
    if (this.style !== "anchors" || !this.random.oneIn(3)) return text;
    const name = `n${this.anchors.length}`;
    this.anchors.push(name);
    if (isMap) this.mapAnchors.push(name);
    return ` &${name}${text}`;
  }

  private blockMap(path: Path, indent: string, depth: number): string {
    return this.keys()
      .map(([key, name]) => {
        const merge = this.merge();
        const here = [...path, name];
        return `${merge && `\n${indent}${merge}`}${this.above(here, indent)}${key}:${this.block(here, indent, depth - 1)}`;
      })
      .join("");
  }

  private blockList(path: Path, indent: string, depth: number): string {
    return Array.from({ length: 1 + this.random.below(3) }, (_, index) => {
      const here = [...path, index];
      const dash = `${this.above(here, indent)}-`;
      if (this.random.oneIn(2))
        return `${dash} first: 1${this.blockMap(here, `${indent}  `, depth - 1)}`;
      return dash + this.block(here, `${indent} `, depth - 1);
    }).join("");
  }

  /** What follows a colon or a dash. */
  private block(path: Path, indent: string, depth: number): string {
    const inner = indent + this.step;
    const choice = this.random.below(depth > 0 ? 12 : 6);
    if (choice > 8)
      return this.anchored(
        () => this.comment(path, false) + this.blockMap(path, inner, depth),
        true,
      );
    if (choice > 5) {
      const flush = typeof path.at(-1) === "string" && this.random.oneIn(2);
      return this.anchored(() => this.blockList(path, flush ? indent : inner, depth));
    }
    if (choice === 5) return ` ${this.random.pick(TEXTS).join(`\n${inner}`).replace(/ +$/gm, "")}`;
    if (choice === 4 && this.random.oneIn(2)) return this.comment(path, false);
    return ` ${this.flow(path, inner, choice < 2 ? 2 : 0)}${this.comment(path, false)}`;
  }

  private flow(path: Path, indent: string, depth: number): string {
    const { random } = this;
    const json = this.style === "json";
    if (this.anchors.length && random.oneIn(4)) return `*${random.pick(this.anchors)}`;
    if (depth === 0 || (path.length > 0 && random.oneIn(4))) {
      return this.anchored(() => ` ${random.pick(json ? JSON_SCALARS : SCALARS)}`).trimStart();
    }
    const [isMap, onLines] = [random.oneIn(2), random.oneIn(3)];
    const write = () => {
      const keys = random.oneIn(6) ? [] : this.keys();
      const entries = keys.map(([key, name], index) => {
        const here = [...path, isMap ? name : index];
        const before = onLines ? this.above(here, `${indent} `) : index ? " " : "";
        const merge = isMap && this.merge();
        const label = isMap ? `${merge && `${merge}, `}${json ? `"${name}"` : key}: ` : "";
        const value = this.flow(here, `${indent} `, depth - 1);
        const comma = index < keys.length - 1 || (!json && random.oneIn(5)) ? "," : "";
        return `${before}${label}${value}${comma}${onLines ? this.comment(here, false) : ""}`;
      });
      const body = entries.join("") + (onLines ? `\n${indent}` : "");
      return isMap ? ` {${body}}` : ` [${body}]`;
    };
    return this.anchored(write, isMap).trimStart();
  }
}
