import { Anchor, Badge, Menu, Paper, Select, Table, Text } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useQueries, useQuery } from "@tanstack/react-query";
import { Columns3, Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, unwrap } from "../api/client";
import { POLL_MS, type Run, runsQuery } from "../api/queries";
import { RowMenu } from "../ui/Listing";
import { Page } from "../ui/Page";
import { isActive, StatusBadge } from "../ui/StatusBadge";
import { EmptyState, ErrorAlert, Loading } from "../ui/states";
import { Answer } from "./Answer";
import { Delta, Keyed } from "./Delta";
import { InputDifferences } from "./InputDifferences";
import { contrast, metricsFor } from "./metrics";
import { OverlaidCharts } from "./OverlaidCharts";

interface Props {
  /** The first is the baseline. */
  ids: number[];
  onChange: (ids: number[]) => void;
}

/** Any runs, side by side. */
export function RunComparison({ ids, onChange }: Props) {
  const results = useQueries({
    queries: ids.map((id) => ({
      queryKey: ["runs", id, "compared"],
      queryFn: () => unwrap(api.GET("/api/v1/runs/{id}", { params: { path: { id } } })),
      refetchInterval: ({ state }: { state: { data?: Run } }) =>
        isActive(state.data?.status ?? "") && POLL_MS / 2,
    })),
  });
  const runs = results.flatMap(({ data }) => data ?? []);
  const picker = <RunPicker taken={ids} onPick={(id) => onChange([...ids, id])} />;
  return (
    <Page
      title="Compare runs"
      lead="Differences are from the baseline, on the left."
      actions={picker}
    >
      {results.map(({ error }, index) => (
        <ErrorAlert key={ids[index]} error={error} title={`Run ${ids[index]} is left out`} />
      ))}
      {results.every(({ isPending }) => isPending) && <Loading />}
      {runs.length > 0 && <Results runs={runs} onChange={onChange} />}
    </Page>
  );
}

function Results({ runs, onChange }: { runs: Run[]; onChange: Props["onChange"] }) {
  const [baseline, ...others] = runs as [Run, ...Run[]];
  const metrics = metricsFor(runs.flatMap(({ summary }) => summary ?? []));
  const lines = runs.map(({ id, now_ms }) => ({ runId: id, label: `Run ${id}`, endMs: now_ms }));
  const settled = !runs.some(({ status }) => isActive(status));
  const ids = runs.map(({ id }) => id);
  const verdict = (run: Run) => {
    const unfinished = [baseline, run].find(({ summary }) => !summary);
    if (!baseline.summary || !run.summary) return describeUnfinished(unfinished ?? run);
    const subject =
      run.parent === baseline.id && run.changes.length ? ` (${run.changes.join("; ")})` : "";
    return `Run ${run.id}${subject} has ${contrast(metrics, baseline.summary, run.summary)}.`;
  };
  return (
    <>
      {others.length > 0 ? (
        <Answer sentences={[...new Set(others.map(verdict))]} />
      ) : (
        <Paper withBorder>
          <EmptyState icon={Columns3} title="Add a run to compare this one with">
            Pick it above, or open this run and ask “What if”.
          </EmptyState>
        </Paper>
      )}
      <Paper withBorder px={6} pb={4}>
        <Table.ScrollContainer minWidth={260 * (runs.length + 1)} type="native">
          <Table layout="fixed" highlightOnHover aria-label="Results">
            <Table.Thead>
              <Table.Tr>
                <Table.Th w="30%" style={{ verticalAlign: "bottom" }}>
                  Metric
                </Table.Th>
                {runs.map((run, index) => (
                  <Table.Th key={run.id} py="sm" style={{ verticalAlign: "top" }}>
                    <Heading
                      run={run}
                      index={index}
                      without={ids.toSpliced(index, 1)}
                      onChange={onChange}
                    />
                  </Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {metrics.map((metric) => {
                const values = runs.map(({ summary }) => summary && metric.read(summary));
                const [base] = values;
                return (
                  <Table.Tr key={metric.label}>
                    <Table.Td>{metric.label}</Table.Td>
                    {values.map((value, index) => (
                      <Table.Td key={ids[index]} c={value == null ? "dimmed" : undefined}>
                        {metric.format(
                          value,
                          metric.label === "Cost" && runs[index]?.summary ? undefined : "–",
                        )}
                        {value != null && base != null && (
                          <Delta metric={metric} by={value - base} />
                        )}
                      </Table.Td>
                    ))}
                  </Table.Tr>
                );
              })}
            </Table.Tbody>
          </Table>
        </Table.ScrollContainer>
      </Paper>
      {settled && <OverlaidCharts lines={lines} />}
      {settled && others.length > 0 && <InputDifferences lines={lines} />}
    </>
  );
}

function describeUnfinished({ id, status, message, workers }: Run): string {
  if (status === "failed") return `Run ${id} failed, so its charts are partial. ${message}`;
  if (status === "cancelled") return `Run ${id} was cancelled, so its charts are partial.`;
  return workers === 0
    ? `Run ${id} is waiting, and no worker is up.`
    : `Waiting for run ${id} to finish…`;
}

function Heading(props: {
  run: Run;
  index: number;
  without: number[];
  onChange: Props["onChange"];
}) {
  const { run, index, without, onChange } = props;
  return (
    <>
      <Keyed index={index}>
        <Anchor component={Link} href={`/runs/${run.id}`} size="sm" fw={600}>
          Run {run.id}
        </Anchor>
        {index === 0 && <Badge color="gray">Baseline</Badge>}
        {!run.summary && <StatusBadge status={run.status} progress={run.progress} />}
        <RowMenu about={`run ${run.id}`}>
          <Menu.Item disabled={index === 0} onClick={() => onChange([run.id, ...without])}>
            Use as the baseline
          </Menu.Item>
          <Menu.Item onClick={() => onChange(without)}>Leave out</Menu.Item>
        </RowMenu>
      </Keyed>
      <Text size="xs" truncate title={run.name}>
        {run.name}
      </Text>
    </>
  );
}

export function RunPicker({ taken, onPick }: { taken: number[]; onPick: (id: number) => void }) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 150);
  const runs = useQuery(runsQuery({ search, limit: 30 })).data?.items ?? [];
  return (
    <Select
      // A new one after each pick, so that it is empty again.
      key={taken.join()}
      w={320}
      searchable
      aria-label="Add a run"
      placeholder="Add a run"
      leftSection={<Plus size={15} />}
      nothingFoundMessage="No other run matches"
      value={null}
      onSearchChange={setTyped}
      filter={({ options }) => options}
      data={runs
        .filter(({ id }) => !taken.includes(id))
        .map(({ id, name }) => ({ value: String(id), label: `${id}: ${name}` }))}
      onChange={(id) => onPick(Number(id))}
    />
  );
}
