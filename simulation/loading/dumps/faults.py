"""Decides whether a dumped pod that is not ready is starting or stuck, and whose fault that is."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from simulation.loading.fields import dig, maps
from simulation.loading.inventory import Inventory
from simulation.loading.readers.observed import pod_state_json
from simulation.loading.readers.pod_spec import read_pod_spec
from simulation.loading.readers.pod_status import moment
from simulation.model.nodes import nodes_among
from simulation.model.objects import OwnerRef
from simulation.model.observed import (
    CRASH_LOOP,
    CREATING,
    STATUS_KEY,
    UNREADY,
    Fault,
    PodState,
    was_dumped_pending,
)
from simulation.model.pods import Container, PodObject
from simulation.model.storage import VolumeClaim
from simulation.model.times import MINUTE_MS

# What it may take until a pod's containers run, where no ready sibling shows how long.
_PULL_AND_INIT_MS = 2 * MINUTE_MS
_PROVISIONING = timedelta(minutes=2)

_Family = tuple[str, OwnerRef | str]


class DumpClock:
    """A dump does not say when it was taken, so that is read from the times in it."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory

    @cached_property
    def witnessed(self) -> datetime | None:
        """The latest time that is not a pod's own. Nodes report at least every 5 minutes."""
        return max(filter(None, map(moment, self._witnessed_times())), default=None)

    @cached_property
    def latest(self) -> datetime | None:
        return max(filter(None, [self.witnessed, *self._pod_times()]), default=None)

    @cached_property
    def first_healthy_start(self) -> datetime | None:
        healthy = (pod for pod in self._inventory.pods() if not pod.fault)
        return min(filter(None, map(_start_of, healthy)), default=None)

    def _witnessed_times(self) -> Iterator[object]:
        for node in nodes_among(self._inventory.objects):
            conditions = maps(dig(node.manifest, "status").get("conditions"))
            yield from (each.get("lastHeartbeatTime") for each in conditions)
        for obj in self._inventory.objects:
            if obj.meta.kind == "Snapshot":
                yield dig(obj.manifest, "spec").get("takenAt")

    def _pod_times(self) -> Iterator[datetime | None]:
        for pod in self._inventory.pods():
            state, start = pod.state or PodState(), _start_of(pod)
            yield start and start + timedelta(milliseconds=state.ready_after_ms or 0)
            yield moment(state.trying_since or None)


def _start_of(pod: PodObject) -> datetime | None:
    return moment(dig(pod.manifest, "status").get("startTime"))


def nodes_down(inventory: Inventory) -> set[str]:
    return {node.name for node in nodes_among(inventory.objects) if node.ready != "True"}


def judge_faults(inventory: Inventory) -> None:
    down = nodes_down(inventory)
    unready = {pod: state for pod in inventory.pods() if (state := _unready_state(pod, down))}
    if not unready:
        return
    clock, slowest_ms = DumpClock(inventory), _slowest_starts(inventory)
    states: dict[PodObject, PodState] = {}
    for pod, dumped in unready.items():
        assert dumped.fault is not None
        state = replace(dumped, trying_since="")
        if pod.terminating:
            state = replace(state, fault=None)
        elif pod.node_name in down and dumped.fault.reason in (UNREADY, CREATING):
            state = replace(state, fault=replace(dumped.fault, node=pod.node_name))
        elif dumped.fault.reason == CRASH_LOOP and dumped.trying_since:
            state = state if _is_yet_to_crash(dumped, clock) else replace(state, fault=None)
        elif _is_starting(pod, dumped, clock, slowest_ms.get(_workload(pod))):
            state = replace(state, fault=None, starting=True)
        states[pod] = state
    stuck = {pod: state.fault for pod, state in states.items() if state.fault}
    for pod in _stuck_by_their_node(stuck):
        states[pod] = replace(states[pod], fault=replace(stuck[pod], node=pod.node_name or ""))
    inventory.replace_objects({pod: with_state(pod, state) for pod, state in states.items()})


def _unready_state(pod: PodObject, down: set[str]) -> PodState | None:
    if pod.fault:
        return pod.state
    if pod.phase != "Pending" or pod.node_name not in down:
        return None
    # Its kubelet died before it said anything of this pod.
    spec = pod.template.manifest["spec"]
    first = (spec.get("initContainers") or spec["containers"])[0]
    return PodState(fault=Fault(reason=CREATING, container=first["name"], image=first["image"]))


