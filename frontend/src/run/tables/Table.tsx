import { ActionIcon } from "@mantine/core";
import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { formatNumber } from "../../lib/format";
import { EmptyState } from "../../ui/states";
import { TextButton } from "../parts";
import { useRun, useView } from "../session";
import classes from "./tables.module.css";

export const PAGE_ROWS = 50;

export interface Column<Item> {
  title: string;
  cell(item: Item): ReactNode;
  /** What a first click sorts by, with "-" in front for descending. */
  sort?: string;
  /** Columns without one share what is left. */
  widthPx?: number;
  figure?: boolean;
}

/** Which rows the table shows, and in which order. */
export function usePaging(defaultSort: string) {
  const { store } = useRun();
  return {
    search: useView("search"),
    state: useView("tableState"),
    scope: useView("scope"),
    sort: useView("tableSort") ?? defaultSort,
    offset: (Math.floor(useView("tablePage")) - 1) * PAGE_ROWS,
    turn: (offset: number) => store.set({ tablePage: Math.ceil(offset / PAGE_ROWS) + 1 }),
  };
}

export type Paging = ReturnType<typeof usePaging>;

function Heading<Item>({ column, sorted }: { column: Column<Item>; sorted: string }) {
  const { store } = useRun();
  const { title, sort, widthPx, figure } = column;
  const field = sort?.replace("-", "");
  const active = field === sorted.replace("-", "");
  const descending = sorted.startsWith("-");
  const Arrow = descending ? ArrowDown : ArrowUp;
  const tableSort = active ? `${descending ? "" : "-"}${field}` : sort;
  return (
    <th
      style={{ width: widthPx }}
      data-figure={figure}
      aria-sort={active ? (descending ? "descending" : "ascending") : undefined}
    >
      {sort ? (
        <button type="button" onClick={() => store.set({ tableSort })}>
          {title} {active && <Arrow size={11} />}
        </button>
      ) : (
        title
      )}
    </th>
  );
}

function NothingListed({ noun, paging }: { noun: string; paging: Paging }) {
  const { store } = useRun();
  const { search, state, scope } = paging;
  const filters = [search && `“${search}”`, state].filter(Boolean).join(" and ");
  return (
    <div className={classes.empty}>
      <EmptyState icon={SearchX} title={filters ? `No ${noun} match ${filters}` : `No ${noun}`}>
        {filters && (
          <TextButton onClick={() => store.set({ search: "", tableState: null })}>Clear</TextButton>
        )}{" "}
        {scope === "playhead" && noun !== "workloads" && (
          <TextButton onClick={() => store.set({ scope: "run" })}>Look in the whole run</TextButton>
        )}
      </EmptyState>
    </div>
  );
}

interface Props<Item> {
  noun: string;
  columns: Column<Item>[];
  page: { items: Item[]; count: number };
  paging: Paging;
  keyOf(item: Item): string | number;
  isSelected?(item: Item): boolean;
}

export function Table<Item>({ noun, columns, page, paging, keyOf, isSelected }: Props<Item>) {
  const { offset, turn } = paging;
  const { items, count } = page;
  if (!count) return <NothingListed noun={noun} paging={paging} />;
  const last = Math.min(offset + PAGE_ROWS, count);
  const turner = { size: "sm", variant: "subtle", color: "gray" };
  return (
    <>
      <div className={classes.scroller} key={offset}>
        <table className={`${classes.table} stacked`} aria-label={noun}>
          <thead>
            <tr>
              {columns.map((column) => (
                <Heading key={column.title} column={column} sorted={paging.sort} />
              ))}
            </tr>
          </thead>
          <tbody>
            {items.map((item) => (
              <tr key={keyOf(item)} data-selected={isSelected?.(item) || undefined}>
                {columns.map(({ title, cell, figure }) => (
                  <td
                    key={title}
                    data-figure={figure}
                    data-label={title === columns[0]?.title ? undefined : title}
                  >
                    {cell(item)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div className={classes.pager}>
        {count > PAGE_ROWS &&
          `${formatNumber(Math.min(offset + 1, count))}–${formatNumber(last)} of `}
        {formatNumber(count)} {count === 1 ? noun.slice(0, -1) : noun}
        {(count > PAGE_ROWS || offset > 0) && (
          <>
            <ActionIcon
              {...turner}
              aria-label="Previous page"
              disabled={!offset}
              onClick={() => turn(Math.max(0, Math.min(offset, count) - PAGE_ROWS))}
            >
              <ChevronLeft size={14} />
            </ActionIcon>
            <ActionIcon
              {...turner}
              aria-label="Next page"
              disabled={last >= count}
              onClick={() => turn(last)}
            >
              <ChevronRight size={14} />
            </ActionIcon>
          </>
        )}
      </div>
    </>
  );
}
