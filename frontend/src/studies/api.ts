import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useLocation } from "wouter";
import { api, type Schemas, unwrap } from "../api/client";
import { POLL_MS, withFiles } from "../api/queries";
import type { Input } from "../launch/useInput";
import { isActive } from "../ui/StatusBadge";

export type Study = Schemas["Study"];

export const byId = (id: number) => ({ params: { path: { id } } });

export const studyQuery = (id: number) =>
  queryOptions({
    queryKey: ["studies", id],
    queryFn: () => unwrap(api.GET("/api/v1/studies/{id}", byId(id))),
    refetchInterval: ({ state }) => isActive(state.data?.status ?? "") && POLL_MS / 2,
  });

/** The pools, workloads and goal of an input, for filling a study's form. */
export function useChoices({ preview: { data } }: Input) {
  const { files, ...body } = data?.request ?? {};
  return useQuery({
    queryKey: [
      "studies",
      "choices",
      body,
      files?.map(({ name, lastModified }) => [name, lastModified]),
    ],
    queryFn: () => unwrap(api.POST("/api/v1/studies/choices", withFiles(body, files))),
    enabled: Boolean(data?.valid),
    placeholderData: (previous) => previous,
    gcTime: 0,
  }).data;
}

/** Starts a study and opens it. */
export function useStart(start: () => Promise<Study>) {
  const [, navigate] = useLocation();
  return useMutation({ mutationFn: start, onSuccess: ({ id }) => navigate(`/studies/${id}`) });
}
