import { Anchor, Badge, Checkbox, Group, Menu, Table, Text, VisuallyHidden } from "@mantine/core";
import { Ban, Columns3, Download, RotateCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { useAction } from "../api/actions";
import { api, queryClient, unwrap } from "../api/client";
import { type Run, useCanEdit } from "../api/queries";
import { formatMoney, formatNumber, formatSeconds } from "../lib/format";
import { Confirm } from "../ui/Confirm";
import { Ago, RowMenu } from "../ui/Listing";
import { isActive, StatusBadge } from "../ui/StatusBadge";
import { ErrorAlert } from "../ui/states";

interface Props {
  runs: Run[];
  selection?: { ids: number[]; toggle: (id: number) => void };
}

const byId = (id: number) => ({ params: { path: { id } } });

export function RunTable({ runs, selection }: Props) {
  const [, navigate] = useLocation();
  const canEdit = useCanEdit();
  const [deleting, setDeleting] = useState<Run>();
  const act = useAction(
    {
      mutationFn: ({ id, verb }: { id: number; verb: "cancel" | "rerun" }) =>
        verb === "rerun"
          ? unwrap(api.POST("/api/v1/runs/{id}/rerun", byId(id)))
          : unwrap(api.POST("/api/v1/runs/{id}/cancel", byId(id))),
      onSuccess: (run, { verb }) =>
        verb === "rerun"
          ? navigate(`/runs/${run.id}`)
          : queryClient.invalidateQueries({ queryKey: ["runs"] }),
    },
    runs.map(({ id, status }) => [id, status]),
  );
  return (
    <Table.ScrollContainer minWidth={860} type="native">
      <ErrorAlert error={act.error} title="That did not work" />
      <Table className="stacked" highlightOnHover horizontalSpacing="sm" verticalSpacing={8}>
        <Table.Thead>
          <Table.Tr>
            {selection && (
              <Table.Th w={28}>
                <VisuallyHidden>Selected</VisuallyHidden>
              </Table.Th>
            )}
            <Table.Th>Run</Table.Th>
            <Table.Th>Status</Table.Th>
            {["Nodes", "Pods", "p95 wait", "Cost", "Launched"].map((label) => (
              <Table.Th key={label} ta="right">
                {label}
              </Table.Th>
            ))}
            <Table.Th w={48}>
              <VisuallyHidden>Actions</VisuallyHidden>
            </Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {runs.map((run) => (
            <Table.Tr key={run.id}>
              {selection && (
                <Table.Td data-corner="second">
                  <Checkbox
                    size="xs"
                    aria-label={`Select run ${run.id}`}
                    checked={selection.ids.includes(run.id)}
                    onChange={() => selection.toggle(run.id)}
                  />
                </Table.Td>
              )}
              <RunCells run={run} />
              <Table.Td data-corner>
                <RowMenu about={`run ${run.id}`}>
                  <Menu.Item
                    component={Link}
                    href={`/compare?runs=${run.id}`}
                    leftSection={<Columns3 size={15} />}
                  >
                    Compare with…
                  </Menu.Item>
                  <Menu.Item
                    component="a"
                    download
                    href={`/api/v1/runs/${run.id}/input`}
                    leftSection={<Download size={15} />}
                  >
                    Download its input
                  </Menu.Item>
                  <Menu.Item
                    disabled={!canEdit}
                    leftSection={isActive(run.status) ? <Ban size={15} /> : <RotateCw size={15} />}
                    onClick={() =>
                      act.mutate({ id: run.id, verb: isActive(run.status) ? "cancel" : "rerun" })
                    }
                  >
                    {isActive(run.status) ? "Cancel" : "Rerun"}
                  </Menu.Item>
                  <Menu.Item
                    color="red"
                    disabled={!canEdit}
                    leftSection={<Trash2 size={15} />}
                    onClick={() => setDeleting(run)}
                  >
                    Delete
                  </Menu.Item>
                </RowMenu>
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {deleting && (
        <Confirm
          title={`Delete run ${deleting.id}?`}
          verb="Delete"
          action={() => unwrap(api.DELETE("/api/v1/runs/{id}", byId(deleting.id)))}
          onClose={() => setDeleting(undefined)}
        >
          The results of “{deleting.name}” and its copy of the input go for good.
        </Confirm>
      )}
    </Table.ScrollContainer>
  );
}

function RunCells({ run }: { run: Run }) {
  const { summary } = run;
  const about = [`Run ${run.id}`, summary?.scheduler ?? run.scheduler, `seed ${run.seed ?? 0}`];
  const figures = {
    Nodes: formatNumber(summary?.nodes.peak, "–"),
    Pods: formatNumber(summary?.pods.total, "–"),
    "p95 wait": formatSeconds(summary?.wait_seconds.p95, "–"),
    Cost: summary ? formatMoney(summary.cost) : "–",
  };
  return (
    <>
      <Table.Td maw={400}>
        <Anchor
          component={Link}
          href={`/runs/${run.id}`}
          size="sm"
          fw={560}
          truncate
          display="block"
        >
          {run.name}
        </Anchor>
        <Text size="xs" c="dimmed" truncate>
          {about.filter(Boolean).join(" · ")}
        </Text>
      </Table.Td>
      <Table.Td>
        <Group gap={6} wrap="nowrap" title={run.message || undefined}>
          <StatusBadge
            status={run.status}
            progress={run.progress}
            complete={run.summary?.complete}
          />
          {summary?.expectations.some(({ passed }) => !passed) ? (
            <Badge color="red">Missed an expectation</Badge>
          ) : (
            Boolean(summary?.pods.pending) && (
              <Badge color="yellow">{formatNumber(summary?.pods.pending)} pending</Badge>
            )
          )}
        </Group>
      </Table.Td>
      {Object.entries(figures).map(([key, figure]) => (
        <Table.Td
          key={key}
          data-label={key}
          ta="right"
          c={/\d/.test(figure) ? undefined : "dimmed"}
        >
          {figure}
        </Table.Td>
      ))}
      <Table.Td ta="right" data-label="Launched">
        <Ago time={run.created_at} />
      </Table.Td>
    </>
  );
}
