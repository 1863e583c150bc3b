import { expect, test } from "vitest";
import { takeFiles } from "../lib/files";
import { mergeFiles } from "./merging";

const deployment = (name: string, replicas = 1) =>
  `kind: Deployment\nmetadata: {name: ${name}}\nspec: {replicas: ${replicas}}\n`;

async function dropInTurn(...texts: string[]) {
  let files: File[] = [];
  for (const text of texts) ({ files } = await mergeFiles(files, [new File([text], "d.yaml")]));
  return Promise.all(files.map(async (file) => [file.name, await file.text()]));
}

test("another service's file of the same name is added, and either can then be fixed", async () => {
  expect(await dropInTurn(deployment("api"), deployment("shop"), deployment("shop", 2))).toEqual([
    ["d.yaml", deployment("api")],
    ["d (2).yaml", deployment("shop", 2)],
  ]);
});

test("a file that was not YAML gives way to its fixed version", async () => {
  expect(await dropInTurn("kind: [", deployment("api"))).toEqual([["d.yaml", deployment("api")]]);
});

test("two traces of one name are both kept, and the same one only once", async () => {
  expect(await dropInTurn("cpu\n1\n", "cpu\n2\n", "cpu\n2\n")).toHaveLength(2);
});

test("a folder is read as the command line reads it", async () => {
  const paths = ["/.k/a-b.yaml", "/.k/a/z.YML", "/.k/README.md", "/.k/.git/x.json", "./notes.txt"];
  const given = paths.map((path) => Object.assign(new File([], "any"), { path }));
  const { files, skipped } = await takeFiles(given);
  expect(files.map(({ name }) => name)).toEqual([".k/a/z.YML", ".k/a-b.yaml", "notes.txt"]);
  expect(skipped).toEqual([".k/.git/x.json", ".k/README.md"]);
});
