import { expect, test } from "vitest";
import { parse } from "yaml";
import { Field } from "../../manifests/field";
import { type Manifest, readManifests, toYaml } from "../../manifests/text";
import { setWeight, weightOf } from "./profile";

const X = { name: "X" };
const ALL_OFF = { disabled: [{ name: "*" }] };

test.each([
  ["a new weight is written", {}, 5, { enabled: [{ ...X, weight: 5 }] }],
  ["zero turns the plugin off", {}, 0, { disabled: [X] }],
  ["the usual weight leaves no trace", { score: { disabled: [X] } }, 2, undefined],
  [
    "with all off, even the usual weight is written",
    { score: ALL_OFF },
    2,
    { ...ALL_OFF, enabled: [{ ...X, weight: 2 }] },
  ],
  [
    "a multiPoint weight is overridden",
    { multiPoint: { enabled: [{ ...X, weight: 9 }] } },
    2,
    { enabled: [{ ...X, weight: 2 }] },
  ],
])("%s", (_, plugins, weight, written) => {
  let text = toYaml({ plugins });
  const profile = new Field(readManifests(text).manifests[0] as Manifest, (change) => {
    text = change(text);
  });

  setWeight(profile, "score", "X", weight, 2);

  expect(parse(text).plugins.score).toEqual(written);
  expect(weightOf(parse(text), "score", "X", 2)).toBe(weight);
});
