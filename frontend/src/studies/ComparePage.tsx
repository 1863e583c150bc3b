import { useParam } from "../lib/useParam";
import { RunComparison } from "./RunComparison";

export default function ComparePage() {
  const [runs, setRuns] = useParam("runs");
  const ids = [...new Set(runs.match(/\d+/g)?.map(Number))];
  return <RunComparison ids={ids} onChange={(next) => setRuns(next.join(","))} />;
}
