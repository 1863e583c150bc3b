import { useSearchParams } from "wouter";
import { NewComparison } from "./NewComparison";
import { RunComparison } from "./RunComparison";

export default function ComparePage() {
  const [params, setParams] = useSearchParams();
  const ids = [...new Set(params.get("runs")?.match(/\d+/g)?.map(Number))];
  const show = (next: number[]) => setParams({ runs: next.join() });
  return ids.length ? (
    <RunComparison ids={ids} onChange={show} />
  ) : (
    <NewComparison onPickRun={(id) => show([id])} />
  );
}
