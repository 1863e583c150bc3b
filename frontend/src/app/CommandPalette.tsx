import { useMantineColorScheme } from "@mantine/core";
import { useDebouncedValue, useWindowEvent } from "@mantine/hooks";
import { Spotlight, type SpotlightActionGroupData, spotlight } from "@mantine/spotlight";
import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  ArrowRight,
  Keyboard,
  Lightbulb,
  type LucideIcon,
  Play,
  Plus,
  Search,
} from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { examplesQuery, runsQuery } from "../api/queries";
import { SAVED, type SavedKind, savedListQuery } from "../api/saved";
import { formatAgo } from "../lib/format";
import { SECTIONS, THEMES } from "./Header";

const isTyping = ({ target }: KeyboardEvent) =>
  target instanceof HTMLElement && (target.isContentEditable || target.matches("input, textarea"));

/** Spotlight selects its first action at a keystroke, which is before the server has answered. */
function takeFirstUnlessSelected({ key, currentTarget }: React.KeyboardEvent) {
  const dialog = currentTarget.closest("[role=dialog]");
  if (key === "Enter" && !dialog?.querySelector("[data-selected]")) {
    dialog?.querySelector<HTMLElement>("[data-action]")?.click();
  }
}

export function CommandPalette({ onHelp }: { onHelp: () => void }) {
  const [, navigate] = useLocation();
  const { setColorScheme } = useMantineColorScheme();
  const [enabled, setOpened] = useState(false);
  const [query, setQuery] = useState("");
  const [search] = useDebouncedValue(query.trim(), 120);
  const page = { search, limit: 5 };
  const runs = useQuery({ ...runsQuery(page), enabled });
  const clusters = useQuery({ ...savedListQuery("clusters", page), enabled });
  const workloads = useQuery({ ...savedListQuery("workloads", page), enabled });
  const examples = useQuery({ ...examplesQuery, enabled });
  const lists = [runs, clusters, workloads, examples];
  const failure = lists.find(({ error }) => error)?.error;
  const searching =
    search !== query.trim() || lists.some((list) => list.isPending || list.isPlaceholderData);
  const matches = ({ label }: { label: string }) =>
    label.toLowerCase().includes(query.trim().toLowerCase());
  // Until the server has answered, its lists are those of an earlier query.
  const found = <Action extends { label: string }>(actions: Action[]) =>
    searching ? actions.filter(matches) : actions;

  // By character, not by key position: layouts differ in which keys need Shift for these.
  useWindowEvent("keydown", (event) => {
    if (isTyping(event) || event.metaKey || !["/", "?"].includes(event.key)) return;
    event.preventDefault();
    const pageSearch = document.querySelector<HTMLElement>("[data-page-search]");
    if (event.key === "?") onHelp();
    else if (pageSearch) pageSearch.focus();
    else spotlight.open();
  });

  const action = (id: string, label: string, Icon: LucideIcon, onClick: () => void) => ({
    id,
    label,
    leftSection: <Icon size={16} />,
    onClick,
  });
  const link = (href: string, label: string, icon: LucideIcon, description?: string) => ({
    ...action(href, label, icon, () => navigate(href)),
    description,
  });
  const saved = (kind: SavedKind, items: { id: number; name: string }[] = []) => ({
    group: SAVED[kind].title,
    actions: found(items.map(({ id, name }) => link(`/${kind}/${id}`, name, SAVED[kind].icon))),
  });

  const groups: SpotlightActionGroupData[] = [
    {
      group: "Commands",
      actions: [
        link("/launch", "New run", Play),
        link("/clusters/new", "New cluster", Plus),
        link("/workloads/new", "New workload", Plus),
        ...[...SECTIONS, { href: "/account", label: "API tokens" }].map(({ href, label }) =>
          link(href, `Go to ${label}`, ArrowRight),
        ),
        ...THEMES.map(({ scheme, label, icon }) =>
          action(scheme, `${label} theme`, icon, () => setColorScheme(scheme)),
        ),
        action("help", "Keyboard shortcuts", Keyboard, onHelp),
      ]
        .filter(matches)
        .slice(0, query ? undefined : 3),
    },
    {
      group: "Runs",
      actions: found(
        (runs.data?.items ?? []).map(({ id, name, created_at }) =>
          link(`/runs/${id}`, name, Activity, `Run ${id}, ${formatAgo(created_at)}`),
        ),
      ),
    },
    saved("clusters", clusters.data?.items),
    saved("workloads", workloads.data?.items),
    {
      group: "Examples",
      actions: (examples.data?.items ?? [])
        .map(({ name, question }) =>
          link(`/launch?example=${encodeURIComponent(name)}`, question, Lightbulb),
        )
        .filter(matches),
    },
  ];

  return (
    <Spotlight
      actions={groups.filter(({ actions }) => actions.length)}
      query={query}
      onQueryChange={setQuery}
      onSpotlightOpen={() => setOpened(true)}
      onSpotlightClose={() => setOpened(false)}
      tagsToIgnore={[]}
      triggerOnContentEditable
      scrollable
      maxHeight={440}
      filter={(_, actions) => actions}
      nothingFound={failure?.message ?? (searching ? "Searching…" : "Nothing has that name.")}
      attributes={{ content: { "aria-label": "Search and commands" } }}
      searchProps={{
        leftSection: <Search size={18} />,
        placeholder: "Search runs, clusters, workloads and commands",
        "aria-label": "Search everything",
        onKeyDown: takeFirstUnlessSelected,
      }}
    />
  );
}
