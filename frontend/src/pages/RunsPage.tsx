import { Button, Group, Select, Text } from "@mantine/core";
import { useQueries, useQuery } from "@tanstack/react-query";
import { Activity, Columns3 } from "lucide-react";
import { Link, useLocation } from "wouter";
import { type Run, runsQuery } from "../api/queries";
import { useListParam, useParam } from "../lib/useParam";
import { Listing, ListSearch, useListQuery } from "../ui/Listing";
import { Page } from "../ui/Page";
import { STATUS_CHOICES } from "../ui/StatusBadge";
import { EmptyState } from "../ui/states";
import { RunTable } from "./RunTable";

export function RunsPage() {
  const [, navigate] = useLocation();
  const list = useListQuery();
  const [statusParam, setStatus] = useParam("status");
  const status = STATUS_CHOICES.find(({ value }) => value === statusParam);
  const runs = useQuery(runsQuery({ ...list, status: status?.value as Run["status"] }));
  const [, setPage] = useParam("page");
  const { ids, toggle } = useSelection(runs.data?.items);
  const filters = [list.search && `“${list.search}”`, status ? `the status ${status.label}` : ""];

  return (
    <Page title="Runs" lead="Each run keeps a copy of its input, so later edits never change it.">
      <Group gap="xs">
        <ListSearch label="Search runs" />
        <Select
          w={{ base: "100%", xs: 150 }}
          aria-label="Status"
          data={[{ value: "any", label: "Any status" }, ...STATUS_CHOICES]}
          value={status?.value ?? "any"}
          onChange={(value) => {
            setStatus(value === "any" ? null : value);
            setPage(null);
          }}
        />
        <Text size="sm" c="dimmed" ml={{ xs: "auto" }}>
          {ids.length < 2 ? "Tick two or more runs to compare them" : `${ids.length} selected`}
        </Text>
        <Button
          variant="default"
          disabled={ids.length < 2}
          leftSection={<Columns3 size={15} />}
          onClick={() => navigate(`/compare?runs=${ids.join(",")}`)}
        >
          Compare
        </Button>
      </Group>
      <Listing query={runs} filters={filters.filter(Boolean)} empty={<NoRuns />}>
        {(items) => <RunTable runs={items} selection={{ ids, toggle }} />}
      </Listing>
    </Page>
  );
}

/** The ticked runs, on any page of the list, less those that have been deleted since. */
function useSelection(shown: Run[] | undefined) {
  const [selected, setSelected] = useListParam("selected");
  const ticked = selected.map(Number).filter(Number.isSafeInteger);
  const elsewhere = ticked.filter((id) => shown && !shown.some((run) => run.id === id));
  const lookUps = useQueries({
    queries: elsewhere.map((id) => ({
      ...runsQuery({ search: `Run ${id}` }),
      placeholderData: undefined,
    })),
  });
  const deleted = elsewhere.filter((id, index) => {
    const found = lookUps[index]?.data;
    return found?.count === found?.items.length && found?.items.every((run) => run.id !== id);
  });
  const ids = ticked.filter((id) => !deleted.includes(id));
  const toggle = (id: number) =>
    setSelected(
      (ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]).map(String),
    );
  return { ids, toggle };
}

function NoRuns() {
  const actions = (
    <>
      <Button component={Link} href="/">
        Run an example
      </Button>
      <Button component={Link} href="/launch" variant="default">
        Import manifests
      </Button>
    </>
  );
  return (
    <EmptyState icon={Activity} title="No runs yet" actions={actions}>
      A run plays a workload on a cluster, and shows where every pod lands and why.
    </EmptyState>
  );
}
