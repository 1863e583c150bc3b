"""The controllers, and which kind of object each one looks after."""

from simulation.cluster.controllers.budgets import BudgetController
from simulation.cluster.controllers.deployment import DeploymentController
from simulation.cluster.controllers.node_pools import PoolController
from simulation.cluster.controllers.replica_set import ReplicaSetController
from simulation.cluster.controllers.services import ServiceController
from simulation.cluster.controllers.streams import StreamController
from simulation.cluster.store import ControllerTypes
from simulation.model.nodes import NodePool
from simulation.model.policies import DisruptionBudget
from simulation.model.services import Service
from simulation.model.workloads import Deployment, PodStream, ReplicaSet

CONTROLLER_TYPES: ControllerTypes = {
    Deployment: DeploymentController,
    DisruptionBudget: BudgetController,
    NodePool: PoolController,
    PodStream: StreamController,
    ReplicaSet: ReplicaSetController,
    Service: ServiceController,
}
