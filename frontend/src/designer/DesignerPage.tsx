import { useQuery } from "@tanstack/react-query";
import { ApiError } from "../api/client";
import { SAVED, type SavedKind, savedQuery } from "../api/saved";
import { ErrorState, Loading } from "../ui/states";
import { Designer } from "./Designer";
import { LargeDesign } from "./LargeDesign";

/** A cluster or a workload: `id` is its number, or "new". */
export default function DesignerPage({ kind, id }: { kind: SavedKind; id: string }) {
  const exists = /^\d+$/.test(id);
  const { data, error, refetch } = useQuery({ ...savedQuery(kind, Number(id)), enabled: exists });
  if (id === "new") return <Designer kind={kind} />;
  if (!exists)
    return <ErrorState error={new ApiError(`There is no such ${SAVED[kind].noun}.`, 404)} />;
  if (!data) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
  if (data.manifests == null || data.status !== "ready")
    return <LargeDesign kind={kind} saved={data} />;
  return <Designer kind={kind} saved={data} />;
}
