import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState, useSyncExternalStore } from "react";
import { queryClient } from "../../api/client";
import { isActive } from "../../ui/StatusBadge";
import type { Session } from "../session";
import { useLastAnswer } from "./queries";
import { watchRun } from "./stream";

const POLL_WHILE_CUT_OFF_MS = 3000;

/** The run and its overview, kept current for as long as it is queued or computing. */
export function useLiveRun({ api, revision }: Session) {
  const [connected, setConnected] = useState(true);
  const query = useQuery({
    queryKey: ["run", api.id, "status"],
    queryFn: api.run,
    gcTime: 0,
    refetchOnWindowFocus: false,
    // Polling also keeps the page current behind a proxy that blocks websockets.
    refetchInterval: ({ state }) =>
      !connected && isActive(state.data?.status ?? "") && POLL_WHILE_CUT_OFF_MS,
  });
  const { data: run, refetch } = query;
  const active = run !== undefined && isActive(run.status);
  const changes = useRef(0);

  useEffect(() => {
    if (!active) return;
    return watchRun(api.id, {
      onRun: (latest) => queryClient.setQueryData(["run", api.id, "status"], latest),
      onJournal: (reset) => revision[reset ? "force" : "want"](++changes.current),
      onConnection: setConnected,
      onRefused: () => void refetch(),
    });
  }, [active, api, revision, refetch]);

  const chunks = run?.chunks ?? 0;
  useEffect(() => {
    if (!connected && chunks) revision.want(++changes.current);
  }, [connected, chunks, revision]);

  const paced = useSyncExternalStore(revision.subscribe, () => revision.value);
  const version = active ? `live ${paced}` : "final";
  const journal = useLastAnswer(
    ["run", api.id, "whole", version, "overview"],
    async () => ({ overview: await api.overview(), version, live: active }),
    chunks > 0,
  );
  return { query, journal, reconnecting: active && !connected };
}
