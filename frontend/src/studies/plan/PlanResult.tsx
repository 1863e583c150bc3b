import { Anchor, Badge, Button, Group, SimpleGrid, Table, Text } from "@mantine/core";
import { Check, PencilRuler, TriangleAlert, X } from "lucide-react";
import { Link } from "wouter";
import type { Schemas } from "../../api/client";
import { Finding } from "../../designer/Checks";
import {
  capitalize,
  formatMoney,
  formatNumber,
  formatSeconds,
  plural,
  resourceLabel,
} from "../../lib/format";
import { useParam } from "../../lib/useParam";
import { Figures, Panel } from "../../ui/Page";
import { Answer, splitHeadline } from "../Answer";
import type { Study } from "../api";
import { describeFailure, type Outcome, outcomesOf } from "./outcomes";
import { RuledOut } from "./RuledOut";
import { SetAside } from "./SetAside";
import { TradeOff } from "./TradeOff";

type Candidate = Schemas["PlanCandidate"];

/** Where a plan chooses a type, its candidates are all of one pool. */
const nameOf = (each: Candidate | Schemas["Plan"]) => each.instance_type ?? each.pool;

export function PlanResult({ study, plan }: { study: Study; plan: Schemas["Plan"] }) {
  const [shownPool, showPool] = useParam("pool");
  const { candidates } = plan;
  const shown =
    candidates.find((each) => nameOf(each) === (shownPool || nameOf(plan))) ?? candidates[0];
  const outcomes = shown ? outcomesOf(shown) : [];
  return (
    <>
      {study.sentence && (
        <Answer {...splitPlan(study.sentence)} warnings={plan.warnings} caveats={plan}>
          {plan.count !== null && (
            <div>
              <Button
                component={Link}
                href={`/clusters/new?plan=${study.id}`}
                leftSection={<PencilRuler size={15} />}
              >
                Open in the cluster designer
              </Button>
            </div>
          )}
        </Answer>
      )}
      {candidates.length > 1 && <Candidates plan={plan} shown={shown} onShow={showPool} />}
      {shown && (
        <SimpleGrid cols={{ base: 1, md: 2 }}>
          {outcomes.length > 0 && <TradeOff outcomes={outcomes} chosen={shown.count} />}
          <Reasons candidate={shown} goal={plan.goal} incomplete={plan.complete === false} />
        </SimpleGrid>
      )}
      {outcomes.length > 0 && (
        <Trials
          outcomes={outcomes}
          chosen={shown?.count}
          incomplete={plan.complete === false}
          setAside={!!shown?.set_aside?.length}
        />
      )}
      {!!plan.ruled_out?.length && <RuledOut types={plan.ruled_out} />}
    </>
  );
}

/** The count is in the second sentence if the first one compares pools. */
function splitPlan(sentence: string) {
  const first = splitHeadline(sentence);
  if (!/^Of [\d,]+ (pools|instance types), /.test(sentence)) return first;
  const { headlines, details } = splitHeadline(first.details);
  return { headlines: [...first.headlines, ...headlines], details };
}

function priceLabel(candidates: Candidate[]) {
  const partial = candidates.some(
    (each) => each.cost_per_hour !== null && Object.keys(each.unpriced_nodes ?? {}).length,
  );
  return partial ? "Priced nodes, per hour" : "Cluster, per hour";
}

function Reasons(props: { candidate: Candidate; goal: string[]; incomplete: boolean }) {
  const { candidate, goal, incomplete } = props;
  const { pool, count, cost_per_hour, limit, one_fewer, minimum, set_aside = [] } = candidate;
  return (
    <Panel
      title={`Pool ${pool}${candidate.instance_type ? `, of ${candidate.instance_type}` : ""}`}
    >
      {count !== null && (
        <Figures
          figures={[
            ["Nodes", formatNumber(count)],
            [priceLabel([candidate]), formatMoney(cost_per_hour)],
          ]}
        />
      )}
      {set_aside.map((each) => (
        <SetAside key={each.object} {...each} />
      ))}
      <Finding look="info" title="The goal">
        {goal.map((part) => (
          <div key={part}>{capitalize(part)}</div>
        ))}
      </Finding>
      {limit && (
        <Finding look="info" title="What limits it">
          {capitalize(resourceLabel(limit))}
        </Finding>
      )}
      {one_fewer && (
        <Finding look="bad" title="With one node fewer">
          <div>
            {describeFailure(one_fewer)}.{" "}
            {one_fewer.run !== null && (
              <Anchor component={Link} href={`/runs/${one_fewer.run}`} inherit underline="always">
                See it happen
              </Anchor>
            )}
          </div>
        </Finding>
      )}
      {minimum === "proven" && (
        <Finding look={incomplete ? "info" : "good"} title="No smaller count meets the goal" />
      )}
      {minimum === "local" && (
        <Finding look="warning" title="A local minimum">
          One node fewer fails, but not every smaller count was tried.
        </Finding>
      )}
    </Panel>
  );
}

