import { useQuery } from "@tanstack/react-query";
import { ApiError, api, unwrap } from "../api/client";
import { meQuery } from "../api/queries";
import { SAVED, type Saved, type SavedKind, savedQuery } from "../api/saved";
import { useParam } from "../lib/useParam";
import { readManifests } from "../manifests/text";
import { ErrorState, Loading } from "../ui/states";
import { Designer } from "./Designer";
import { useDrafts } from "./drafts";
import { Upload } from "./Upload";

/** A cluster or a workload: `id` is its number, or "new". */
export default function DesignerPage({ kind, id }: { kind: SavedKind; id: string }) {
  const exists = /^\d+$/.test(id);
  const { data, error, refetch } = useQuery({ ...savedQuery(kind, Number(id)), enabled: exists });
  const [plan] = useParam("plan");
  const me = useQuery(meQuery);
  const account = me.data?.username;
  const path = `/${kind}/${id}`;
  const hasDraft = useDrafts(account).some((draft) => draft.path === path);
  if (account === undefined) {
    return me.error ? <ErrorState error={me.error} onRetry={me.refetch} /> : <Loading />;
  }
  const page = { kind, account, path };
  if (id === "new" && plan)
    return <PlannedCluster key={account} account={account} studyId={Number(plan)} />;
  if (id === "new") return <Designer key={account} {...page} />;
  if (!exists)
    return <ErrorState error={new ApiError(`There is no such ${SAVED[kind].noun}.`, 404)} />;
  if (error instanceof ApiError && error.code === 404 && (hasDraft || (data && isEditable(data)))) {
    return (
      <Designer key={account} {...page} deleted proposal={data ?? { name: SAVED[kind].noun }} />
    );
  }
  if (!data) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  if (!isEditable(data) && !hasDraft) return <Upload kind={kind} saved={data} />;
  return <Designer key={account} {...page} saved={data} />;
}

/** The cluster that a capacity plan chose, not saved yet. */
function PlannedCluster({ account, studyId: id }: { account: string; studyId: number }) {
  const { data, error, refetch } = useQuery({
    queryKey: ["studies", id, "cluster"],
    queryFn: () => unwrap(api.GET("/api/v1/studies/{id}/cluster", { params: { path: { id } } })),
  });
  if (!data) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  return (
    <Designer kind="clusters" account={account} path={`/clusters/new?plan=${id}`} proposal={data} />
  );
}

/** Not if it is too large to have been sent, or a trace: objects, but no manifests in its text. */
function isEditable({ status, manifests: text, description }: Saved): boolean {
  if (status !== "ready" || text == null) return false;
  const empty = Object.keys(description?.understood ?? {}).length === 0;
  return empty || readManifests(text).manifests.length > 0;
}
