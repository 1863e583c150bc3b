"""Which pods and nodes a query asks for, in which order."""

from collections.abc import Callable

import numpy as np

from simulation.journal import NONE
from simulation.model.errors import NotFound
from simulation.model.quantities import CPU, MEMORY
from simulation.model.selectors import Labels
from simulation.model.times import format_duration
from simulation.results.figures.resources import NodeAmounts
from simulation.results.index import Index, cached_per_index, nodes, pods
from simulation.results.index.arrays import Flags, Ints, flags
from simulation.results.index.nodes import labels_of
from simulation.results.query import Query, cached_while_paging, is_among, one_of

POD_SORTS = ("name", "created", "node", "state", "restarts", "wait", "priority", CPU, MEMORY)
NODE_SORTS = ("name", "pods", "state", CPU, MEMORY)
PHASES = ("Pending", "Running", "Succeeded", "Failed")
ALL = "all"


@cached_while_paging
def select_pods(index: Index, query: Query) -> Ints:
    """Without a `state`, the pods that exist. With one, those that are gone count too."""
    table, stop = index.pods, query.stop
    chosen = table.created < stop if query.state else table.exists(stop)
    if query.state and one_of("state", query.state, (*pods.STATES, ALL)) != ALL:
        chosen &= np.equal(table.states(stop), pods.STATES.index(query.state))
    if query.phases is not None:
        ended = np.where(table.exit_code == 0, PHASES.index("Succeeded"), PHASES.index("Failed"))
        phase = np.where(table.finished < stop, ended, table.running < stop)
        chosen &= np.isin(phase, [PHASES.index(one_of("phases", p, PHASES)) for p in query.phases])
    if query.node:
        chosen &= is_among(table.node, index.nodes.names, query.node) & (table.placed < stop)
    found = np.flatnonzero(chosen & matching_pods(index, query))

    template = table.versions.value[table.version_at(stop)]
    keys: dict[str, Callable[[], np.ndarray]] = {
        "name": lambda: table.name_rank,
        "created": lambda: table.created,
        "node": lambda: np.where(table.placed < stop, table.node, NONE),
        "state": lambda: table.states(stop),
        "restarts": lambda: index.containers.restarts.per_pod(query.at_ms, table.count),
        "wait": lambda: table.wait_ms(query.at_ms),
        "priority": lambda: table.templates.priority[template],
        CPU: lambda: table.templates.requests[CPU][template],
        MEMORY: lambda: table.templates.requests[MEMORY][template],
    }
    return query.ordered(found, keys[query.sort_key(POD_SORTS)]())


def matching_pods(index: Index, query: Query) -> Flags:
    """The filters that concern what a pod is, rather than how it is doing."""
    table = index.pods
    chosen = np.ones(table.count, np.bool_)
    names = table.names[: table.count]
    if query.namespace:
        chosen &= is_among(table.namespace, table.templates.namespaces, query.namespace)
    if query.workload:
        chosen &= is_among(table.workload, table.templates.workloads, query.workload)
    if query.name:
        chosen &= flags(name == query.name for name in names)
    if query.selector.requirements:
        chosen &= _by_labels(index, query.stop, query.selector.matches)
    if query.search:
        start, slash, rest = query.search.partition("/")
        spaces = table.templates.namespaces
        if slash:
            named = flags(name.lower().startswith(rest) for name in names)
            named &= flags(space.endswith(start) for space in spaces)[table.namespace]
        else:
            named = flags(start in name.lower() for name in names)
            named |= flags(start in space for space in spaces)[table.namespace]
        chosen &= named | _by_labels(index, query.stop, query.finds)
    return chosen


def select_workloads(index: Index, query: Query) -> list[str]:
    """The keys of the workloads that have ever had a pod that matches."""
    table = index.pods
    places = set(table.workload[matching_pods(index, query)].tolist())
    return sorted(key for place, key in enumerate(table.templates.workloads) if place in places)


