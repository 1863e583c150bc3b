"""A pod's scheduling decision, and the cluster just before it, for explanations."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from simulation.journal import NONE, Cause, RowKind
from simulation.model.objects import Json
from simulation.model.quantities import Amounts
from simulation.results.index import Index
from simulation.results.index.arrays import Ints
from simulation.results.objects.nodes import NodeLife

_DECIDING = (RowKind.POD_ASSUMED, RowKind.POD_BOUND)


class PodFacts(NamedTuple):
    """Pods with equal `template`s have equal manifests, which have no name or nodeName."""

    id: int
    name: str
    namespace: str
    template: int
    manifest: Json
    node: str | None
    nominated: str | None
    created_ms: int
    started_ms: int | None
    terminating: bool
    gpu_devices: int


@dataclass(frozen=True, slots=True)
class NodeFacts:
    manifest: Json
    allocatable: Amounts
    images: dict[str, int]
    ready: str


@dataclass(frozen=True, slots=True)
class ClusterFacts:
    """`nodes` are in order of joining. `pods` are bound or assumed, and not finished."""

    at_ms: int
    run: Json
    nodes: list[NodeFacts]
    pods: list[PodFacts]
    nominated: list[PodFacts]
    objects: list[Json]
    budgets: dict[str, int]


@dataclass(frozen=True, slots=True)
class Decision:
    """`row` is the row that placed the pod or, if it has no node, the one to explain it at.

    That is the row that ended the pod's wait, or else the first after the time asked for.
    `preempted` is the node that it was last nominated to, and the pods that were evicted there.
    """

    pod: PodFacts
    row: int
    at_ms: int
    node: str | None = None
    by_scheduler: bool = False
    offset: int | None = None
    ties: int | None = None
    message: str | None = None
    nominated: str | None = None
    preempted: tuple[str, list[str]] | None = None


def decision(index: Index, pod: int, at_ms: int) -> Decision:
    journal, pods = index.journal, index.pods
    stop = min(journal.stop(at_ms), int(pods.ending[pod]) + 1)
    rows = pods.own_rows.of(pod)
    rows = rows[rows < stop]
    last = dict(zip(journal.kind[rows].tolist(), rows.tolist(), strict=True))
    placed = int(pods.placed[pod]) if pods.node[pod] != NONE and pods.placed[pod] < stop else NONE
    if last.get(RowKind.POD_ASSUMED, NONE) > last.get(RowKind.POD_FORGOTTEN, NONE):
        placed = last[RowKind.POD_ASSUMED]

    row = min(stop, int(pods.ending[pod])) if placed == NONE else placed
    (facts,) = _pod_facts(index, np.array([pod]), row)
    if placed != NONE:
        decided = journal.kind[row] in _DECIDING and journal.a[row] != NONE
        return Decision(
            facts,
            row,
            int(journal.at[row]),
            node=index.nodes.name(int(journal.node[row])),
            by_scheduler=bool(decided),
            offset=int(journal.a[row]) if decided else None,
            ties=int(journal.b[row]) if decided else None,
            nominated=facts.nominated,
            preempted=_preempted(index, rows),
        )
    at_ms = min(at_ms, int(journal.ms(pods.ending)[pod]))
    joined = last.get(RowKind.POD_UNSCHEDULABLE)
    if joined is None:
        return Decision(facts, row, at_ms)
    _, message = index.waiting.text_at(int(journal.a[joined]), row)
    preempted = _preempted(index, rows)
    return Decision(
        facts, row, at_ms, message=message, nominated=facts.nominated, preempted=preempted
    )


def _preempted(index: Index, own_rows: Ints) -> tuple[str, list[str]] | None:
    journal, pods = index.journal, index.pods
    nominations = journal.rows(RowKind.POD_NOMINATED)
    nominations = nominations[journal.node[nominations] != NONE]
    own = np.intersect1d(own_rows, nominations)
    if not len(own):
        return None
    node = int(journal.node[own[-1]])
    victims = np.flatnonzero((pods.cause == Cause.PREEMPTED) & (pods.deleted < pods.finished))
    victims = victims[(pods.node[victims] == node) & (pods.deleted[victims] > own[0])]
    # A victim is deleted right after the nomination that it makes room for.
    for_row = nominations[np.searchsorted(nominations, pods.deleted[victims]) - 1]
    return index.nodes.names[node], list(map(pods.key, victims[np.isin(for_row, own)].tolist()))


def cluster_before(index: Index, row: int) -> ClusterFacts:
    journal, pods, nodes, objects = index.journal, index.pods, index.nodes, index.objects
    members = np.flatnonzero((nodes.joined < row) & (nodes.removed >= row))
    lives = (NodeLife(index, n, row) for n in members[np.argsort(nodes.joined[members])].tolist())
    alive = (pods.created < row) & (pods.released >= row)
    holds = _node_of(index, row) != NONE
    nominated = _latest(index, journal.node, row, RowKind.POD_NOMINATED) != NONE
    manifests = objects.manifests(row)
    budgets = objects.latest((RowKind.BUDGET_STATUS,), row).tolist()
    return ClusterFacts(
        at_ms=int(journal.at[row]) if row < journal.never else journal.end_ms,
        run=journal.run,
        nodes=[
            NodeFacts(n.value["manifest"], n.value["allocatable"], n.images, n.ready) for n in lives
        ],
        pods=_pod_facts(index, np.flatnonzero(alive & holds), row),
        nominated=_pod_facts(index, np.flatnonzero(alive & nominated & ~holds), row),
        objects=list(manifests.values()),
        budgets={
            objects.keys[n]: int(journal.a[budgets[n]]) for n in manifests if budgets[n] != NONE
        },
    )


def _latest(index: Index, column: Ints, stop: int, *kinds: int) -> Ints:
    journal = index.journal
    return journal.cells(column, journal.latest(journal.rows(*kinds), index.pods.count, stop))


def _node_of(index: Index, stop: int) -> Ints:
    kinds = (RowKind.POD_ASSUMED, RowKind.POD_FORGOTTEN, RowKind.POD_BOUND, RowKind.POD_ADOPTED)
    forgotten = _latest(index, index.journal.kind, stop, *kinds) == RowKind.POD_FORGOTTEN
    return np.where(forgotten, NONE, _latest(index, index.journal.node, stop, *kinds))


def _pod_facts(index: Index, chosen: Ints, stop: int) -> list[PodFacts]:
    journal, pods = index.journal, index.pods
    version = pods.versions.start[pods.version_at(stop)[chosen]]
    template = journal.a[version] << 32 | (journal.b[version] + 1)
    distinct, first = np.unique(template, return_index=True)
    manifests = dict(
        zip(distinct.tolist(), map(pods.manifest, version[first].tolist()), strict=True)
    )
    bound = pods.bound[chosen]
    adopted = journal.cells(journal.kind, bound) == RowKind.POD_ADOPTED
    started_ms = np.where(adopted, journal.cells(journal.a, bound), journal.ms(bound)).astype(
        object
    )
    started_ms[bound >= stop] = None
    names = np.array([*index.nodes.names, None], object)
    spaces = np.array(pods.templates.namespaces, object)
    return list(
        map(
            PodFacts,
            chosen.tolist(),
            map(pods.names.__getitem__, chosen.tolist()),
            spaces[pods.namespace[chosen]].tolist(),
            template.tolist(),
            map(manifests.__getitem__, template.tolist()),
            names[_node_of(index, stop)[chosen]].tolist(),
            names[_latest(index, journal.node, stop, RowKind.POD_NOMINATED)[chosen]].tolist(),
            journal.ms(pods.created[chosen]).tolist(),
            started_ms.tolist(),
            (pods.terminating[chosen] < stop).tolist(),
            _latest(index, journal.a, stop, RowKind.POD_DEVICES)[chosen].clip(0).tolist(),
        )
    )
