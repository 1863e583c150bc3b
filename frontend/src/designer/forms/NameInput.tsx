import type { Field } from "../../manifests/field";
import { rename } from "../../manifests/renaming";
import { StringInput } from "./inputs";

/** An object must have a name, so an emptied input leaves it the one that it had. */
export function NameInput({ root, all }: { root: Field; all: Field[] }) {
  return (
    <StringInput
      label="Name"
      field={root.at("metadata", "name")}
      write={(name) => name && rename(root, name, all)}
    />
  );
}
