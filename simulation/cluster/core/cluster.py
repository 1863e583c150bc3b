"""The core's parts, and the place where the controllers above it find each other."""

from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar

from simulation.cluster.admission import Admission
from simulation.cluster.core.addresses import AddressPool
from simulation.cluster.core.binder import Binder
from simulation.cluster.core.blueprints import Blueprints
from simulation.cluster.core.clock import Clock
from simulation.cluster.core.foresight import Foresight
from simulation.cluster.core.informer import PodInformer
from simulation.cluster.core.live import Blueprint, LiveNode, LivePod
from simulation.cluster.core.nodes import Nodes
from simulation.cluster.core.operations import Operations
from simulation.cluster.core.packed_resources import ResourcePacker
from simulation.cluster.core.pods import Pods
from simulation.cluster.core.reports import Reports
from simulation.cluster.core.store import Store
from simulation.cluster.demand import gpu_pod_mix
from simulation.journal import JournalWriter
from simulation.model.pod_groups import PodGroup
from simulation.model.policies import DisruptionBudget
from simulation.model.scenario import Scenario
from simulation.scheduler import Dispatcher

T = TypeVar("T")


class KubeletApi(Protocol):
    """What the core asks of the kubelet. `Kubelet` says what each method does."""

    def add_node(self, node: LiveNode) -> None: ...
    def rejection(self, pod: LivePod, node: LiveNode) -> tuple[str, str] | None: ...
    def start(self, pod: LivePod, node: LiveNode) -> None: ...
    def resume(self, pod: LivePod, node: LiveNode) -> None: ...
    def edited(self, pod: LivePod, before: Blueprint) -> None: ...
    def stop(self, pod: LivePod, grace_ms: int) -> None: ...
    def release(self, pod: LivePod, node: LiveNode) -> None: ...
    def end_run(self) -> None: ...


class Cluster:
    """Empty at first: the engine applies the scenario's objects as their times come."""

    def __init__(self, scenario: Scenario, kubelet: Callable[["Cluster"], KubeletApi]) -> None:
        self.foresight = Foresight(scenario)
        self.settings = scenario.settings
        self.limits = scenario.limits
        self.queued_jobs: set[str] = set()  # The keys of those that Kueue manages.
        self.clock = Clock()
        self.journal = JournalWriter()
        self.reports = Reports(self.journal, self.clock)
        self.operations = Operations(self.journal, self.clock)
        # Each says whether a cluster-wide controller is about to act, so that it is not settled.
        self.busy_checks: list[Callable[[], bool]] = []
        self.busy_controllers: set[str] = set()
        self.pod_addresses = AddressPool(self.settings.pod_cidr)
        self.service_addresses = AddressPool(self.settings.service_cidr)

        self.admission = Admission(scenario.objects)
        self.packer = ResourcePacker()
        self.informer = PodInformer()
        self.blueprints = Blueprints(self.admission, self.journal, self.packer, self.informer)
        self.pod_mix = self.foresight.read(gpu_pod_mix)
        # Each budget, with the disruptions that it allows now. Preemption reads this.
        self.budget_source: Callable[[], Iterable[tuple[DisruptionBudget, int]]] = tuple
        self.dispatcher = Dispatcher(
            self.settings,
            scenario.scheduler_config,
            budgets=self._budgets,
            warn=self.reports.scheduler_lacks,
            assume=self.reports.assume,
            pod_mix=self.pod_mix,
            binds_at_once=not self.settings.binding_delay_ms,
        )
        for group in self.foresight.objects(PodGroup):
            self.dispatcher.gangs.expect(group.meta.key)
        self.store = Store(self)
        self.nodes = Nodes(self)
        self.pods = Pods(self)
        self.binder = Binder(self)
        self._components: dict[object, Any] = {}
        self.kubelet = self.component(kubelet)

    def component(self, component_type: Callable[["Cluster"], T]) -> T:
        """The cluster's one instance of a class such as `Budgets`, made when first asked for."""
        if component_type not in self._components:
            self._components[component_type] = component_type(self)
        component: T = self._components[component_type]
        return component

    def _budgets(self) -> Iterable[tuple[DisruptionBudget, int]]:
        return self.budget_source()
