import { useElementSize } from "@mantine/hooks";
import { scaleLinear, scaleSymlog } from "d3-scale";
import { Link } from "wouter";
import { formatMoney, formatNumber, formatSeconds, plural } from "../../lib/format";
import { Panel } from "../../ui/Page";
import type { Outcome } from "./outcomes";

const HEIGHT = 280;
const MARGIN = { top: 28, right: 24, bottom: 40, left: 66 };
const LABEL_GAP_PX = 22;
const WAIT_TICKS = [0, 10, 60, 600, 3600, 21_600, 86_400];

/** Cost against wait for each count of nodes that was tried. Each point is a link to its run. */
export function TradeOff({ outcomes, chosen }: { outcomes: Outcome[]; chosen: number | null }) {
  const { ref, width } = useElementSize();
  const shown = outcomes.filter(({ undisturbed }) => undisturbed.passed !== null);
  const priced = shown.every(({ undisturbed }) => undisturbed.cost !== null);
  const across = ({ count, undisturbed }: Outcome) => (priced ? (undisturbed.cost ?? 0) : count);
  const wait = ({ undisturbed }: Outcome) => undisturbed.wait_p95_seconds ?? 0;

  const [least, most] = shown.length
    ? [Math.min(...shown.map(across)), Math.max(...shown.map(across))]
    : [0, 1];
  const slack = (most - least || most || 1) * 0.1;
  const x = scaleLinear(
    [Math.max(0, least - slack), most + slack],
    [MARGIN.left, width - MARGIN.right],
  );
  const longest = Math.max(10, ...shown.map(wait));
  const waits = [
    ...WAIT_TICKS.filter((tick) => tick < longest),
    WAIT_TICKS.find((tick) => tick >= longest) ?? longest,
  ];
  // Too few nodes mean waits of hours, which would flatten the seconds that the choice turns on.
  const y = scaleSymlog(
    [0, waits.at(-1) ?? longest],
    [HEIGHT - MARGIN.bottom - 10, MARGIN.top],
  ).constant(5);
  const crowded = (outcome: Outcome) =>
    shown.some(
      (other) =>
        (other.count === chosen || other.count < outcome.count) &&
        other !== outcome &&
        Math.hypot(x(across(other)) - x(across(outcome)), y(wait(other)) - y(wait(outcome))) <
          LABEL_GAP_PX,
    );

  return (
    <Panel
      title={`p95 wait against ${priced ? "cost" : "nodes"}`}
      hint="Labelled with the pool's nodes. A dot meets the goal, and a cross misses it. Waits are on a log scale."
    >
      <div ref={ref} style={{ height: HEIGHT }}>
        {width > 0 && (
          <svg
            width={width}
            height={HEIGHT}
            fontSize={11}
            fill="var(--mantine-color-dimmed)"
            aria-label="Counts tried"
          >
            {waits.map((seconds) => (
              <g key={seconds} transform={`translate(0 ${y(seconds)})`}>
                <line x1={MARGIN.left} x2={width - MARGIN.right} stroke="var(--grid)" />
                <text x={MARGIN.left - 8} dy={4} textAnchor="end">
                  {formatSeconds(seconds)}
                </text>
              </g>
            ))}
            {x
              .ticks(width < 400 ? 3 : 5)
              .filter((value) => priced || Number.isInteger(value))
              .map((value) => (
                <text key={value} x={x(value)} y={HEIGHT - MARGIN.bottom + 16} textAnchor="middle">
                  {priced ? formatMoney(value) : formatNumber(value)}
                </text>
              ))}
            <text x={(width + MARGIN.left) / 2} y={HEIGHT - 4} textAnchor="middle">
              {priced ? "Cost of the run" : "Nodes in the pool"}
            </text>
            <polyline
              fill="none"
              stroke="var(--border)"
              strokeWidth={2}
              points={shown.map((each) => `${x(across(each))},${y(wait(each))}`).join(" ")}
            />
            {shown.map((outcome) => {
              const { count, failure, undisturbed } = outcome;
              const label = `${plural(count, "node")}: p95 wait ${formatSeconds(wait(outcome))}, ${failure ? "misses" : "meets"} the goal`;
              return (
                <Link
                  key={count}
                  href={`/runs/${failure?.run ?? undisturbed.run}`}
                  aria-label={label}
                >
                  <g transform={`translate(${x(across(outcome))} ${y(wait(outcome))})`}>
                    <title>{label}</title>
                    <circle
                      r={11}
                      fill="transparent"
                      stroke={count === chosen ? "var(--accent)" : "none"}
                      strokeWidth={1.5}
                    />
                    {failure ? (
                      <path d="M-5-5 5 5M-5 5 5-5" stroke="var(--pod-failed)" strokeWidth={2.5} />
                    ) : (
                      <circle r={6} fill="var(--pod-running)" />
                    )}
                    {(count === chosen || !crowded(outcome)) && (
                      <text
                        y={-16}
                        textAnchor="middle"
                        fontSize={12}
                        fontWeight={600}
                        fill="var(--mantine-color-text)"
                      >
                        {formatNumber(count)}
                      </text>
                    )}
                  </g>
                </Link>
              );
            })}
          </svg>
        )}
      </div>
    </Panel>
  );
}
