/** The tables that the server pages, sorts and filters. */
import {
  formatAmount,
  formatClock,
  formatDuration,
  formatMoney,
  formatNumber,
  formatPercent,
  resourceLabel,
} from "../../lib/format";
import { useLastAnswer } from "../data/queries";
import { duration, type PageQuery, type RunApi, searchQuery } from "../data/runApi";
import type { EventRow, NodeRow, PodRow } from "../data/types";
import { NODE_LOOKS, splitKey } from "../looks";
import {
  Dimmed,
  Loaded,
  Meter,
  NodeLink,
  PodLink,
  PodStatus,
  StateLabel,
  TextButton,
  TimeLink,
  useSelectObject,
} from "../parts";
import { usePacedPlayhead, useRun, useView } from "../session";
import { type Column, PAGE_ROWS, type Paging, Table, usePaging } from "./Table";
import classes from "./tables.module.css";

function useList<Page>(
  noun: string,
  paging: Paging,
  ask: (api: RunApi, query: PageQuery) => Promise<Page>,
) {
  const { api, version, overview } = useRun();
  const playheadMs = usePacedPlayhead();
  const { search, state, scope, sort, offset } = paging;
  const atMs = scope === "playhead" ? playheadMs : overview.end_ms;
  const query = {
    ...searchQuery(search),
    state,
    sort,
    offset,
    limit: PAGE_ROWS,
    at: duration(atMs),
  };
  return useLastAnswer(["run", api.id, "at", version, noun, query], async () => ({
    ...(await ask(api, query)),
    atMs,
  }));
}

/** Without a state, the server lists only the pods or nodes that exist at that moment. */
const withThoseGone = (paging: Paging) => ({
  ...paging,
  state: paging.state ?? (paging.scope === "run" ? "all" : null),
});

const podColumns = (atMs: number): Column<PodRow>[] => [
  { title: "Pod", sort: "name", cell: (pod) => <PodLink pod={pod} /> },
  { title: "Namespace", widthPx: 96, cell: (pod) => <Dimmed>{pod.namespace}</Dimmed> },
  { title: "Status", sort: "state", widthPx: 150, cell: (pod) => <PodStatus pod={pod} /> },
  {
    title: "Node",
    sort: "node",
    widthPx: 120,
    cell: ({ node }) => node && <NodeLink name={node} />,
  },
  ...["cpu", "memory"].map((name) => ({
    title: resourceLabel(name),
    sort: `-${name}`,
    widthPx: name === "cpu" ? 58 : 78,
    figure: true,
    cell: ({ requests }: PodRow) => (requests[name] ? formatAmount(name, requests[name]) : ""),
  })),
  {
    title: "Created",
    sort: "-created",
    widthPx: 84,
    figure: true,
    cell: (pod) => formatClock(pod.created_ms),
  },
  {
    title: "Wait",
    sort: "-wait",
    widthPx: 88,
    figure: true,
    cell: (pod) => formatDuration((pod.bound_ms ?? pod.ended_ms ?? atMs) - pod.created_ms),
  },
  {
    title: "Restarts",
    sort: "-restarts",
    widthPx: 76,
    figure: true,
    cell: (pod) => pod.restarts || "",
  },
];

export function PodTable() {
  const paging = usePaging("name");
  const list = useList("pods", withThoseGone(paging), (api, query) => api.pods(query));
  const selected = useView("pod");
  return (
    <Loaded query={list}>
      {(page) => (
        <Table
          noun="pods"
          columns={podColumns(page.atMs)}
          page={page}
          paging={paging}
          keyOf={(pod) => pod.id}
          isSelected={(pod) => `${pod.namespace}/${pod.name}` === selected}
        />
      )}
    </Loaded>
  );
}

