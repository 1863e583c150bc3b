import { Button, Text } from "@mantine/core";
import { SlidersHorizontal } from "lucide-react";
import { AddMenu } from "../designer/forms/AddMenu";
import { ManifestList } from "../designer/forms/ManifestList";
import { NEW_PROFILE, PROFILE_KIND } from "../designer/profile/profile";
import { useFields } from "../designer/useFields";
import { instantiate, WORKLOADS } from "../designer/workload/templates";
import { joinTexts, toYaml } from "../manifests/text";
import type { Input } from "./useInput";

/** Pods and a scheduler profile for this run alone, with no need to save anything. */
export function Additions({ input }: { input: Input }) {
  const { fields, manifests } = useFields(input.text, input.editAdditions, input.preview);
  const add = (manifest: object) =>
    input.editAdditions((text) => joinTexts(text, toYaml(manifest)));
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
      <AddMenu
        label="Add pods"
        choices={WORKLOADS}
        hint={({ hint }) => hint}
        onChoose={(template) => add(instantiate(template, manifests))}
      />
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
        <Text size="sm" c="dimmed" mt={-8}>
          Would one more service fit? What would other plugin weights do? Nothing saved is changed.
        </Text>
      }
    />
  );
}
