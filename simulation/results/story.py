"""One pod from its creation to its end."""

from collections.abc import Iterator

import numpy as np

from simulation.journal import NONE, Cause, RowKind
from simulation.model.times import SECOND_MS, format_duration
from simulation.results.events import wording
from simulation.results.events.listing import aggregate
from simulation.results.events.table import Events
from simulation.results.events.wording import NORMAL, WARNING
from simulation.results.index import Index
from simulation.results.index.containers import Occurrences
from simulation.results.index.outcomes import OUTCOMES, outcomes
from simulation.results.index.pods import is_about_pod
from simulation.results.objects.life import PodLife, containers_of
from simulation.results.objects.pods import pod_object
from simulation.results.rows import pod_row
from simulation.results.views.instants import Story, StoryStep

_MOST_WAIT_MESSAGES = 10
_DELETIONS = {
    Cause.DELETED: "Deleted",
    Cause.CONTROLLER: "Deleted by its controller",
    Cause.PREEMPTED: "Deleted to make room for a pod of higher priority",
    Cause.DRAINED: "Evicted by a drain",
    Cause.TAINT_EVICTED: "Evicted by a taint that it does not tolerate",
    Cause.NODE_REMOVED: "Deleted with its node",
}

# A row, which orders what happens at one instant, and the step that it stands for.
_StepAtRow = tuple[int, StoryStep]


def story(index: Index, pod: int, at_ms: int) -> Story:
    """The steps are those of its whole life, and the rest is as it stood at `at_ms`."""
    journal, pods = index.journal, index.pods
    life = PodLife(index, pod, at_ms, journal.stop(at_ms))
    steps = sorted(
        [
            *_events(index, pod),
            *_lifecycle_steps(index, pod),
            *_later_waits(index, pod),
            *_outages(index, pod),
        ],
        key=lambda placed: (placed[1]["at_ms"], placed[0]),
    )
    node, outcome = int(pods.node[pod]), int(outcomes(index)[pod])
    return {
        "pod": pod_row(life),
        "node_id": None if node == NONE else node,
        "outcome": None if outcome == NONE else OUTCOMES[outcome],
        "wait_seconds": int(pods.wait_ms(journal.end_ms)[pod]) / SECOND_MS,
        "steps": [step for _, step in steps],
        "object": pod_object(life),
    }


def _step(index: Index, row: int, kind: str, reason: str, message: str) -> _StepAtRow:
    at_ms = int(index.journal.at[row])
    return row, {
        "at_ms": at_ms,
        "last_ms": at_ms,
        "count": 1,
        "type": kind,
        "reason": reason,
        "message": message,
        "node": index.nodes.name(int(index.journal.node[row])),
    }


def _events(index: Index, pod: int) -> Iterator[_StepAtRow]:
    events = Events(index, only_pod=pod)
    own = np.flatnonzero((events.pod == pod) & (events.key == NONE))
    for event, first_ms, last_ms, times in aggregate(events, own, index.journal.end_ms).T.tolist():
        first_row = int(events.row[events.series == events.series[event]][0])
        row, step = _step(index, first_row, *events.wording_of(event)[:3])
        yield row, step | {"at_ms": first_ms, "last_ms": last_ms, "count": times}


def _lifecycle_steps(index: Index, pod: int) -> Iterator[_StepAtRow]:
    """The steps that Kubernetes has no event for."""
    journal = index.journal
    rows = np.flatnonzero((journal.subject == pod) & is_about_pod(journal.kind))
    keys = np.stack([journal.kind[rows], journal.node[rows], journal.a[rows], journal.b[rows]])
    ready_at_once = (keys[0] == RowKind.POD_RUNNING) & (keys[-1] == 1)
    keys[0, ready_at_once], keys[2:, ready_at_once] = RowKind.POD_READY, NONE
    happened = Occurrences.of(journal, rows)
    _, first, places = np.unique(keys, axis=1, return_index=True, return_inverse=True)
    for place, row in enumerate(rows[first].tolist()):
        if worded := _wording(index, pod, row):
            repeats = places.ravel() == place
            _, step = _step(index, row, *worded)
            times = int(happened.times[repeats].sum())
            yield row, step | {"last_ms": int(happened.last_ms[repeats].max()), "count": times}


def _wording(index: Index, pod: int, row: int) -> tuple[str, str, str] | None:
    journal, pods = index.journal, index.pods
    kind, node, a, b = (int(c[row]) for c in (journal.kind, journal.node, journal.a, journal.b))
    name = index.nodes.name(node)
    match kind:
        case RowKind.POD_CREATED:
            owner = pods.workload_of(pod)
            return NORMAL, "PodCreated", f"Created for {owner}" if owner else "Created"
        case RowKind.POD_NOMINATED if name:
            return NORMAL, "Nominated", f"Waits for pods of lower priority to leave {name}"
        case RowKind.POD_BOUND if a == NONE and not _was_assumed(index, pod):
            return NORMAL, "Bound", f"Bound to {name} without a scheduler"
        case RowKind.POD_ADOPTED:
            return NORMAL, "Adopted", f"Already on {name} in the input"
        case RowKind.POD_READY | RowKind.POD_RUNNING if kind == RowKind.POD_READY or b == 1:
            return NORMAL, "Ready", "Ready"
        case RowKind.POD_NOT_READY:
            return WARNING, "NotReady", "No longer ready"
        case RowKind.CONTAINER_EXITED if (end := journal.value(b))["exit_code"]:
            container, _ = containers_of(pods.templates.values[pods.template[pod]]["manifest"])[a]
            message = f"Container {container['name']} exited with {end['exit_code']}"
            return WARNING, "Exited", message
        case RowKind.POD_FINISHED if a == 0:
            return NORMAL, "Succeeded", "Finished with exit code 0"
        case RowKind.POD_FINISHED if b == NONE:
            return WARNING, "Failed", f"Finished with exit code {a}"
        case RowKind.POD_TERMINATING:
            grace = f"with a grace period of {format_duration(a)}"
            return NORMAL, "Terminating", f"{_DELETIONS.get(Cause(b), 'Deleted')}, {grace}"
        case RowKind.POD_GONE if pods.ending[pod] < row:
            return NORMAL, "Gone", "Removed from the cluster"
        case RowKind.POD_GONE:
            return NORMAL, "Gone", _DELETIONS.get(Cause(a), "Deleted")
    return None


def _was_assumed(index: Index, pod: int) -> bool:
    return RowKind.POD_ASSUMED in index.journal.kind[index.pods.own_rows.of(pod)]


def _later_waits(index: Index, pod: int) -> Iterator[_StepAtRow]:
    """The latest reasons that its wait group was given after it had joined."""
    waiting = index.waiting
    members = waiting.members[waiting.members.owner == pod]
    held, places = members.overlaps(members.value, waiting.messages)
    rows = held.start[waiting.messages.start[places] == held.start]
    for row in rows[-_MOST_WAIT_MESSAGES:].tolist():
        yield _step(index, row, *wording.unschedulable(*waiting.text(row))[:3])


def _outages(index: Index, pod: int) -> Iterator[_StepAtRow]:
    pods, outages = index.pods, index.nodes.outages
    outages = outages[outages.owner == pods.node[pod]]
    for start, end in zip(outages.start.tolist(), outages.end.tolist(), strict=True):
        if pods.bound[pod] < start < pods.released[pod]:
            yield _step(index, start, WARNING, "NodeFailed", "Its node failed")
        if pods.bound[pod] < end < pods.released[pod]:
            yield _step(index, end, NORMAL, "NodeRecovered", "Its node recovered")
