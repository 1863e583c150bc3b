import { useMemo } from "react";
import type { Problem } from "../api/client";
import type { LivePreview } from "../api/preview";
import { type EditText, Field, problemsByManifest } from "../manifests/field";
import { readManifests } from "../manifests/text";

/** The name that the server gives to text that did not come as a file. */
export const TYPED_TEXT = "manifests";

/** A text's manifests as fields that forms can edit, with the server's problems put in place. */
export function useFields(text: string, editText: EditText, { data }: LivePreview) {
  const file = useMemo(() => readManifests(text), [text]);
  const [problems, grouped] = useMemo((): [Problem[], Problem[][]] => {
    const own = data?.problems.filter(({ file }) => file === TYPED_TEXT) ?? [];
    return [own, problemsByManifest(data?.request?.manifests ?? "", own)];
  }, [data]);
  const warnings = useMemo(
    () => data?.warnings.filter(({ file }) => file === TYPED_TEXT) ?? [],
    [data],
  );
  // Positions in the checked text mean nothing once a manifest has been added or removed.
  const aligned = grouped.length === file.manifests.length;
  const fields = file.manifests.map(
    (manifest, index) => new Field(manifest, editText, aligned ? grouped[index] : []),
  );
  return { ...file, fields, problems, warnings };
}
