"""The parts of a cluster, and how they find each other."""

from simulation.cluster.addresses import AddressPool
from simulation.cluster.admission import Admission
from simulation.cluster.blueprints import Blueprints
from simulation.cluster.clock import Clock
from simulation.cluster.controllers import CONTROLLER_TYPES
from simulation.cluster.controllers.attachments import Attachments
from simulation.cluster.controllers.autoscaler import ClusterAutoscaler
from simulation.cluster.controllers.budgets import Budgets
from simulation.cluster.controllers.drain import Drains
from simulation.cluster.controllers.loads import Loads
from simulation.cluster.controllers.node_health import NodeHealth
from simulation.cluster.controllers.quotas import Quotas
from simulation.cluster.controllers.refusals import Refusals
from simulation.cluster.controllers.taint_eviction import TaintEviction
from simulation.cluster.controllers.volumes import Volumes
from simulation.cluster.demand import gpu_pod_mix
from simulation.cluster.kubelet import Kubelet
from simulation.cluster.nodes import Nodes
from simulation.cluster.placement import Placement
from simulation.cluster.pods import Pods
from simulation.cluster.reports import Reports
from simulation.cluster.room import Lanes
from simulation.cluster.store import Store
from simulation.journal import JournalWriter
from simulation.model.scenario import Scenario
from simulation.model.workloads import Workload
from simulation.scheduler import Dispatcher


class Cluster:
    """Empty at first: the engine applies the scenario's objects as their times come."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.settings = scenario.settings
        self.limits = scenario.limits
        self.workload_keys = {o.meta.key for o in scenario.objects if isinstance(o, Workload)}
        self.clock = Clock()
        self.journal = JournalWriter()
        self.reports = Reports(self.journal, self.clock)
        self.pod_addresses = AddressPool(self.settings.pod_cidr)
        self.service_addresses = AddressPool(self.settings.service_cidr)

        self.admission = Admission()
        self.lanes = Lanes()
        self.blueprints = Blueprints(self.admission, self.journal, self.lanes)
        self.pod_mix = gpu_pod_mix(scenario)
        self.dispatcher = Dispatcher(
            self.settings,
            scenario.scheduler_config,
            budgets=lambda: self.budgets.allowances(),
            warn=self.reports.warn,
            pod_mix=self.pod_mix,
            binds_at_once=not self.settings.binding_delay_ms,
        )
        self.store = Store(self, CONTROLLER_TYPES)
        self.nodes = Nodes(self)
        self.pods = Pods(self)
        self.kubelet = Kubelet(self)
        self.placement = Placement(self)

        self.refusals = Refusals(self)
        self.budgets: Budgets = Budgets(self)
        self.quotas = Quotas(self)
        self.volumes = Volumes(self)
        self.attachments = Attachments(self)
        self.taint_eviction = TaintEviction(self)
        self.node_health = NodeHealth(self)
        self.drains = Drains(self)
        self.loads = Loads(self)
        self.autoscaler = ClusterAutoscaler(self)
