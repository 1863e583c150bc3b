import { ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { formatClock, formatNumber, plural } from "../../lib/format";
import { useLastAnswer } from "../data/queries";
import type { Explanation, PodRow, Story } from "../data/types";
import { Dimmed, Loaded, Meter, NodeLink, TextButton } from "../parts";
import { useRun, useStore } from "../session";
import { podName } from "../timeline/bars";
import classes from "./why.module.css";

const MOST_RIVALS = 2;
const MOST_REFUSALS = 20;

function Part({ title, children }: { title: ReactNode; children: ReactNode }) {
  return (
    <div className={classes.part}>
      <h3>{title}</h3>
      {children}
    </div>
  );
}

function Funnel({ node_count, feasible_count, node, ties = 1 }: Explanation) {
  const stages: [number, string][] = [
    [node_count, node_count === 1 ? "node" : "nodes"],
    [feasible_count, "could take it"],
  ];
  if (node && ties > 1) stages.push([ties, "tied"]);
  if (node) stages.push([1, "chosen"]);
  return (
    <div className={classes.funnel}>
      {stages.map(([count, label], index) => (
        <div key={label}>
          {index > 0 && <ChevronRight size={14} />}
          <span>
            <b>{formatNumber(count)}</b> {label}
          </span>
        </div>
      ))}
    </div>
  );
}

const total = (scores: Record<string, number>) => Object.values(scores).reduce((a, b) => a + b, 0);

/** The chosen node beside its nearest rivals. Plugins that told them apart stand out. */
function Scores({ scores = {}, weights = {}, node, examined, node_count }: Explanation) {
  const ranked = Object.entries(scores).sort(
    ([aName, a], [bName, b]) =>
      Number(bName === node) - Number(aName === node) || total(b) - total(a),
  );
  const shown = ranked.slice(0, MOST_RIVALS + 1);
  if (!shown.length) return null;
  return (
    <Part title="Scores, each times its weight">
      <table className={classes.scores}>
        <thead>
          <tr>
            <th>Plugin</th>
            {shown.map(([name]) => (
              <th key={name} data-chosen={name === node || undefined}>
                <NodeLink name={name} />
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {Object.entries(weights).map(([plugin, weight]) => {
            const row = shown.map(([, ofNode]) => ofNode[plugin]);
            return (
              <tr key={plugin} data-decisive={new Set(row).size > 1 || undefined}>
                <th scope="row" title={plugin}>
                  {plugin.replace(/^NodeResources(?=Balanced)/, "")} <Dimmed>×{weight}</Dimmed>
                </th>
                {shown.map(([name], index) => (
                  <td key={name} data-chosen={name === node || undefined}>
                    {row[index]}
                  </td>
                ))}
              </tr>
            );
          })}
          <tr data-decisive>
            <th scope="row">Total</th>
            {shown.map(([name, ofNode]) => (
              <td key={name} data-chosen={name === node || undefined}>
                {total(ofNode)}
              </td>
            ))}
          </tr>
        </tbody>
      </table>
      {examined < node_count && (
        <Dimmed>
          The scheduler had found enough after {formatNumber(examined)} nodes, and looked no
          further.
        </Dimmed>
      )}
    </Part>
  );
}

function Refusals({ obstacle_counts, obstacles, node_count, feasible_count }: Explanation) {
  if (!obstacle_counts.length) return null;
  const refusals = Object.entries(obstacles).slice(0, MOST_REFUSALS);
  const refused = node_count - feasible_count;
  const overlap = obstacle_counts.reduce((sum, { count }) => sum + count, 0) > refused;
  return (
    <Part title={`Why ${plural(refused, "node")} could not`}>
      {obstacle_counts.map(({ reason, count }) => (
        <div key={reason} className={classes.reason}>
          <span>{reason}</span>
          <b>{formatNumber(count)}</b>
          <Meter value={count / node_count} color="var(--pod-pending)" />
        </div>
      ))}
      {overlap && <Dimmed>A node counts under each of its obstacles.</Dimmed>}
      <details>
        <summary>
          {refusals.length < refused ? `The ${refusals.length} nearest` : "Node by node"}
        </summary>
        {refusals.map(([name, own]) => (
          <p key={name}>
            <NodeLink name={name} /> {own.map(({ detail }) => detail).join("; ")}
          </p>
        ))}
      </details>
    </Part>
  );
}

function Preemption({ preemption, preemption_text, at_ms }: Explanation) {
  const { store } = useRun();
  if (!preemption_text) return null;
  return (
    <Part title="Preemption">
      <p>{preemption_text}</p>
      {preemption?.victims.slice(0, MOST_REFUSALS).map((key) => (
        <TextButton key={key} onClick={() => store.selectPod(key, at_ms)}>
          {podName(key)}
        </TextButton>
      ))}
    </Part>
  );
}

const AUTOSCALER_REASONS = /ScaleUp/;

/** Why a pod is on its node or, if it has none, why it is pending. */
export function Why({ pod, atMs, steps }: { pod: PodRow; atMs: number; steps: Story["steps"] }) {
  const { api, run } = useRun();
  const playing = useStore((store) => store.playing);
  // A decision is made once, but what keeps a pod pending changes as the cluster does.
  const occasion = pod.node ?? (playing ? pod.message : atMs);
  const query = useLastAnswer(["run", api.id, "why", run.epoch, pod.id, occasion], () =>
    api.explain(`${pod.namespace}/${pod.name}`, atMs, MOST_REFUSALS),
  );
  const scaling = steps.findLast(
    (step) => step.at_ms <= atMs && AUTOSCALER_REASONS.test(step.reason),
  );
  return (
    <Loaded query={query}>
      {(why) => (
        <div className={classes.why}>
          <p className={classes.headline}>{why.headline}</p>
          {why.note && <Dimmed>{why.note}</Dimmed>}
          {(why.feasible_count > 0 || why.reasons.length > 0) && <Funnel {...why} />}
          {why.nearest_miss && !why.node && (
            <Part title="The nearest miss">
              <p>
                <NodeLink name={why.nearest_miss.node} />: {why.nearest_miss.text}
              </p>
            </Part>
          )}
          <Scores {...why} />
          <Refusals {...why} />
          <Preemption {...why} />
          {scaling && (
            <Part title="The autoscaler">
              <p>{scaling.message}</p>
            </Part>
          )}
          {why.message && (
            <Part title={`In the scheduler's words, at ${formatClock(why.at_ms)}`}>
              <p className={classes.quote}>{why.message}</p>
            </Part>
          )}
        </div>
      )}
    </Loaded>
  );
}
