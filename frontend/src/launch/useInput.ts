import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, unwrap } from "../api/client";
import { type PreviewRequest, usePreview } from "../api/preview";
import { type SavedKind, savedListQuery } from "../api/saved";
import { GENERAL, newPool } from "../designer/cluster/machines";
import { useParam } from "../lib/useParam";
import { joinTexts, toYaml } from "../manifests/text";
import { handedOver, handOver } from "./handOver";

/** A choice of cluster or workload, besides the id of a saved one. */
export const NONE = "none";
export const QUICK_POOL = "pool";

/**
 * What a run or a study is to simulate: saved inputs, an example, dropped files and additions.
 * What the user has not chosen is filled in so that the whole has both nodes and pods.
 */
export function useInput() {
  const [exampleName, setExample] = useParam("example");
  const [files, setFiles] = useState(handedOver);
  useEffect(() => handOver([]), []);
  const [pool, setPool] = useState({ machine: GENERAL, count: 3 });
  const [additions, editAdditions] = useState("");

  const example = useQuery({
    queryKey: ["examples", exampleName],
    queryFn: () =>
      unwrap(api.GET("/api/v1/examples/{name}", { params: { path: { name: exampleName } } })),
    enabled: exampleName !== "",
  }).data;
  const brought =
    exampleName || files.length ? { example: exampleName || undefined, files } : undefined;
  const broughtPreview = usePreview(brought && { ...brought, partial: true });
  const lacksNodes = !brought || broughtPreview.data?.description?.totals.nodes === 0;

  const cluster = useChoice("clusters", "cluster", (newest) =>
    lacksNodes ? (newest ?? QUICK_POOL) : NONE,
  );
  const workload = useChoice("workloads", "workload", (newest) =>
    brought ? NONE : (newest ?? NONE),
  );

  const poolText =
    cluster.value === QUICK_POOL ? toYaml(newPool(pool.machine, undefined, pool.count)) : "";
  // The pool goes last, so that the additions keep their places in the text.
  const text = joinTexts(additions, poolText);
  const request: PreviewRequest = {
    ...brought,
    cluster: cluster.saved?.id,
    workload: workload.saved?.id,
    manifests: text || undefined,
  };
  const hasContent = Boolean(brought || workload.saved || additions.trim() || cluster.saved);
  const preview = usePreview(hasContent && !broughtPreview.checking ? request : undefined);

  const subject = example?.question ?? workload.saved?.name ?? nameFiles(files);
  return {
    cluster,
    workload,
    pool,
    setPool,
    files,
    setFiles,
    example,
    exampleName,
    setExample,
    broughtPreview,
    text,
    editAdditions,
    request,
    preview: { ...preview, checking: preview.checking || broughtPreview.checking },
    /** Known problems hold it back; a check that is still under way does not. */
    ready:
      hasContent &&
      !broughtPreview.checking &&
      (preview.checking || !preview.data?.problems.length),
    name: [subject, cluster.saved?.name].filter(Boolean).join(" on ") || "Trial",
  };
}

export type Input = ReturnType<typeof useInput>;

function useChoice(kind: SavedKind, parameter: string, usual: (newest?: string) => string) {
  const [chosen, choose] = useParam(parameter);
  const { data } = useQuery(savedListQuery(kind));
  const options = data?.items.filter(({ status }) => status === "ready") ?? [];
  const newest = options.toSorted((a, b) => b.updated_at.localeCompare(a.updated_at))[0];
  const known = [NONE, QUICK_POOL, ...options.map(({ id }) => String(id))];
  const value = known.includes(chosen) ? chosen : usual(newest && String(newest.id));
  return { value, choose, options, saved: options.find(({ id }) => String(id) === value) };
}

function nameFiles([first, ...others]: File[]): string {
  const name = first?.name.replace(/\.\w+$/, "") ?? "";
  return others.length ? `${name} and ${others.length} more` : name;
}
