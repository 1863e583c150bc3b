import type { Overview } from "../data/types";
import { isSelector, type View } from "../view/state";

export interface ClusterNode {
  id: number;
  /** Its place in the server's display order. */
  place: number;
  name: string;
  pool: string;
  zone: string | null;
  addedMs: number;
  removedMs: number | null;
  /** The most pods that it ever holds at once. */
  lanes: number;
}

export interface NodeGroup {
  name: string;
  nodes: ClusterNode[];
  collapsed: boolean;
}

export function clusterNodes({ nodes, pools }: Overview): ClusterNode[] {
  return pools.flatMap((pool) =>
    Array.from({ length: pool.count }, (_, index) => {
      const place = pool.first + index;
      return {
        id: nodes.id[place] as number,
        place,
        name: nodes.name[place] as string,
        pool: pool.name,
        zone: nodes.zone[place] ?? null,
        addedMs: nodes.added_ms[place] ?? 0,
        removedMs: nodes.removed_ms[place] ?? null,
        lanes: Math.max(1, nodes.lanes[place] ?? 1),
      };
    }),
  );
}

/** The nodes whose names hold the search text. None means that the search is about pods. */
export function nodesNamed(nodes: ClusterNode[], search: string): ClusterNode[] {
  const text = search.trim().toLowerCase();
  if (!text || isSelector(text)) return [];
  return nodes.filter((node) => node.name.toLowerCase().includes(text));
}

const ORDERS: Record<View["order"], (a: ClusterNode, b: ClusterNode) => number> = {
  name: () => 0,
  pods: (a, b) => b.lanes - a.lanes,
  newest: (a, b) => b.addedMs - a.addedMs,
};

export const GROUP_NAMES: Record<View["groupBy"], (node: ClusterNode) => string> = {
  pool: (node) => node.pool || "No pool",
  zone: (node) => (node.zone === null ? "No zone" : `Zone ${node.zone}`),
  none: () => "All nodes",
};

export type Arrangement = Pick<View, "groupBy" | "order" | "pinned" | "collapsed">;

export function groupNodes(nodes: ClusterNode[], arrangement: Arrangement): NodeGroup[] {
  const pinned = new Set(arrangement.pinned);
  const members = new Map<string, ClusterNode[]>([["Pinned", []]]);
  for (const node of nodes) {
    const name = pinned.has(node.name) ? "Pinned" : GROUP_NAMES[arrangement.groupBy](node);
    if (!members.get(name)?.push(node)) members.set(name, [node]);
  }
  return [...members]
    .filter(([, group]) => group.length > 0)
    .map(([name, group]) => ({
      name,
      nodes: group.sort(ORDERS[arrangement.order]),
      collapsed: arrangement.collapsed.includes(name),
    }));
}
