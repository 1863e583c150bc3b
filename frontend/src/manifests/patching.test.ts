/** Any edit to any document changes only its own field, as the server's own reader sees it. */
import { expect, test } from "vitest";
import { readOnServer } from "../../scripts/server-reading.mjs";
import { Doc } from "./document";
import { Random, RandomDocument } from "./randomYaml";
import { type Manifest, readManifests, setField } from "./text";
import { dig, isRecord, type Path, withValue } from "./values";

const CASES = 2000;
const SCALARS = [5, -0.25, 1e21, 2n ** 62n + 1n, true, null, "web", "shop:1.10", "a b", "日本"];
const AWKWARD = [
  "",
  "yes",
  "n",
  "0400",
  "1e3",
  "null",
  "a: b",
  "a #b",
  "*/5",
  "it's",
  '"',
  " a",
  "a,b",
];
const TEXTS = ["one\ntwo\n", "one\n two", "\u2028\u0085\t", "---\n"];
const BEFORE = "# Before\nkind:   Z\nmode: 0400\n";
const AFTER = "--- # After\nkind: Z\nflag: yes";

function randomValue(random: Random, depth: number): unknown {
  const several = () =>
    Array.from({ length: random.below(3) }, () => randomValue(random, depth - 1));
  if (depth === 0 || random.oneIn(2))
    return random.pick(random.pick<unknown[]>([SCALARS, AWKWARD, TEXTS]));
  if (random.oneIn(2)) return several();
  return Object.fromEntries(several().map((each) => [random.pick(["a", "z", "no", "1"]), each]));
}

function pathsIn(value: unknown): Path[] {
  const inside = Array.isArray(value)
    ? [...value.entries()]
    : isRecord(value)
      ? Object.entries(value)
      : [];
  return inside.flatMap(([key, each]) => [[key], ...pathsIn(each).map((path) => [key, ...path])]);
}

function randomEdit(seed: number) {
  const random = new Random(seed * 2654435761);
  const document = new RandomDocument(random);
  const alone = document.style === "json" || !/^(---|%)/.test(document.text);
  const [head, tail] =
    alone || !document.text.endsWith("\n")
      ? ["", ""]
      : [BEFORE + (document.text[0] === "%" ? "...\n" : ""), AFTER];
  const before = head + document.text + tail;
  const { manifests } = readManifests(before);
  const manifest = random.pick(manifests.filter(({ kind }) => kind === "A")) as Manifest;
  expect(manifest, before).toBeDefined();
  let path = random.pick(pathsIn(manifest.value).filter(([key]) => key !== "kind"));
  const action = random.pick(["set", "set", "remove", "add"] as const);
  if (action === "add") {
    const parent = dig(manifest.value, ...path);
    const next = Array.isArray(parent) ? parent.length : "new";
    path = [...path, next, ...random.pick<Path>([[], [], ["deeper", 0]])];
  }
  const value = action === "remove" ? undefined : randomValue(random, 2);
  const after = setField(before, manifest, path, value);
  const own = [...manifest.root, ...path];
  const story = `seed ${seed}: ${action} ${own.join(".")}\n${before}\n=====\n${after}\n`;
  return { document, head, tail, before, after, action, own, value, story };
}

const edits = Array.from({ length: CASES }, (_, seed) => randomEdit(seed));

test("the page and the server read the same, and an edit changes only its own field", () => {
  const read = readOnServer(edits.flatMap(({ before, after }) => [before, after]));
  edits.forEach(({ document, head, own, value, story }, index) => {
    const [before = [], after] = [read[2 * index], read[2 * index + 1]];
    const place = head ? 1 : 0;
    expect(new Doc(document.text).value, story).toEqual(before[place]);
    expect(after, story).toEqual(withValue(before, [place, ...own], value));
  });
}, 120_000);

const startsWith = (path: Path, start: Path) => start.every((step, index) => path[index] === step);

test("other documents, line breaks and the comments of other fields stay", () => {
  for (const { document, head, tail, before, after, own, story } of edits) {
    expect(after.startsWith(head) && after.endsWith(tail), story).toBe(true);
    const edited = after.slice(head.length, after.length - tail.length);
    if (before.includes("\r\n")) expect(edited, story).not.toMatch(/[^\r]\n/);
    for (const { text, path, above } of document.comments) {
      const isOwn = startsWith(path, own) && (path.length > own.length || !above);
      if (!isOwn) expect(after, story).toContain(text);
    }
  }
});

function isSubsequence(part: string, whole: string): boolean {
  let found = 0;
  for (let index = 0; index < whole.length; index++) if (whole[index] === part[found]) found++;
  return found === part.length;
}

test("without anchors, an addition only adds bytes, and a new scalar replaces only the old", () => {
  let checked = 0;
  for (const { document, head, tail, after, own, value, action, story } of edits) {
    if (document.style === "anchors") continue;
    const doc = new Doc(document.text);
    const edited = after.slice(head.length, after.length - tail.length);
    const parent = dig(doc.value, ...own.slice(0, -1));
    if (action === "add" && pathsIn(parent).length > 0) {
      expect(isSubsequence(document.text, edited), story).toBe(true);
      checked++;
    }
    const old = (doc.root as { getIn(path: Path, keep: true): unknown }).getIn(own, true);
    const { range, source, tag, type } = (old ?? {}) as Record<string, never>;
    const isWord = typeof value !== "object" && !String(value).includes("\n");
    if (action === "set" && isWord && source && !tag && /^(PLAIN|QUOTE)/.test(type ?? "")) {
      const [from, to] = range as unknown as number[];
      expect(edited.startsWith(document.text.slice(0, from)), story).toBe(true);
      expect(edited.endsWith(document.text.slice(to)), story).toBe(true);
      checked++;
    }
  }
  expect(checked).toBeGreaterThan(CASES / 20);
});
