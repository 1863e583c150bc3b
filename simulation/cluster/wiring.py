"""Puts a cluster together from the core, the kubelet and the controllers."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from simulation.cluster import controllers
from simulation.cluster.controllers.autoscaling.cluster_autoscaler import ClusterAutoscaler
from simulation.cluster.controllers.autoscaling.loads import Loads
from simulation.cluster.controllers.nodes.drain import Drains
from simulation.cluster.controllers.nodes.lifecycle import NodeLifecycle
from simulation.cluster.controllers.nodes.taint_eviction import TaintEviction
from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.policy.quotas import Quotas
from simulation.cluster.controllers.policy.retries import CreateRetries
from simulation.cluster.controllers.storage.attachments import Attachments
from simulation.cluster.controllers.storage.volumes import Volumes
from simulation.cluster.core.cluster import Cluster
from simulation.cluster.core.store import ControllerTypes
from simulation.cluster.kubelet import Kubelet
from simulation.model.scenario import Scenario

# The cluster-wide controllers that must watch from the start. They see a change in this order.
COMPONENTS = (
    CreateRetries,
    Budgets,
    Quotas,
    Volumes,
    Attachments,
    TaintEviction,
    NodeLifecycle,
    Drains,
    Loads,
    ClusterAutoscaler,
)


@cache
def controller_types() -> ControllerTypes:
    """Each class under `controllers/` that says what it `reconciles`, by that type of object."""
    found = {}
    for module in walk_packages(controllers.__path__, f"{controllers.__name__}."):
        for member in vars(import_module(module.name)).values():
            if isinstance(member, type) and "reconciles" in vars(member):
                found[vars(member)["reconciles"]] = member
    return found


def build_cluster(scenario: Scenario) -> Cluster:
    cluster = Cluster(scenario, Kubelet, controller_types())
    for component in COMPONENTS:
        cluster.component(component)
    return cluster
