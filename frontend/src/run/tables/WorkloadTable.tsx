import { formatMoney, formatNumber, formatSeconds } from "../../lib/format";
import { useRunQuery, useSummary } from "../data/queries";
import type { Summary } from "../data/types";
import { AvailabilityBand, useAvailability } from "../details/Availability";
import { Lowest, Shortfall } from "../details/WorkloadDetails";
import { splitKey } from "../looks";
import { lowestShare, worstFirst } from "../panels/dips";
import { Dimmed, Loaded, WorkloadLink } from "../parts";
import { useRun, useView } from "../session";
import { isSelector } from "../view/state";
import { type Column, PAGE_ROWS, Table, usePaging } from "./Table";

interface Workload {
  key: string;
  pods: number;
  figures: Summary["workloads"][string] | undefined;
  cost: number | undefined;
}

/** Those with no availability, such as Jobs, come last. */
const SORT_KEYS: Record<string, (workload: Workload) => number> = {
  name: () => 0,
  lowest: ({ figures }) => (figures ? lowestShare(figures) : 2),
  shortfall: ({ figures }) => figures?.shortfall_max ?? -1,
  unserved: ({ figures }) => figures?.unserved_cpu_seconds ?? -1,
  down: ({ figures }) => figures?.unavailable_seconds ?? -1,
  pods: ({ pods }) => pods,
  cost: ({ cost }) => cost ?? -1,
};

const UNSERVED: Column<Workload> = {
  title: "Unserved",
  sort: "-unserved",
  widthPx: 96,
  figure: true,
  cell: ({ figures }) =>
    figures?.unserved_cpu_seconds ? `${formatNumber(figures.unserved_cpu_seconds)} core-s` : "",
};

function Workloads({ summary, matches }: { summary: Summary; matches: (key: string) => boolean }) {
  const { overview } = useRun();
  const paging = usePaging("lowest");
  const selected = useView("workload");
  const sortKey = SORT_KEYS[paging.sort.replace("-", "")] ?? (() => 0);
  const breakTie = (a: Workload, b: Workload) =>
    paging.sort === "lowest" && a.figures && b.figures ? worstFirst(a.figures, b.figures) : 0;
  const all = overview.workloads
    .filter(({ key }) => matches(key))
    .map(({ key, pods }) => ({
      key,
      pods,
      figures: summary.workloads[key],
      cost: summary.cost_breakdown?.workloads[key],
    }))
    .sort((a, b) => sortKey(a) - sortKey(b) || breakTie(a, b) || (a.key < b.key ? -1 : 1));
  if (paging.sort.startsWith("-")) all.reverse();
  const items = all.slice(paging.offset, paging.offset + PAGE_ROWS);
  const bands = useAvailability(items.filter(({ figures }) => figures).map(({ key }) => key));

  const columns: Column<Workload>[] = [
    { title: "Workload", sort: "name", cell: ({ key }) => <WorkloadLink workload={key} /> },
    {
      title: "Namespace",
      widthPx: 96,
      cell: ({ key }) => <Dimmed>{splitKey(key).namespace}</Dimmed>,
    },
    {
      title: "Availability",
      widthPx: 110,
      cell: ({ key, figures }) => figures && <AvailabilityBand figures={bands?.[key]} />,
    },
    {
      title: "Lowest ready",
      sort: "lowest",
      widthPx: 156,
      cell: ({ figures }) => figures && <Lowest figures={figures} />,
    },
    {
      title: "Most missing",
      sort: "-shortfall",
      widthPx: 116,
      cell: ({ figures }) => figures && <Shortfall figures={figures} />,
    },
    {
      title: "At the end",
      widthPx: 80,
      figure: true,
      cell: ({ figures }) => figures && `${figures.ready_final}/${figures.desired}`,
    },
    {
      title: "None ready",
      sort: "-down",
      widthPx: 96,
      figure: true,
      cell: ({ figures }) => formatSeconds(figures?.unavailable_seconds || null, ""),
    },
    ...(Object.values(summary.workloads).some((each) => each.unserved_cpu_seconds)
      ? [UNSERVED]
      : []),
    {
      title: "Pods",
      sort: "-pods",
      widthPx: 58,
      figure: true,
      cell: ({ pods }) => formatNumber(pods),
    },
    {
      title: "Cost",
      sort: "-cost",
      widthPx: 72,
      figure: true,
      cell: ({ cost }) => formatMoney(cost, "–"),
    },
  ];
  return (
    <Table
      noun="workloads"
      columns={columns}
      page={{ items, count: all.length }}
      paging={paging}
      keyOf={({ key }) => key}
      isSelected={({ key }) => key === selected}
    />
  );
}

/** The workloads whose pods match a label selector. */
function Selected({ summary, selector }: { summary: Summary; selector: string }) {
  const keys = useRunQuery(["workloads", selector], (api) => api.workloadKeys(selector));
  return (
    <Loaded query={keys}>
      {({ items }) => {
        const found = new Set(items);
        return <Workloads summary={summary} matches={(key) => found.has(key)} />;
      }}
    </Loaded>
  );
}

export function WorkloadTable() {
  const search = useView("search").trim();
  const named = (key: string) => key.toLowerCase().includes(search.toLowerCase());
  return (
    <Loaded query={useSummary()}>
      {(summary) =>
        isSelector(search) ? (
          <Selected summary={summary} selector={search} />
        ) : (
          <Workloads summary={summary} matches={named} />
        )
      }
    </Loaded>
  );
}
