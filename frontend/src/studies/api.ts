import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, type Schemas, unwrap } from "../api/client";
import { POLL_MS, withFiles } from "../api/queries";
import type { Input } from "../launch/useInput";
import { identify } from "../lib/files";
import { isActive } from "../ui/StatusBadge";

export type Study = Schemas["Study"];

export const byId = (id: number) => ({ params: { path: { id } } });

export const studyQuery = (id: number) =>
  queryOptions({
    queryKey: ["studies", id],
    queryFn: () => unwrap(api.GET("/api/v1/studies/{id}", byId(id))),
    refetchInterval: ({ state }) => isActive(state.data?.status ?? "") && POLL_MS / 2,
  });

/**
 * The pools, workloads and goal of an input, for filling a study's form. While `stale`, they are
 * still those of the input as it was before its last change.
 */
export function useChoices({ preview }: Input) {
  const { files, ...body } = preview.data?.request ?? {};
  const enabled = Boolean(preview.data?.valid);
  const { data, isPlaceholderData, isPending } = useQuery({
    queryKey: ["studies", "choices", body, identify(files)],
    queryFn: () => unwrap(api.POST("/api/v1/studies/choices", withFiles(body, files))),
    enabled,
    placeholderData: (previous) => previous,
    gcTime: 0,
  });
  return {
    choices: preview.data?.too_large ? undefined : data,
    stale: preview.checking || (enabled && (isPending || isPlaceholderData)),
  };
}

/** The address of a study that has just been started. */
export const addressOf = async (reply: Parameters<typeof unwrap<Study>>[0]) =>
  `/studies/${(await unwrap(reply)).id}`;