def judge_claims(inventory: Inventory) -> None:
    """A run leaves a dumped claim Pending, so one that was only just made loses that status."""
    clock, changes = DumpClock(inventory), {}
    for claim in inventory.objects:
        if isinstance(claim, VolumeClaim) and was_dumped_pending(claim) and clock.witnessed:
            made = moment(claim.manifest["metadata"].get("creationTimestamp"))
            if made and clock.witnessed - made < _PROVISIONING:
                changes[claim] = inventory.derive(claim.manifest | {"status": None}, claim)
    inventory.replace_objects(changes)


def with_state(pod: PodObject, state: PodState) -> PodObject:
    status = {
        key: value for key, value in pod.manifest.get("status", {}).items() if key != STATUS_KEY
    }
    if written := pod_state_json(state):
        status[STATUS_KEY] = written
    return replace(
        pod, state=state if written else None, manifest=pod.manifest | {"status": status}
    )


def _family(pod: PodObject) -> _Family:
    return pod.meta.namespace, pod.meta.owner or pod.meta.name


def _workload(pod: PodObject) -> _Family:
    """The same for all revisions of a Deployment, whose old pods show how long a start takes."""
    owner, revision = pod.meta.owner, pod.meta.labels.get("pod-template-hash")
    if owner and revision:
        return pod.meta.namespace, OwnerRef("Deployment", owner.name.removesuffix(f"-{revision}"))
    return _family(pod)


def _slowest_starts(inventory: Inventory) -> dict[_Family, int]:
    """For each workload that has a ready pod."""
    slowest: dict[_Family, int] = {}
    for pod in inventory.pods():
        if pod.phase == "Running" and not pod.fault:
            took_ms = pod.state.ready_after_ms if pod.state else None
            slowest[_workload(pod)] = max(slowest.get(_workload(pod), 0), took_ms or 0)
    return slowest


def _is_starting(
    pod: PodObject, state: PodState, clock: DumpClock, siblings_ms: int | None
) -> bool:
    since, now = moment(state.trying_since or None), clock.latest
    if since is None or now is None:
        return False
    # Where all its times are the same, a dump does not show that this pod is new.
    if clock.witnessed is None and (clock.first_healthy_start or since) >= since:
        return False
    allowed_ms = _PULL_AND_INIT_MS
    if state.fault and state.fault.reason == UNREADY:
        allowed_ms = _unprobed_ms(pod)
    return now - since < timedelta(milliseconds=max(allowed_ms, 2 * (siblings_ms or 0)))


def _is_yet_to_crash(state: PodState, clock: DumpClock) -> bool:
    """Whether a container that has often crashed has not yet outlived its last run by much."""
    since = moment(state.trying_since)
    if not (since and clock.witnessed and clock.latest and state.fault):
        return False
    return clock.latest - since <= timedelta(milliseconds=2 * state.fault.run_ms)


def _unprobed_ms(pod: PodObject) -> int:
    """How long a running pod may be unready before its readiness probe has first failed."""
    return max(map(_until_probed_ms, read_pod_spec(pod.template.manifest).containers))


def _until_probed_ms(container: Container) -> int:
    total_ms = container.post_start_ms
    if startup := container.startup:
        total_ms += startup.initial_delay_ms + startup.period_ms * startup.failure_threshold
    if (readiness := container.readiness) and readiness.initial_delay_ms:
        total_ms += readiness.initial_delay_ms + readiness.period_ms
    return total_ms


def _stuck_by_their_node(stuck: dict[PodObject, Fault]) -> Iterator[PodObject]:
    """A node that cannot make sandboxes holds up the pods of several owners, and only there."""
    nodes_of: defaultdict[_Family, set[str | None]] = defaultdict(set)
    on_node: defaultdict[str | None, list[PodObject]] = defaultdict(list)
    for pod, fault in stuck.items():
        if fault.reason == CREATING and pod.node_name:
            nodes_of[_family(pod)].add(pod.node_name)
            on_node[pod.node_name].append(pod)
    for pods in on_node.values():
        only_here = [pod for pod in pods if len(nodes_of[_family(pod)]) == 1]
        if len(set(map(_family, only_here))) > 1:
            yield from only_here