function Candidates(props: {
  plan: Schemas["Plan"];
  shown?: Candidate;
  onShow: (pool: string) => void;
}) {
  const { plan, shown, onShow } = props;
  const ofTypes = plan.candidates.some((each) => each.instance_type);
  const rows = plan.candidates.map((each) => ({ ...each, pool: nameOf(each) ?? "" }));
  const shownName = shown && nameOf(shown);
  return (
    <Panel
      title={ofTypes ? "Types that were sized" : "Pools"}
      hint={`${ofTypes ? "" : "Each is sized with the others empty. "}Choose one to see its trials.`}
    >
      <Table className="stacked">
        <Table.Thead>
          <Table.Tr>
            <Table.Th>{ofTypes ? "Instance type" : "Pool"}</Table.Th>
            <Table.Th ta="right">Nodes</Table.Th>
            <Table.Th ta="right">{priceLabel(plan.candidates)}</Table.Th>
            <Table.Th>Answer</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map(({ pool, count, cost_per_hour, sentence }) => (
            <Table.Tr key={pool} bg={pool === shownName ? "var(--sunken)" : undefined}>
              <Table.Td>
                <Group gap={8} wrap="nowrap">
                  <Anchor
                    component="button"
                    size="sm"
                    fw={560}
                    aria-pressed={pool === shownName}
                    onClick={() => onShow(pool)}
                  >
                    {pool}
                  </Anchor>
                  {pool === nameOf(plan) && <Badge miw="max-content">Chosen</Badge>}
                </Group>
              </Table.Td>
              <Table.Td ta="right" data-label="Nodes">
                {formatNumber(count, "–")}
              </Table.Td>
              <Table.Td ta="right" data-label={priceLabel(plan.candidates)}>
                {count === null ? "–" : formatMoney(cost_per_hour)}
              </Table.Td>
              <Table.Td c="dimmed">
                {count === null ? sentence : splitHeadline(sentence).headlines[0]}
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Panel>
  );
}

function Trials(props: {
  outcomes: Outcome[];
  chosen?: number | null;
  incomplete: boolean;
  setAside: boolean;
}) {
  const { outcomes, chosen, incomplete, setAside } = props;
  return (
    <Panel
      title="What was tried"
      hint={`Figures are those of the run with no outage.${setAside ? " What is set aside is not judged." : ""}`}
    >
      <Table className="stacked" highlightOnHover>
        <Table.Thead>
          <Table.Tr>
            <Table.Th w={120}>Run</Table.Th>
            {["Cost", "p95 wait", "Pending", "Lost"].map((label) => (
              <Table.Th key={label} ta="right" w={110}>
                {label}
              </Table.Th>
            ))}
            <Table.Th pl="xl">Goal</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {outcomes.map((outcome) => {
            const { run, count, cost, wait_p95_seconds, pending, lost, passed } =
              outcome.undisturbed;
            return (
              <Table.Tr key={count} fw={count === chosen ? 600 : undefined}>
                <Table.Td>
                  {run === null ? (
                    plural(count, "node")
                  ) : (
                    <Anchor component={Link} href={`/runs/${run}`} inherit>
                      {plural(count, "node")}
                    </Anchor>
                  )}
                </Table.Td>
                <Table.Td ta="right" data-label="Cost">
                  {passed === null ? "–" : formatMoney(cost)}
                </Table.Td>
                <Table.Td ta="right" data-label="p95 wait">
                  {formatSeconds(wait_p95_seconds, "–")}
                </Table.Td>
                <Table.Td ta="right" data-label="Pending">
                  {formatNumber(pending, "–")}
                </Table.Td>
                <Table.Td ta="right" data-label="Lost">
                  {formatNumber(lost, "–")}
                </Table.Td>
                <Table.Td pl="xl">
                  <Verdict {...outcome} incomplete={incomplete} />
                </Table.Td>
              </Table.Tr>
            );
          })}
        </Table.Tbody>
      </Table>
    </Panel>
  );
}

function Verdict({ failure, finished, outages, incomplete }: Outcome & { incomplete: boolean }) {
  if (!failure && !finished) {
    return (
      <Text size="sm" c="dimmed">
        Not finished
      </Text>
    );
  }
  const [Icon, color] = failure
    ? [X, "bad"]
    : incomplete
      ? [TriangleAlert, "warning"]
      : [Check, "good"];
  return (
    <Group gap={6} wrap="nowrap" align="flex-start">
      <Icon size={15} color={`var(--${color})`} style={{ flex: "none", marginTop: 3 }} />
      {failure
        ? describeFailure(failure)
        : `Met${incomplete ? " by what is simulated" : ""}${outages ? `, and in ${plural(outages, "outage")}` : ""}`}
    </Group>
  );
}

export function HeadroomResult({ headroom }: { headroom: Schemas["Headroom"] }) {
  const { sentence, warnings, replicas, more, at_seconds, run } = headroom;
  return (
    <Answer {...splitHeadline(sentence)} warnings={warnings} caveats={headroom}>
      <Figures
        figures={[
          ["Replicas", formatNumber(replicas, "–")],
          ["More that fit", formatNumber(more, "–")],
          ["At", formatSeconds(at_seconds, "–")],
        ]}
      />
      {run !== null && (
        <div>
          <Button component={Link} href={`/runs/${run}`} variant="default">
            See where they land
          </Button>
        </div>
      )}
    </Answer>
  );
}
