import { Button, Tooltip } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { Combine } from "lucide-react";
import { preview } from "../../api/preview";
import type { EditText } from "../../manifests/field";

/** Turns alike nodes into pools, whose size and shape can then be edited. */
export function useFoldNodes(text: string, editText: EditText) {
  const folding = useMutation({
    mutationFn: async () => {
      const { manifests, valid } = await preview({
        manifests: text,
        partial: true,
        fold_nodes: true,
      });
      if (!valid || !manifests)
        throw new Error("Only a design that passes its checks can be folded.");
      // An edit made meanwhile is worth more than the folding, which can be asked for again.
      editText((now) => (now === text ? manifests : now));
    },
  });
  const button = (
    <Tooltip label="Each group of nodes becomes a pool. The nodes keep their names and their pods.">
      <Button
        variant="default"
        size="xs"
        leftSection={<Combine size={14} />}
        loading={folding.isPending}
        onClick={() => folding.mutate()}
      >
        Fold into pools
      </Button>
    </Tooltip>
  );
  return { button, error: folding.error };
}
