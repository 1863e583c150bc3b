"""The shapes that a result answers in. They are plain JSON, and serve as API schemas too.

Big answers are columns: lists of one length, with a cell per item. Amounts are millicores for
CPU and whole units for the rest, with shares of a GPU as fractions. `None` means unknown.
"""

from typing import Any, Literal

# pydantic does not accept typing.TypedDict before Python 3.12.
from typing_extensions import TypedDict

from simulation.model.summary import Disruptions, ResourceFigures, Waits
from simulation.model.summary import SummaryView as SummaryView

PodState = Literal["pending", "running", "terminating", "succeeded", "failed", "deleted"]
BarState = Literal["pending", "starting", "running", "unready", "crashing", "terminating", "lost"]
Outcome = Literal["succeeded", "failed", "oom_killed", "preempted", "evicted", "deleted"]
NodeState = Literal["booting", "ready", "cordoned", "failed", "not_ready", "unreachable", "removed"]
Figures = list[float | None]


# -- The run as a whole


class NodeColumns(TypedDict):
    """In display order. A node's `id` never changes; its place here moves as pools grow."""

    id: list[int]
    name: list[str]
    zone: list[str | None]
    lanes: list[int]
    added_ms: list[int]
    removed_ms: list[int | None]


class Pool(TypedDict):
    """Its nodes are the `count` from place `first` in the display order."""

    name: str
    first: int
    count: int


class WorkloadEntry(TypedDict):
    """A `service` keeps pods ready, and so has an availability."""

    key: str
    service: bool
    pods: int


class Mark(TypedDict):
    """`objects` holds the first few keys of `count`."""

    at_ms: int
    action: str
    text: str
    objects: list[str]
    count: int


class Overview(TypedDict):
    name: str | None
    start: str
    end_ms: int
    until_ms: int | None
    ended: bool
    pod_count: int
    nodes: NodeColumns
    pools: list[Pool]
    workloads: list[WorkloadEntry]
    namespaces: list[str]
    resources: list[str]
    used_resources: list[str]
    priced: bool
    marks: list[Mark]


# -- The timeline


class BarColumns(TypedDict):
    """A bar is a pod's stay on a node. `end_ms` is `None` while it is still there.

    `node` is a node's id, and `workload` a place in the overview's workloads, or -1. A pod
    keeps its `lane` in every window.
    """

    pod: list[int]
    key: list[str]
    node: list[int]
    lane: list[int]
    workload: list[int]
    created_ms: list[int]
    start_ms: list[int]
    end_ms: list[int | None]
    outcome: list[Outcome | None]


class SegmentColumns(TypedDict):
    """In order of bar and time. A segment lasts until the bar's next one, or the bar's end."""

    bar: list[int]
    start_ms: list[int]
    state: list[BarState]


class Bars(TypedDict):
    """`lanes` says how many each of `nodes` needs over the whole run."""

    nodes: list[int]
    lanes: list[int]
    bars: BarColumns
    segments: SegmentColumns


class Density(TypedDict):
    """A grid, row by row: row `r` merges `count[r]` of the nodes asked for, from `first[r]`.

    Cells are percentages of allocatable, weighted by time, or -1 where there is no node or no
    figure. `trouble` lists the cells in which a pod failed, was preempted or evicted, or a node
    was down.
    """

    resource: str
    first: list[int]
    count: list[int]
    requested: list[int]
    used: list[int] | None
    trouble: list[int]


class NodeSpans(TypedDict):
    """The stretches in which a node was anything but ready. `None` ends one that goes on."""

    node: list[int]
    start_ms: list[int]
    end_ms: list[int | None]
    state: list[NodeState]


class Timeline(TypedDict):
    """One of `bars` and `density` is set. Bucket `i` begins at `start_ms + i * bucket_ms`."""

    start_ms: int
    end_ms: int
    bucket_ms: int
    buckets: int
    pod_count: int
    bars: Bars | None
    density: Density | None
    spans: NodeSpans


# -- Series


class Band(TypedDict):
    """A figure's least, time-weighted mean and greatest value in each bucket."""

    min: Figures
    mean: Figures
    max: Figures


class ResourceSeries(TypedDict):
    allocatable: Band
    requested: Band
    used: Band | None


class Availability(TypedDict):
    desired: Band
    ready: Band


class Series(TypedDict):
    """Buckets past the journal's end are left out. `cost` is the total up to each one's end.

    `disruptions` counts what happened in each bucket, under the summary's names.
    """

    start_ms: int
    end_ms: int
    bucket_ms: int
    buckets: int
    resources: dict[str, ResourceSeries]
    running: Band
    pending: Band
    pending_by_reason: dict[str, Band]
    nodes: Band
    ready_nodes: Band
    cost_per_hour: Band | None
    cost: list[float] | None
    disruptions: dict[str, list[int]]
    availability: dict[str, Availability]


