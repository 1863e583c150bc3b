import type { Problem } from "../api/client";
import { NotYaml, readDoc } from "./document";
import { clear, patch, renameKey } from "./patching";
import { editDocument, type Manifest, readManifests, setField } from "./text";
import { asList, asText, dig, type Path } from "./values";

export type EditText = (change: (text: string) => string) => void;

/** One place in one manifest: what is written there, what is wrong with it, and how to change it. */
export class Field {
  constructor(
    readonly manifest: Manifest,
    private readonly editText: EditText,
    private readonly manifestProblems: readonly Problem[] = [],
    private readonly path: Path = [],
  ) {}

  at(...path: Path): Field {
    return new Field(this.manifest, this.editText, this.manifestProblems, [...this.path, ...path]);
  }

  /** Stable for as long as nothing before it is added or removed. */
  get key(): string {
    return [this.manifest.document, ...this.manifest.root, ...this.path].join("/");
  }

  get value(): unknown {
    return dig(this.manifest.value, ...this.path);
  }

  get text(): string {
    return asText(this.value);
  }

  get items(): Field[] {
    return asList(this.value).map((_, index) => this.at(index));
  }

  /** The problems at this place or inside it. */
  get problems(): Problem[] {
    const here = dotted(this.path.join("."));
    return this.manifestProblems.filter(({ field }) => dotted(field ?? "").startsWith(here));
  }

  get error(): string | undefined {
    return this.problems[0]?.message;
  }

  set(value: unknown): void {
    if (value === undefined && this.value === undefined) return;
    this.editText((text) => setField(text, this.manifest, this.path, value));
  }

  remove(): void {
    this.set(undefined);
  }

  /** Removes it, but keeps its key in place if that has a comment. */
  clear(): void {
    if (this.value !== undefined) this.editSource(clear);
  }

  renameKey(name: string): void {
    this.editSource((source, path) => renameKey(source, path, name));
  }

  /**
   * Gives a function that takes back its last edit before it makes the next. Typing goes through
   * one, so that what is half typed leaves no trace: not a key removed, not a reference followed.
   */
  replacingEdits(): (edit: () => void) => void {
    let [before, after]: (string | undefined)[] = [];
    return (edit) => {
      this.editText((now) => {
        if (now !== after || before === undefined) before = now;
        return before;
      });
      edit();
      this.editText((now) => {
        after = now;
        return now;
      });
    };
  }

  /** The YAML that this field holds as text, as a document of its own. Undefined if it is broken. */
  get embedded(): Field | undefined {
    let value: unknown;
    try {
      value = readDoc(this.text).value;
    } catch (error) {
      if (error instanceof NotYaml) return undefined;
      throw error;
    }
    const manifest = { ...this.manifest, document: 0, root: [], value: value as Manifest["value"] };
    return new Field(manifest, (change) =>
      this.editSource((source, path) =>
        patch(source, path, change(asText(dig(readDoc(source).value, ...path)))),
      ),
    );
  }

  private editSource(edit: (source: string, path: Path) => string): void {
    const path = [...this.manifest.root, ...this.path];
    this.editText((text) => editDocument(text, this.manifest, (source) => edit(source, path)));
  }

  append(value: unknown): void {
    this.at(asList(this.value).length).set(value);
  }
}

/** `a[0].b` and `a.0.b` alike as `a.0.b.`, so that one path can be tested as a prefix of another. */
function dotted(path: string): string {
  const plain = path.replace(/\["?([^\]"]*)"?\]/g, ".$1").replace(/^(items\.\d+\.)+/, "");
  return plain && `${plain}.`;
}

/** Each manifest's problems, by its position in the text that the server checked. */
export function problemsByManifest(text: string, problems: readonly Problem[]): Problem[][] {
  if (problems.length === 0) return [];
  const { manifests } = readManifests(text);
  const grouped = manifests.map((): Problem[] => []);
  for (const problem of problems) {
    const owner = manifests.findLastIndex(({ firstLine }) => firstLine <= (problem.line ?? 0));
    grouped[owner]?.push(problem);
  }
  return grouped;
}
