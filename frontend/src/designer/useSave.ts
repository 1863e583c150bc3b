import { useMutation } from "@tanstack/react-query";
import { useLocation } from "wouter";
import { ApiError, queryClient } from "../api/client";
import { type Saved, type SavedKind, save, savedQuery } from "../api/saved";
import type { Design } from "./drafts";
import type { Draft } from "./useDraft";

interface SaveOptions {
  /** Replace what someone else saved meanwhile. */
  overwrite?: boolean;
  /** Leave the saved one as it is, and make another with this name. */
  copyAs?: string;
  /** Save these in place of the design. */
  files?: File[];
  /** Where to go afterwards. */
  next?: (saved: Saved) => string;
}

export function useSave(kind: SavedKind, saved: Saved | undefined, draft: Draft) {
  const [, navigate] = useLocation();
  const mutation = useMutation({
    mutationFn: ({ design, overwrite, copyAs, files }: SaveOptions & { design: Design }) =>
      save(kind, {
        id: copyAs ? undefined : saved?.id,
        name: copyAs ?? design.name.trim(),
        resourceVersion: overwrite ? saved?.resourceVersion : design.version,
        ...(files ? { files } : { manifests: design.text }),
      }),
    onSuccess: (result, { design, next }) => {
      queryClient.setQueryData(savedQuery(kind, result.id).queryKey, result);
      const moved = result.id !== saved?.id;
      draft.markSaved(design, result.resourceVersion, moved ? `/${kind}/${result.id}` : undefined);
      if (moved) navigate(`/${kind}/${result.id}`, { replace: !saved });
      if (next) navigate(next(result));
    },
    onSettled: () => void queryClient.invalidateQueries({ queryKey: [kind] }),
  });
  const { error } = mutation;
  return {
    save: (options: SaveOptions = {}) => mutation.mutate({ ...options, design: draft.design }),
    saving: mutation.isPending,
    // The newer version is fetched at once, and the page then shows the conflict for itself.
    error: error instanceof ApiError && error.reason === "Conflict" ? null : error,
    deleted: error instanceof ApiError && error.code === 404,
    conflict: draft.dirty && !mutation.isPending && draft.design.version !== saved?.resourceVersion,
  };
}

export type Saving = ReturnType<typeof useSave>;
