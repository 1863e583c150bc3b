import { Switch, Table, Text } from "@mantine/core";
import { useQueries } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { api, unwrap } from "../api/client";
import { plural } from "../lib/format";
import { MOST_CHARACTERS } from "../manifests/text";
import { Panel } from "../ui/Page";
import { ErrorState, Loading } from "../ui/states";
import { Keyed } from "./Delta";
import { inputRows } from "./inputRows";
import type { Line } from "./OverlaidCharts";

const ROWS_SHOWN = 200;

export function InputDifferences({ lines }: { lines: Line[] }) {
  const [everything, setEverything] = useState(false);
  const { texts, error } = useQueries({
    queries: lines.map(({ runId: id }) => ({
      queryKey: ["runs", id, "input"],
      queryFn: () =>
        unwrap(api.GET("/api/v1/runs/{id}/input", { params: { path: { id } }, parseAs: "text" })),
      staleTime: Infinity,
    })),
    combine: (results) => ({
      texts: results.flatMap(({ data }) => data ?? []),
      error: results.find((result) => result.error)?.error,
    }),
  });
  const tooLarge = texts.some((text) => text.length > MOST_CHARACTERS);
  const loaded = texts.length === lines.length;
  const all = useMemo(
    () => (loaded && !tooLarge ? inputRows(texts) : []),
    [texts, loaded, tooLarge],
  );
  const rows = all.filter(({ differs }) => everything || differs);
  const toggle = (
    <Switch
      size="xs"
      label="Show what is the same too"
      checked={everything}
      onChange={() => setEverything(!everything)}
    />
  );
  const note = (text: string) => (
    <Text size="sm" c="dimmed">
      {text}
    </Text>
  );
  const content = () => {
    if (error) return <ErrorState error={error} />;
    if (!loaded) return <Loading />;
    if (tooLarge)
      return note(
        "These inputs are too large to compare here. Each can be downloaded from its run.",
      );
    if (rows.length === 0) return note("The inputs are the same.");
    return (
      <Table layout="fixed" style={{ overflowWrap: "anywhere" }}>
        <Table.Thead>
          <Table.Tr>
            <Table.Th w="30%">Field</Table.Th>
            {lines.map(({ runId, label }, index) => (
              <Table.Th key={runId}>
                <Keyed index={index}>{label}</Keyed>
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.slice(0, ROWS_SHOWN).map(({ object, field, values }) => (
            <Table.Tr key={`${object} ${field}`}>
              <Table.Td>
                {object}{" "}
                <Text span inherit c="dimmed">
                  {field.replace(/^spec\./, "")}
                </Text>
              </Table.Td>
              {lines.map(({ runId }, index) => (
                <Table.Td key={runId} fw={values[index] === values[0] ? undefined : 600}>
                  {values[index] ?? "–"}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    );
  };
  return (
    <Panel title="What differs in the input" actions={toggle}>
      {content()}
      {rows.length > ROWS_SHOWN && note(`And ${plural(rows.length - ROWS_SHOWN, "more field")}.`)}
    </Panel>
  );
}
