import { Button, Group, Text } from "@mantine/core";
import { PencilRuler } from "lucide-react";
import { useAction } from "../api/actions";
import { api, queryClient, unwrap } from "../api/client";
import { preview } from "../api/preview";
import { useCanEdit } from "../api/queries";
import { deleteSaved, type SavedKind, save } from "../api/saved";
import { belongsToCluster } from "../designer/cluster/ClusterForm";
import { joinTexts, partition } from "../manifests/text";
import { unusedName } from "../manifests/values";
import { ErrorAlert } from "../ui/states";
import type { Input } from "./useInput";

/** Saves `text` together with the design that is chosen, if one is, so that the input stays whole. */
async function saveWith(kind: SavedKind, choice: Input["cluster"], base: string, text: string) {
  if (!text) return undefined;
  const request = { params: { path: { id: choice.saved?.id ?? 0 } }, parseAs: "text" } as const;
  const chosen = choice.saved && (await unwrap(api.GET(`/api/v1/${kind}/{id}/manifests`, request)));
  const taken = choice.options.map(({ name }) => name);
  const manifests = joinTexts(chosen ?? "", text);
  return (await save(kind, { name: unusedName(base, taken), manifests })).id;
}

async function saveInput({ example, files, pool, cluster, workload, draft, setExample }: Input) {
  const dropped = files.length ? await preview({ files, partial: true }) : undefined;
  const text = joinTexts(example?.manifests ?? "", dropped?.manifests ?? "");
  const [nodes, rest] = partition(text, belongsToCluster);
  // The folder that was dropped, or else the first file.
  const base = example?.name ?? files[0]?.name.replace(/\/.*|\.\w+$/, "") ?? "imported";

  const clusterId = await saveWith("clusters", cluster, base, joinTexts(nodes, pool.text));
  const workloadId = await saveWith("workloads", workload, base, rest).catch(async (error) => {
    // Trying again would otherwise leave two clusters.
    if (clusterId) await deleteSaved("clusters", clusterId);
    throw error;
  });
  await Promise.all(
    ["clusters", "workloads"].map((kind) => queryClient.invalidateQueries({ queryKey: [kind] })),
  );
  cluster.choose(String(clusterId ?? cluster.value));
  workload.choose(String(workloadId ?? workload.value));
  setExample(null);
  draft.change(({ additions }) => ({ files: [], open: additions !== "" }));
}

/** Turns the files, the example and the pool into designs that can be edited. */
export function SaveForEditing({ input }: { input: Input }) {
  const saving = useAction({ mutationFn: () => saveInput(input) }, input.key);
  return (
    <>
      <Group gap="xs">
        <Button
          size="xs"
          variant="default"
          leftSection={<PencilRuler size={14} />}
          disabled={!useCanEdit() || input.uploadPreview.checking}
          loading={saving.isPending}
          onClick={() => saving.mutate()}
        >
          Save for editing
        </Button>
        <Text size="xs" c="dimmed">
          Nodes become a saved cluster, and the rest a saved workload.
        </Text>
      </Group>
      <ErrorAlert error={saving.error} title="It was not saved" />
    </>
  );
}
