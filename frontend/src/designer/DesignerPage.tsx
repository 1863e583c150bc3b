import { useQuery } from "@tanstack/react-query";
import { ApiError, api, unwrap } from "../api/client";
import { SAVED, type Saved, type SavedKind, savedQuery } from "../api/saved";
import { useParam } from "../lib/useParam";
import { readManifests } from "../manifests/text";
import { ErrorState, Loading } from "../ui/states";
import { Designer } from "./Designer";
import { Upload } from "./Upload";

/** A cluster or a workload: `id` is its number, or "new". */
export default function DesignerPage({ kind, id }: { kind: SavedKind; id: string }) {
  const exists = /^\d+$/.test(id);
  const { data, error, refetch } = useQuery({ ...savedQuery(kind, Number(id)), enabled: exists });
  const [plan] = useParam("plan");
  if (id === "new")
    return plan ? <PlannedCluster studyId={Number(plan)} /> : <Designer kind={kind} />;
  if (!exists)
    return <ErrorState error={new ApiError(`There is no such ${SAVED[kind].noun}.`, 404)} />;
  if (!data) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  if (!isEditable(data)) return <Upload kind={kind} saved={data} />;
  return <Designer kind={kind} saved={data} />;
}

/** The cluster that a capacity plan chose, not saved yet. */
function PlannedCluster({ studyId: id }: { studyId: number }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["studies", id, "cluster"],
    queryFn: () => unwrap(api.GET("/api/v1/studies/{id}/cluster", { params: { path: { id } } })),
  });
  if (!data) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  return <Designer kind="clusters" proposal={{ ...data, query: `?plan=${id}` }} />;
}

/** Not if it is too large to have been sent, or a trace: objects, but no manifests in its text. */
function isEditable({ status, manifests: text, description }: Saved): boolean {
  if (status !== "ready" || text == null) return false;
  const empty = Object.keys(description?.understood ?? {}).length === 0;
  return empty || readManifests(text).manifests.length > 0;
}
