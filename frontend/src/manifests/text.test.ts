import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { Field, problemsByManifest } from "./field";
import { joinTexts, type Manifest, partition, readManifests, setField } from "./text";
import type { Path } from "./values";

function edit(text: string, index: number, path: Path, value: unknown): string {
  return setField(text, readManifests(text).manifests[index] as Manifest, path, value);
}

const TWO = `# The shop
kind: A
spec:
  count: 3 # for now
  unknown: {kept: true}
---
kind:    B
list:
    -   oddly   # spaced
`;

describe("reads as kubectl does", () => {
  test.each<[string, unknown]>([
    ["{a: 1, <<: {a: 2, b: 3}, b: 4}", { a: 2, b: 4 }],
    ["{<<: [{a: 1}, {a: 2, b: 2}]}", { a: 1, b: 2 }],
    ['{"<<": {a: 1}}', { "<<": { a: 1 } }],
    ["{a: !!binary aGk=, b: !other 1, c: !!int '1'}", { a: "hi", b: "1", c: 1 }],
    ["---\n\ufeffa: 1\nb: 2\n", { a: 1, b: 2 }],
  ])("%s", (text, value) => {
    expect(readManifests(text).manifests[0]?.value).toEqual(value);
  });

  test.each(["<<: 5", "a: !!binary aGk"])("and refuses %s", (text) => {
    expect(readManifests(text).brokenLine).toBe(1);
  });

  test.each(["a: 1\n<<: {a: 2}\n", "---\n\ufeffb: 1\n"])("and can edit %j", (text) => {
    expect(readManifests(edit(text, 0, ["a"], 3)).manifests[0]?.value.a).toBe(3);
  });
});

describe("setField", () => {
  test("changes one value, and keeps comments, unknown fields and other documents", () => {
    expect(edit(TWO, 0, ["spec", "count"], 40)).toBe(TWO.replace("count: 3", "count: 40"));
  });

  test.each<[string, string, Path, unknown, string]>([
    ["keeps its quotes", "a: 'x' # c\n", ["a"], "y", "a: 'y' # c\n"],
    [
      "adds to a map",
      "m:\n    a: 1 # c\nz: 0400\n",
      ["m"],
      { a: 1, b: "x" },
      "m:\n    a: 1 # c\n    b: x\nz: 0400\n",
    ],
    ["adds to a list", "l:\n# d\n- a # c\n", ["l"], ["a", { b: 1 }], "l:\n# d\n- a # c\n- b: 1\n"],
    ["fills an empty map", "m: {} # c\r\n", ["m", "a"], 1, "m: # c\r\n  a: 1\r\n"],
    ["removes a first key", "- a: 1\n  b: 2\n", ["a"], undefined, "- b: 2\n"],
    ["removes from brackets", "m: {a: 1, b: 2, c: 3}", ["m"], { b: 2 }, "m: {b: 2}"],
    [
      "adds JSON to JSON",
      '{\n\t"a": 1\n}',
      ["b"],
      { c: "d" },
      '{\n\t"a": 1,\n\t"b": {"c": "d"}\n}',
    ],
  ])("writes as a person would: %s", (_, text, path, value, expected) => {
    expect(edit(text, 0, path, value)).toBe(expected);
  });

  test("removes a whole manifest", () => {
    expect(readManifests(edit(TWO, 0, [], undefined)).manifests).toMatchObject([{ kind: "B" }]);
  });

  test.each<[string, string, Path, unknown, object]>([
    ["makes missing parents", "a: 1", ["b", 0, "c"], 2, { a: 1, b: [{ c: 2 }] }],
    ["fills an empty parent", "a:", ["a", "b"], 2, { a: { b: 2 } }],
    ["unquotes what becomes a number", 'a: "x"', ["a"], 2, { a: 2 }],
    ["quotes a string that looks like a number", "a: 1", ["a"], "2", { a: "2" }],
    ["quotes what YAML 1.1 takes for true", "a: x", ["a"], "yes", { a: "yes" }],
    ["quotes such words in new maps too", "a: x", ["a"], { b: "on" }, { a: { b: "on" } }],
    ["edits JSON", '{"a": {"b": "x"}}', ["a", "b"], "y z", { a: { b: "y z" } }],
    [
      "edits an alias, not its anchor",
      "a: &x {p: 1}\nb: *x",
      ["b", "p"],
      2,
      { a: { p: 1 }, b: { p: 2 } },
    ],
    [
      "keeps the siblings of a merged key",
      "a: &x {r: {p: 1, q: 1}}\nb: {<<: *x}",
      ["b", "r", "p"],
      2,
      { a: { r: { p: 1 } }, b: { r: { p: 2, q: 1 } } },
    ],
    ["replaces an anchored list", "a: &x [1]\nb: *x", ["a"], [2], { a: [2], b: [1] }],
    ["removes an anchored value", "a: &x {p: 1}\nb: *x", ["a"], undefined, { b: { p: 1 } }],
    ["edits the last of two alike keys, which wins", "a: 1\na: 2", ["a"], 3, { a: 3 }],
  ])("%s", (_, text, path, value, expected) => {
    const options = { version: "1.1", uniqueKeys: false } as const;
    expect(parse(edit(text, 0, path, value), options)).toMatchObject(expected);
  });
});

describe("readManifests", () => {
  test("finds the items of a list, with their lines", () => {
    const text = "kind: A\n---\nkind: NodeList\nitems:\n- metadata: {name: x}\n- kind: Pod\n";
    expect(readManifests(text).manifests).toMatchObject([
      { kind: "A", firstLine: 1 },
      { kind: "Node", name: "x", firstLine: 5 },
      { kind: "Pod", firstLine: 6 },
    ]);
  });

  test("names the first line that is not YAML", () => {
    expect(readManifests("a: 1\n---\nb: 1\n c: [\n").brokenLine).toBe(3);
  });

  test("does not split at dashes inside a value", () => {
    expect(readManifests("a: |\n  ---\n  b\nkind: A\n").manifests).toHaveLength(1);
  });
});

test("a file splits in two, and each half keeps its comments", () => {
  const [first, second] = partition(TWO, ({ kind }) => kind === "A");
  expect(joinTexts(first, second)).toBe(TWO);
});

test("a List splits in two, and each half keeps its items as written", () => {
  const [a, b] = ["- kind: A # first\n", "- {kind: B, mode: 0400}\n"];
  const list = "kind: List\nitems:\n";
  expect(partition(list + a + b, ({ kind }) => kind === "A")).toEqual([list + a, list + b]);
});

test("a problem shows at its own field of its own manifest", () => {
  const problem = { message: "bad", line: 9, field: "list[0]" };
  const [ofA, ofB] = problemsByManifest(TWO, [problem]);
  const field = new Field(readManifests(TWO).manifests[1] as Manifest, () => {}, ofB);
  expect(ofA).toEqual([]);
  expect([field.at("list", 0), field.at("list"), field.at("li")].map(({ error }) => error)).toEqual(
    ["bad", "bad", undefined],
  );
});
