import { useDebouncedValue } from "@mantine/hooks";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, type Schemas, unwrap } from "./client";
import { withFiles } from "./queries";

export type Preview = Schemas["Preview"];
export type PreviewRequest = Omit<Schemas["PreviewIn"], "files"> & { files?: readonly File[] };

const TYPING_PAUSE_MS = 250;

export const preview = ({ files, ...body }: PreviewRequest, signal?: AbortSignal) =>
  unwrap(api.POST("/api/v1/preview", { ...withFiles(body, files), signal }));

/**
 * The server's reading of an input, kept up as the input changes. Until the next answer comes,
 * `data` is the last one, and `data.request` is what that one was about.
 */
export function usePreview(request: PreviewRequest | undefined) {
  const files = request?.files?.map(({ name, size, lastModified }) => [name, size, lastModified]);
  const key = JSON.stringify({ ...request, files });
  const [settledKey] = useDebouncedValue(key, TYPING_PAUSE_MS);
  const { data, error, isPlaceholderData, refetch } = useQuery({
    queryKey: ["preview", key],
    queryFn: async ({ signal }) => ({
      ...(await preview({ trial: !request?.partial, ...request, check_only: true }, signal)),
      request,
    }),
    enabled: request !== undefined && key === settledKey,
    placeholderData: (previous) => previous,
    gcTime: 0,
    // A saved input may have been edited elsewhere meanwhile; text and files cannot have been.
    refetchOnWindowFocus: Boolean(request?.cluster ?? request?.workload),
  });
  return {
    data: request && data,
    error,
    refetch,
    checking: request !== undefined && !error && (isPlaceholderData || !data),
  };
}

export type LivePreview = ReturnType<typeof usePreview>;

/** The last answer that had figures, so that they stay in place while a value is half typed. */
export function useFigures({ data, error, checking }: LivePreview) {
  const [last, setLast] = useState<Preview>();
  if (data?.valid && data !== last) setLast(data);
  if (!last?.capacity || !last.demand || !(data || error || checking)) return undefined;
  const current = data?.valid && !error;
  const outdated = current ? undefined : "As of the last version that could be checked.";
  return { capacity: last.capacity, demand: last.demand, outdated };
}
