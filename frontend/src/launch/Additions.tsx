import { Button, Text } from "@mantine/core";
import { SlidersHorizontal } from "lucide-react";
import { AddMenu } from "../designer/forms/AddMenu";
import { ManifestList } from "../designer/forms/ManifestList";
import { NEW_PROFILE, PROFILE_KIND } from "../designer/profile/profile";
import { useFields } from "../designer/useFields";
import { instantiate, POD, type Template, WORKLOADS } from "../designer/workload/templates";
import { joinTexts, toYaml } from "../manifests/text";
import { unusedName } from "../manifests/values";
import type { Input } from "./useInput";

/** Pods and a scheduler profile for this run alone, with no need to save anything. */
export function Additions({ input }: { input: Input }) {
  const { fields, manifests } = useFields(input.text, input.editAdditions, input.preview);
  const add = (manifest: object) =>
    input.editAdditions((text) => joinTexts(text, toYaml(manifest)));
  // The templates' usual names, such as web, are the likeliest to be in a file dropped later.
  const addPods = (template: Template) => {
    const base = template === POD ? POD.name : `${POD.name}-${template.name}`;
    const name = unusedName(base, [...input.takenNames, ...manifests.map((each) => each.name)]);
    add(instantiate({ ...template, name }, manifests));
  };
  const actions = (
    <>
      <Button
        variant="default"
        size="xs"
        leftSection={<SlidersHorizontal size={14} />}
        disabled={manifests.some(({ kind }) => kind === PROFILE_KIND)}
        onClick={() => add(NEW_PROFILE)}
      >
        Tune the scheduler
      </Button>
      <AddMenu label="Add pods" choices={WORKLOADS} hint={({ hint }) => hint} onChoose={addPods} />
    </>
  );
  return (
    <ManifestList
      title="For this run only"
      form={{ fields, manifests, add }}
      shows={({ kind }) => kind !== "NodePool"}
      openUpTo={Infinity}
      actions={actions}
      empty={
        <Text size="sm" c="dimmed">
          Would one more service fit? What would other plugin weights do? Nothing saved is changed.
        </Text>
      }
    />
  );
}