function Fullness({ node, name }: { node: NodeRow; name: string }) {
  const [whole, requested = 0, used] = [
    node.allocatable[name],
    node.requested[name],
    node.used?.[name],
  ];
  if (!whole) return null;
  return (
    <span
      className={classes.share}
      title={`${formatAmount(name, requested)} of ${formatAmount(name, whole)}`}
    >
      <Meter value={requested / whole} used={used === undefined ? null : used / whole} />
      {formatPercent(requested / whole)}
    </span>
  );
}

const nodeColumns = (resources: string[]): Column<NodeRow>[] => [
  { title: "Node", sort: "name", cell: ({ name }) => <NodeLink name={name} /> },
  {
    title: "State",
    sort: "state",
    widthPx: 110,
    cell: ({ state }) => <StateLabel {...NODE_LOOKS[state]} />,
  },
  { title: "Pool", widthPx: 90, cell: ({ pool }) => pool },
  { title: "Zone", widthPx: 84, cell: ({ zone }) => zone },
  ...resources.map((name) => ({
    title: `${resourceLabel(name)} requested`,
    sort: name.includes("/") ? undefined : `-${name}`,
    widthPx: 134,
    cell: (node: NodeRow) => <Fullness node={node} name={name} />,
  })),
  {
    title: "Pods",
    sort: "-pods",
    widthPx: 56,
    figure: true,
    cell: ({ pods }) => formatNumber(pods),
  },
  {
    title: "Per hour",
    widthPx: 72,
    figure: true,
    cell: (node) => formatMoney(node.price_per_hour, "–"),
  },
];

export function NodeTable() {
  const { overview } = useRun();
  const paging = usePaging("name");
  const list = useList("nodes", withThoseGone(paging), (api, query) => api.nodes(query));
  const selected = useView("node");
  const resources = overview.resources.filter((name) => /^(cpu|memory|.*\/gpu)$/.test(name));
  return (
    <Loaded query={list}>
      {(page) => (
        <Table
          noun="nodes"
          columns={nodeColumns(resources)}
          page={page}
          paging={paging}
          keyOf={(node) => node.id}
          isSelected={(node) => node.name === selected}
        />
      )}
    </Loaded>
  );
}

export function EventReason({ event: { type, reason } }: { event: EventRow }) {
  if (type === "Warning") return <StateLabel label={reason} color="failed" />;
  return <StateLabel label={reason} color="succeeded" fill="dot" />;
}

export function EventObject({ event }: { event: EventRow }) {
  const { overview, store } = useRun();
  const selectObject = useSelectObject();
  const { kind, name } = splitKey(event.object);
  const known =
    ["pod", "node"].includes(kind) || overview.workloads.some(({ key }) => key === event.object);
  const select = () => {
    if (event.reason === "FailedScheduling") store.seek(event.at_ms);
    selectObject(event.object, event.at_ms);
  };
  return known ? (
    <TextButton title={event.object} onClick={select}>
      {kind === "pod" ? name : `${kind}/${name}`}
    </TextButton>
  ) : (
    <span title={event.object}>{[kind, name].filter(Boolean).join("/")}</span>
  );
}

const EVENT_COLUMNS: Column<EventRow>[] = [
  { title: "Time", sort: "-time", widthPx: 92, cell: (event) => <TimeLink atMs={event.at_ms} /> },
  {
    title: "Reason",
    widthPx: 170,
    cell: (event) => <EventReason event={event} />,
  },
  { title: "Object", widthPx: 210, cell: (event) => <EventObject event={event} /> },
  {
    title: "Message",
    cell: ({ message, count }) => (
      <span className={classes.prose}>
        {message} {count > 1 && <Dimmed>×{formatNumber(count)}</Dimmed>}
      </span>
    ),
  },
];

export function EventTable() {
  const paging = usePaging("-time");
  const list = useList("events", paging, (api, query) => api.events(query));
  return (
    <Loaded query={list}>
      {(page) => (
        <Table
          noun="events"
          columns={EVENT_COLUMNS}
          page={page}
          paging={paging}
          keyOf={(event) => page.items.indexOf(event)}
        />
      )}
    </Loaded>
  );
}
