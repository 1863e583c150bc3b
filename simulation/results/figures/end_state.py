"""The pods that are not ready when a run ends, and the nodes that it had. Plans rest on this."""

from collections import Counter
from typing import Literal, NamedTuple, get_args

import numpy as np

from simulation.journal import NONE, Cause
from simulation.model.objects import Json
from simulation.model.selectors import Labels
from simulation.model.times import SECOND_MS
from simulation.results.figures.jobs import Hold, Job, current_hold, held_pods, jobs
from simulation.results.index import Index
from simulation.results.index.arrays import Flags, Ints, flags

State = Literal["unplaced", "evicted from a dead node", "on a dead node", "starting", "running"]
_STATES: tuple[State, ...] = get_args(State)
_CROWDED_OUT = (Cause.PREEMPTED, Cause.PRESSURE_EVICTED, Cause.REFUSED)


class Unready(NamedTuple):
    """Pods that are alike and in the same state. `pod` is the first, as `namespace/name`.

    `owner` is the key of their workload or, if they have none, of the first pod.
    """

    owner: str
    state: State
    pod: str
    ids: Ints


def has_claims(template: Json) -> bool:
    volumes = template["manifest"]["spec"].get("volumes") or ()
    return any("persistentVolumeClaim" in each or "ephemeral" in each for each in volumes)


class EndState:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._pods, self._nodes, self._never = index.pods, index.nodes, index.journal.never
        self._alive = self._nodes.exists(self._never)
        self._dead = self._nodes.outages.current(self._never).owner
        self._alive[self._dead] = False

    def unready(self) -> list[Unready]:
        pods, never = self._pods, self._never
        ready = np.zeros(pods.count, np.bool_)
        ready[pods.readiness.current(never).owner] = True
        wanted = pods.ending == never
        dead = np.isin(pods.node, self._dead) & (pods.released == never)
        conditions = [
            wanted & (pods.bound == never),
            dead & ~wanted,
            dead,
            wanted & (pods.running == never),
            wanted & ~ready,
        ]
        state = np.select(conditions, list(range(len(_STATES))), NONE)
        ids = np.flatnonzero(state != NONE)
        if not len(ids):
            return []
        # Pods of one template may each have a volume in another place.
        apart = flags(map(has_claims, pods.templates.values))[pods.template[ids]]
        keys = np.where(apart, -1 - ids, pods.template[ids] * len(_STATES) + state[ids])
        order = np.argsort(keys, kind="stable")
        groups = np.split(ids[order], np.flatnonzero(np.diff(keys[order])) + 1)
        return [
            Unready(self._owner(first), _STATES[state[first]], pods.key(first), group)
            for group in sorted(groups, key=lambda group: group[0])
            for first in [int(group[0])]
        ]

    def _owner(self, pod: int) -> str:
        return self._pods.workload_of(pod) or self._pods.object_key(pod)

    def on_dead_nodes(self) -> set[str]:
        """The keys of the pods that have no workload, and are still on a node that is down."""
        pods = self._pods
        dead = np.isin(pods.node, self._dead) & (pods.released == self._never)
        return set(map(pods.object_key, np.flatnonzero(dead & (pods.workload == NONE)).tolist()))

    def labels_by_workload(self) -> dict[str, Labels]:
        """The labels of each workload's latest pods."""
        templates = self._pods.templates.values
        return {t["workload"]: t["manifest"]["metadata"].get("labels") or {} for t in templates}

    def crowded_workloads(self) -> set[str | None]:
        """Those of which some pod fit no node for a while, or lost its place to other pods."""
        pods = self._pods
        crowded = np.isin(pods.cause, _CROWDED_OUT)
        crowded[self._index.waiting.members.owner] = True
        return {pods.templates.values[t]["workload"] for t in np.unique(pods.template[crowded])}

    def live_pods(self) -> Counter[str]:
        """How many pods of each workload exist and have not been told to go."""
        pods = self._pods
        places = Counter(pods.workload[pods.ending == self._never].tolist())
        return Counter({key: places[place] for place, key in enumerate(pods.templates.workloads)})

    def replicas(self, at_ms: int | None = None) -> dict[str, int]:
        """What each workload wanted at that time, or else the most that it ever wanted."""
        objects = self._index.objects
        desired = objects.desired
        if at_ms is not None:
            desired = desired.current(self._index.journal.stop(at_ms))
        most: dict[str, int] = {}
        for number, count in zip(desired.owner.tolist(), desired.value.tolist(), strict=True):
            most[objects.keys[number]] = max(count, most.get(objects.keys[number], 0))
        return most

    def batch_ending(self, start_ms: int, end_ms: int) -> list[str]:
        """The workloads and bare pods whose first pods to finish run at the start of this time,
        and finish within it."""
        pods, journal = self._pods, self._index.journal
        start, end = journal.stop(start_ms - 1), journal.stop(end_ms)
        exits = (pods.finished < end) & (pods.cause == NONE) & (pods.bound < end)
        earlier = np.unique(pods.workload[exits & (pods.finished < start)])
        ending = exits & (pods.bound < start) & (pods.finished >= start)
        ending &= ~np.isin(pods.workload, earlier[earlier != NONE])
        return list(dict.fromkeys(map(self._owner, np.flatnonzero(ending).tolist())))

    def held_jobs(self) -> list[tuple[Job, Hold]]:
        """Those that still may not make their pods, as when they are suspended."""
        index = self._index
        return [(job, hold) for job in jobs(index) if (hold := current_hold(index, job))]

    def longest_hold(self) -> tuple[Job, Hold] | None:
        holds = ((job, hold) for job in jobs(self._index) for hold in job.holds)
        return max(holds, key=lambda each: each[1].end_ms - each[1].start_ms, default=None)

    def wait_p95_seconds(self, without: list[Ints], *, with_unmade: bool) -> float | None:
        """As in the summary, but `without` these pods, and perhaps those that Jobs never made."""
        counted: Flags = ~self._pods.preexisting
        for ids in without:
            counted[ids] = False
        held_ms, _, unmade_ms = held_pods(self._index)
        made_ms = (self._pods.wait_ms(self._index.journal.end_ms) + held_ms)[counted]
        waits = (np.concatenate([made_ms, unmade_ms]) if with_unmade else made_ms) / SECOND_MS
        return float(np.percentile(waits, 95, method="inverted_cdf")) if len(waits) else None

    def has_placed_a_pod(self) -> bool:
        """Those that come with their node, such as a DaemonSet's, do not count."""
        pods = self._pods
        placed = (pods.templates.values[t] for t in np.unique(pods.template[pods.node != NONE]))
        return any("/daemonset/" not in (each["workload"] or "") for each in placed)

    def has_live_nodes(self) -> bool:
        return bool(self._alive.any())

    def zones(self) -> set[str]:
        return set(filter(None, self._nodes.zones))

    def unpriced_nodes(self) -> dict[str, int]:
        """How many nodes of each pool had no price."""
        nodes = self._nodes
        unpriced = np.unique(nodes.versions.owner[np.isnan(nodes.price[nodes.versions.value])])
        return dict(Counter(nodes.pools[pool] for pool in nodes.pool[unpriced].tolist()))
