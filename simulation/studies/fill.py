"""The packing experiment: offer pods until demand is well past capacity, and see what is placed.

Time plays no part. Each pod is offered once, none ever leaves, and one that does not fit is
dropped. It drives the scheduler directly and makes no runs, so it is not a `Study`.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from statistics import fmean
from typing import TypedDict

import numpy as np

from simulation.cluster.admission import Refused
from simulation.cluster.demand import admission_for, last_versions, pod_counts
from simulation.engine import with_options
from simulation.model.caveats import Caveats, missing_entries
from simulation.model.errors import invalid_field
from simulation.model.nodes import Node, NodePool
from simulation.model.pod_mix import PodMix, mix_of
from simulation.model.pods import Pod, PodObject, PodTemplate
from simulation.model.quantities import GPU, PODS
from simulation.model.randomness import stream_seed
from simulation.model.scenario import Scenario
from simulation.model.shapes import PodShape
from simulation.model.taints import NO_EXECUTE, is_tolerated
from simulation.model.workloads import DaemonSet
from simulation.results.index.amounts import scale
from simulation.scheduler import Choice, Dispatcher, fits_ports, fits_resources
from simulation.scheduler.arrays import Ints
from simulation.scheduler.framework.kube import KubeScheduler
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.gpus import gpu_need_milli
from simulation.version import ENGINE_VERSION

DEFAULT_DEMAND = 1.3
MOST_DEMAND = 100
MOST_SEEDS = 1000

_CURVE_POINTS = 130
_DIGITS = 6
_PODS_PER_REPORT = 256


class FillRun(TypedDict):
    seed: int
    allocated: float
    pods_offered: int
    pods_placed: int


class CurvePoint(TypedDict):
    demand: float
    allocated: float


class Fill(Caveats):
    """`allocated` and `demand` are fractions of `capacity`, and means over the runs."""

    allocated: float
    resource: str
    to: float
    scheduler: str
    engine_version: str
    nodes: int
    capacity: int
    runs: list[FillRun]
    curve: list[CurvePoint]
    warnings: list[str]


def fill(
    scenario: Scenario,
    *,
    resource: str = GPU,
    to: float = DEFAULT_DEMAND,
    scheduler: str | None = None,
    seed: int | None = None,
    seeds: int = 1,
    report: Callable[[float], None] = lambda _: None,
) -> Fill:
    """`report` is told how much is done, from 0 to 1. Raises InvalidInput and SimulationError."""
    if not 0 < to <= MOST_DEMAND:
        raise invalid_field(
            "to", f"must be over 0 and at most {MOST_DEMAND}; 1.3 is 130% of capacity"
        )
    if not 1 <= seeds <= MOST_SEEDS:
        raise invalid_field("seeds", f"must be from 1 to {MOST_SEEDS:,}")
    settings = with_options(scenario.settings, scheduler=scheduler, seed=seed, until=None)
    experiment = _Experiment(replace(scenario, settings=settings), resource, to)
    demands = np.linspace(0, to, _CURVE_POINTS + 1)
    runs: list[FillRun] = []
    curves = []
    for done, each in enumerate(range(settings.seed, settings.seed + seeds)):
        offers = experiment.offers(each)
        placed = np.zeros(len(offers), np.bool_)
        for at, was_placed in enumerate(experiment.run(each, offers)):
            placed[at] = was_placed
            if not at % _PODS_PER_REPORT:
                report((done + at / len(offers)) / seeds)
        sizes = experiment.sizes[offers] / experiment.capacity
        allocated = np.append(0, np.cumsum(sizes * placed))
        reached = np.cumsum(sizes).round(12).searchsorted(demands[:-1].round(12), "right")
        curves.append(np.append(allocated[reached], allocated[-1]))
        runs.append(
            FillRun(
                seed=each,
                allocated=round(float(allocated[-1]), _DIGITS),
                pods_offered=len(offers),
                pods_placed=int(placed.sum()),
            )
        )
    curve = np.array([demands, np.mean(curves, axis=0)]).T.round(_DIGITS).tolist()
    missing = [
        entry
        for each in scenario.not_simulated
        if each.is_missing
        for entry in missing_entries(each.sentence, each.keys)
    ]
    return Fill(
        allocated=round(fmean(run["allocated"] for run in runs), _DIGITS),
        resource=resource,
        to=to,
        scheduler=experiment.scheduler_name,
        engine_version=ENGINE_VERSION,
        nodes=len(experiment.nodes),
        capacity=experiment.capacity // scale(resource),
        runs=runs,
        curve=[CurvePoint(demand=demand, allocated=share) for demand, share in curve],
        warnings=list(dict.fromkeys(experiment.warnings)),
        complete=not missing,
        missing=missing,
        assumptions=[],
    )


class _Experiment:
    """What all the seeds share. `shapes`, `counts` and `sizes` have an element per pod shape."""

    def __init__(self, scenario: Scenario, resource: str, to: float) -> None:
        self._scenario = scenario
        self._objects = list(last_versions(scenario).values())
        self._admission = admission_for(self._objects)
        self._mix: PodMix = {}
        self.warnings = list(scenario.warnings)
        policy = self._dispatcher(0).policy
        self.scheduler_name, self._profiles = policy.scheduler.name, policy.scheduler_names

        self.nodes = self._nodes_with(resource)
        self.capacity = scale(resource) * sum(node.allocatable[resource] for node in self.nodes)
        self._target = round(to * self.capacity)

        admitted = {self._shape(template): n for template, n in pod_counts(scenario).items()}
        self.shapes = [shape for shape in admitted if shape]
        self.counts = np.array([admitted[shape] for shape in self.shapes], np.int64)
        self.sizes = np.array([_size(shape, resource) for shape in self.shapes], np.float64)
        self._mix = mix_of(zip(self.shapes, self.counts.tolist(), strict=True))
        if not self.sizes.any():
            raise invalid_field("resource", f"no pod of the input asks for {resource}")
        needed = self._target * self.counts.sum() / (self.counts @ self.sizes)
        if needed > scenario.limits.pods:
            most = scenario.limits.pods
            raise invalid_field(
                "to", f"it would take about {needed:,.0f} pods; the limit is {most:,}"
            )

        self._daemons = [
            shape
            for obj in self._objects
            if isinstance(obj, DaemonSet) and (shape := self._shape(obj.template))
        ]
        if any(_size(shape, resource) for shape in self._daemons):
            self.warnings.append(f"What DaemonSets take of {resource} is not counted as allocated")

    def offers(self, seed: int) -> Ints:
        """The input's pods shuffled, then random repeats, up to the one that reaches the target."""
        random = np.random.default_rng(stream_seed(seed, "fill"))
        pods = np.repeat(np.arange(len(self.shapes)), self.counts)
        offers = random.permutation(pods)
        while self.sizes[offers].sum() < self._target:
            offers = np.append(offers, random.choice(pods, len(offers)))
        return offers[: np.cumsum(self.sizes[offers]).searchsorted(self._target) + 1]

    def run(self, seed: int, offers: Ints) -> Iterator[bool]:
        """Whether each pod is placed."""
        dispatcher, numbers = self._dispatcher(seed), count()
        cache, policy = dispatcher.cache, dispatcher.policy
        for node in self.nodes:
            dispatcher.put_node(node)
        for obj in self._objects:
            if not isinstance(obj, PodObject | Node):
                dispatcher.put_object(obj)
        nodes = cache.snapshot()
        for shape in self._daemons:
            blocked = policy.filters.prepared_for(shape, cache).blocked(Pod(0, "daemon", shape))
            for name in nodes.where(~blocked).names:
                _bind(Pod(next(numbers), f"daemon-{name}", shape), name, cache)

        filters_everything = isinstance(policy.scheduler, KubeScheduler)
        for index, number in zip(offers.tolist(), numbers, strict=False):
            pod = Pod(number, f"pod-{number}", self.shapes[index])
            cache.trim()
            choice = policy.schedule(pod, nodes, cache)
            if isinstance(choice, Choice) and (
                filters_everything or _kubelet_admits(choice.node_name, pod, cache)
            ):
                pod.gpu_devices = choice.gpu_devices
                _bind(pod, choice.node_name, cache)
            yield pod.node_name is not None

    def _dispatcher(self, seed: int) -> Dispatcher:
        settings, config = self._scenario.settings, self._scenario.scheduler_config
        return Dispatcher(
            replace(settings, seed=seed), config, warn=self.warnings.append, pod_mix=self._mix
        )

    def _nodes_with(self, resource: str) -> list[Node]:
        pools = (obj for obj in self._objects if isinstance(obj, NodePool))
        nodes = [obj for obj in self._objects if isinstance(obj, Node)]
        nodes += [pool.node(index) for pool in pools for index in range(pool.count)]
        offered = sorted({name for node in nodes for name, n in node.allocatable.items() if n})
        if resource not in offered:
            advice = f": use one of {', '.join(offered)}" if offered else ""
            raise invalid_field("resource", f"no node of the input has {resource}{advice}")
        return [node for node in nodes if node.allocatable.get(resource)]

    def _shape(self, template: PodTemplate) -> PodShape | None:
        try:
            shape = self._admission.admit(template).spec.shape
        except Refused as refusal:
            self.warnings.append(f"Pods that the API server would refuse are left out: {refusal}")
            return None
        if shape.claims:
            self.warnings.append("Volume claims play no part in filling a cluster")
        name = shape.scheduler_name if shape.scheduler_name in self._profiles else self._profiles[0]
        return replace(shape, scheduler_name=name, may_preempt=False, claims=())


def _bind(pod: Pod, node_name: str, cache: Cache) -> None:
    pod.node_name = node_name
    cache.add_pod(pod, node_name)


def _kubelet_admits(node_name: str, pod: Pod, cache: Cache) -> bool:
    """A kubelet's own checks, which a scheduler without kube-scheduler's filters may skip."""
    info, shape = cache.nodes[node_name], pod.shape
    rejections = (*fits_resources(pod, cache.table), *fits_ports(pod, cache.table))
    evicting = (taint for taint in info.node.taints if taint.effect == NO_EXECUTE)
    return (
        not any(each.where[info.row] for each in rejections)
        and shape.selects_node(node_name, info.node.labels)
        and all(is_tolerated(taint, shape.tolerations) for taint in evicting)
    )


def _size(shape: PodShape, resource: str) -> int:
    if resource == GPU:
        return gpu_need_milli(shape)
    return 1 if resource == PODS else shape.requests.get(resource, 0)
