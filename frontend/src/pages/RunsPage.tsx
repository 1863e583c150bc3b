import { Button, Group, Select, Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { Activity, Columns3 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { type Run, runsQuery } from "../api/queries";
import { useParam } from "../lib/useParam";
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
  const [ids, setIds] = useState<number[]>([]);
  const toggle = (id: number) =>
    setIds(ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id]);
  const filters = [list.search && `“${list.search}”`, status ? `the status ${status.label}` : ""];

  return (
    <Page title="Runs" lead="Each run keeps a copy of its input, so later edits never change it.">
      <Group gap="xs">
        <ListSearch label="Search runs" />
        <Select
          w={150}
          aria-label="Status"
          data={[{ value: "any", label: "Any status" }, ...STATUS_CHOICES]}
          value={status?.value ?? "any"}
          onChange={(value) => setStatus(value === "any" ? null : value)}
        />
        <Text size="sm" c="dimmed" ml="auto">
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
