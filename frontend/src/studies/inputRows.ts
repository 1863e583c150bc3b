import { readManifests } from "../manifests/text";
import { asText, dig, isRecord } from "../manifests/values";

export interface InputRow {
  object: string;
  /** Empty for a row that says only whether the object is there. */
  field: string;
  values: (string | undefined)[];
  differs: boolean;
}

/** Each field of several inputs, side by side. */
export function inputRows(texts: string[]): InputRow[] {
  const inputs = texts.map(objectsOf);
  const keysOf = <Value>(maps: (Map<string, Value> | undefined)[]) => [
    ...new Set(maps.flatMap((map) => [...(map?.keys() ?? [])])),
  ];
  const row = (object: string, field: string, values: InputRow["values"]) => ({
    object,
    field,
    values,
    differs: new Set(values).size > 1,
  });
  return keysOf(inputs).flatMap((object) => {
    const versions = inputs.map((objects) => objects.get(object));
    // A Scenario that is absent is one with nothing set.
    if (versions.includes(undefined) && object !== "Scenario") {
      return row(
        object,
        "",
        versions.map((fields) => fields && "Present"),
      );
    }
    return keysOf(versions).map((field) =>
      row(
        object,
        field,
        versions.map((fields) => fields?.get(field)),
      ),
    );
  });
}

function objectsOf(text: string): Map<string, Map<string, string>> {
  const entries = readManifests(text).manifests.map(({ kind, name, value }) => {
    const namespace = asText(dig(value, "metadata", "namespace"));
    const at = asText(dig(value, "metadata", "annotations", "kubesim/at"));
    const named = `${kind} ${namespace && `${namespace}/`}${name}${at && ` at ${at}`}`.trim();
    const fields = flatten(value, "").filter(
      ([field]) => !/^(apiVersion|kind|metadata\.(name|namespace))$/.test(field),
    );
    return [kind === "Scenario" ? kind : named, new Map(fields)] as const;
  });
  return new Map(entries);
}

function flatten(value: unknown, path: string): [string, string][] {
  if (isRecord(value)) {
    return Object.entries(value).flatMap(([key, inner]) =>
      flatten(inner, path ? `${path}.${key}` : key),
    );
  }
  if (!Array.isArray(value)) return [[path, asText(value)]];
  if (!value.some(isRecord)) return [[path, value.join(", ")]];
  // Events are told apart by what they are, so that one added does not shift all the others.
  if (path === "spec.events") {
    return value.map((event) => [
      `event ${flatten(event, "")
        .map((pair) => pair.join(" "))
        .join(", ")}`,
      "Present",
    ]);
  }
  return value.flatMap((item, index) => flatten(item, `${path}[${index}]`));
}
