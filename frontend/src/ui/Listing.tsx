import { ActionIcon, Button, Group, Menu, Pagination, Paper, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import type { UseQueryResult } from "@tanstack/react-query";
import { Ellipsis, Search, SearchX } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useLocation } from "wouter";
import { formatAgo, formatNumber } from "../lib/format";
import { useParam } from "../lib/useParam";
import { EmptyState, ErrorState, Loading } from "./states";

const PAGE_SIZE = 25;

/** The search and the page number in the address, as the API's list parameters. */
export function useListQuery() {
  const [search] = useDebouncedValue(useParam("search")[0].trim(), 150);
  const page = Math.max(1, Math.floor(Number(useParam("page")[0])) || 1);
  return { search, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE };
}

export function ListSearch({ label }: { label: string }) {
  const [search, setSearch] = useParam("search");
  const [, setPage] = useParam("page");
  return (
    <TextInput
      data-page-search
      type="search"
      w={{ base: "100%", xs: 280 }}
      aria-label={label}
      placeholder={label}
      leftSection={<Search size={15} />}
      value={search}
      onChange={({ currentTarget }) => {
        setSearch(currentTarget.value);
        setPage(null);
      }}
    />
  );
}

interface Props<Item> {
  query: UseQueryResult<{ items: Item[]; count: number }>;
  /** The active filters, in words. */
  filters: string[];
  empty: ReactNode;
  children: (items: Item[]) => ReactNode;
}

/** A paged list, with what it shows while loading, on failure, and when there is nothing. */
export function Listing<Item>({ query, filters, empty, children }: Props<Item>) {
  const [path, navigate] = useLocation();
  const [page, setPage] = useParam("page");
  const { data, error, refetch } = query;
  const pastTheEnd = Boolean(page && data?.items.length === 0);
  useEffect(() => {
    if (pastTheEnd) setPage(null);
  });

  const content = () => {
    if (!data) return error ? <ErrorState error={error} onRetry={refetch} /> : <Loading />;
    if (data.items.length) return children(data.items);
    if (filters.length === 0) return empty;
    const clear = (
      <Button variant="default" onClick={() => navigate(path)}>
        Clear filters
      </Button>
    );
    return (
      <EmptyState icon={SearchX} title="Nothing matches" actions={clear}>
        Looking for {filters.join(" and ")}.
      </EmptyState>
    );
  };
  return (
    <>
      <Paper withBorder>{content()}</Paper>
      {data && data.count > PAGE_SIZE && (
        <Group justify="space-between">
          <Text size="sm" c="dimmed">
            {formatNumber(data.count)} in all
          </Text>
          <Pagination
            size="sm"
            withControls={false}
            total={Math.ceil(data.count / PAGE_SIZE)}
            value={Number(page) || 1}
            onChange={(next) => setPage(String(next))}
          />
        </Group>
      )}
    </>
  );
}

export function RowMenu({ about, children }: { about: string; children: ReactNode }) {
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" aria-label={`Actions for ${about}`}>
          <Ellipsis size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>{children}</Menu.Dropdown>
    </Menu>
  );
}

export function Ago({ time }: { time: string }) {
  return (
    <Text
      size="sm"
      c="dimmed"
      component="time"
      dateTime={time}
      title={new Date(time).toLocaleString()}
      textWrap="nowrap"
    >
      {formatAgo(time)}
    </Text>
  );
}