def _by_labels(index: Index, stop: int, test: Callable[[Labels], bool]) -> Flags:
    table = index.pods
    version = table.version_at(stop)
    passed = flags(map(test, table.templates.labels))
    by_version = passed[table.versions.value]
    places, labels = _own_labels(index)
    by_version[places] = flags(map(test, labels))
    return by_version[version]


@cached_per_index
def _own_labels(index: Index) -> tuple[Ints, list[Labels]]:
    """The versions whose patch changes their template's labels, and the labels that result."""
    journal, rows = index.journal, index.pods.versions.start
    relabelled = journal.each_value(
        journal.b[rows], lambda patch: "labels" in (patch or {}).get("metadata", ()), np.bool_
    )
    labels = [labels_of(index.pods.manifest(row)) for row in rows[relabelled].tolist()]
    return np.flatnonzero(relabelled), labels


def find_pod(index: Index, key: str, stop: int) -> int:
    """The latest pod of that name that was made before `stop`.

    A name alone is looked for in `default`, or else in the one namespace that has it.
    """
    table = index.pods
    parts = key.strip().split("/")
    name, namespace = parts[-1], parts[0] if len(parts) > 1 else None
    found = _places(table.names, name, table.count)
    spaces = sorted({table.namespace_of(pod) for pod in found})
    if namespace in ("pod", "pods") and namespace not in spaces:
        namespace = None
    if namespace is None and len(spaces) > 1 and "default" not in spaces:
        raise NotFound(f"{name!r} is a pod in {' and '.join(spaces)}: write NAMESPACE/{name}")
    namespace = namespace or (spaces[0] if len(spaces) == 1 else "default")
    found = [pod for pod in found if table.namespace_of(pod) == namespace]
    if not found:
        hint = f": there is one in {' and '.join(spaces)}" if spaces else ""
        raise NotFound(f"this run has no pod {namespace}/{name}{hint}")
    made = [pod for pod in found if table.created[pod] < stop]
    if not made:
        at = format_duration(int(index.journal.at[table.created[found[0]]]))
        raise NotFound(f"pod {namespace}/{name} is not created until {at}")
    return made[-1]


def find_node(index: Index, name: str, stop: int) -> int:
    table = index.nodes
    found = _places(table.names, name.removeprefix("node/"), table.count)
    added = [node for node in found if table.added[node] < stop]
    if not added:
        raise NotFound(f"this run has no node {name}{' yet at that time' if found else ''}")
    return added[-1]


def _places(names: list[str], wanted: str, count: int) -> list[int]:
    return [place for place, name in enumerate(names) if name == wanted and place < count]


def select_nodes(index: Index, query: Query) -> Ints:
    table, stop = index.nodes, query.stop
    chosen = table.added < stop if query.state else table.exists(stop)
    if query.state and one_of("state", query.state, (*nodes.STATES, ALL)) != ALL:
        chosen &= np.equal(table.states(stop), nodes.STATES.index(query.state))
    for wanted in filter(None, (query.name, query.node)):
        chosen &= flags(name == wanted for name in table.names)
    if query.selector.requirements or query.search:
        labels = (labels_of(table.values[v]["manifest"]) for v in table.version_at(stop).tolist())
        chosen &= flags(
            query.selector.matches(own) and (query.search in name.lower() or query.finds(own))
            for name, own in zip(table.names, labels, strict=True)
        )
    place = np.argsort(table.order)
    key = query.sort_key(NODE_SORTS)
    if key in ("name", "state"):
        first = place if key == "name" else table.states(stop)
        return query.ordered(np.flatnonzero(chosen), first, place)
    amounts = NodeAmounts(index, stop)
    fullness = (
        amounts.pods if key == "pods" else amounts.requested[key] / amounts.allocatable[key].clip(1)
    )
    return query.ordered(np.flatnonzero(chosen), fullness, place)