class RangeStatistics(TypedDict):
    """`wait_seconds` covers the pods that were created in the range."""

    start_ms: int
    end_ms: int
    created: int
    bound: int
    succeeded: int
    failed: int
    disruptions: Disruptions
    wait_seconds: Waits
    resources: dict[str, ResourceFigures]
    cost: float | None


# -- One instant


class ResourceColumns(TypedDict):
    allocatable: list[float]
    requested: list[float]
    used: Figures | None


class Utilization(TypedDict):
    """The nodes that exist at `at_ms`, in display order."""

    at_ms: int
    id: list[int]
    name: list[str]
    state: list[NodeState]
    pods: list[int]
    resources: dict[str, ResourceColumns]


class PodRow(TypedDict):
    """`status` is the word in kubectl's STATUS column. Times that are still to come are `None`."""

    id: int
    namespace: str
    name: str
    workload: str | None
    node: str | None
    state: PodState
    status: str
    message: str | None
    ready: bool
    restarts: int
    priority: int
    created_ms: int
    bound_ms: int | None
    ended_ms: int | None
    requests: dict[str, float]


class NodeRow(TypedDict):
    id: int
    name: str
    pool: str
    zone: str | None
    state: NodeState
    pods: int
    price_per_hour: float | None
    allocatable: dict[str, float]
    requested: dict[str, float]
    used: dict[str, float] | None


class EventRow(TypedDict):
    """`at_ms` is the latest of `count` repeats."""

    at_ms: int
    first_ms: int
    count: int
    type: str
    reason: str
    object: str
    node: str | None
    message: str


class Page(TypedDict):
    """Kubernetes objects."""

    items: list[dict[str, Any]]
    count: int


class PodRows(TypedDict):
    items: list[PodRow]
    count: int


class NodeRows(TypedDict):
    items: list[NodeRow]
    count: int


class EventRows(TypedDict):
    items: list[EventRow]
    count: int


class WaitingGroup(TypedDict):
    """Pending pods that wait for one reason. `pod` is the one that has waited longest."""

    reason: str
    message: str
    count: int
    since_ms: int
    pod: str
    workloads: list[str]


class QueueMetrics(TypedDict):
    """`pending` counts the pods that have no node; `groups` are the largest first."""

    at_ms: int
    pending: int
    longest_wait_seconds: float | None
    groups: list[WaitingGroup]


class PodMetrics(TypedDict):
    """Amounts are Kubernetes quantities. A pod that has no node has no `status`."""

    namespace: str
    name: str
    request: dict[str, str]
    limit: dict[str, str]
    usage: dict[str, str] | None
    node: str | None
    bound_at: str | None
    bound_seconds: float | None
    executed_seconds: float
    priority: int
    status: Literal["Ok", "Deleted", "OverCapacity"] | None


class NodeMetrics(TypedDict):
    name: str
    allocatable: dict[str, str]
    request: dict[str, str]
    usage: dict[str, str] | None
    running_pods: int
    terminating_pods: int
    failed_pods: int


class PodMetricsPage(TypedDict):
    items: list[PodMetrics]
    count: int


class NodeMetricsPage(TypedDict):
    items: list[NodeMetrics]
    count: int


class StoryStep(TypedDict):
    """`at_ms` is the first of `count` repeats, and `last_ms` the last."""

    at_ms: int
    last_ms: int
    count: int
    type: str
    reason: str
    message: str
    node: str | None


class Story(TypedDict):
    """A pod from creation to end. `object` is the pod at the time asked for, or as it last was."""

    pod: PodRow
    node_id: int | None
    outcome: Outcome | None
    wait_seconds: float
    steps: list[StoryStep]
    object: dict[str, Any]


# -- The live feed


class PodChange(TypedDict):
    """A pod as it stands at the end of a chunk that changed it, last at `at_ms`."""

    id: int
    namespace: str
    name: str
    workload: str | None
    node: str | None
    state: PodState
    ready: bool
    at_ms: int
    created_ms: int
    bound_ms: int | None
    ended_ms: int | None


class NodeChange(TypedDict):
    """`requested` and `used` are fractions of allocatable."""

    id: int
    name: str
    state: NodeState
    pods: int
    requested: dict[str, float]
    used: dict[str, float] | None


class Frame(TypedDict):
    chunk: int
    start_ms: int
    end_ms: int
    pods: list[PodChange]
    nodes: list[NodeChange]
