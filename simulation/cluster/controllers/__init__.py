"""The controllers, and which kind of object each one looks after."""

from simulation.cluster.controllers.budgets import BudgetController
from simulation.cluster.controllers.cron_job import CronJobController
from simulation.cluster.controllers.daemon_set import DaemonSetController
from simulation.cluster.controllers.deployment import DeploymentController
from simulation.cluster.controllers.job import JobController
from simulation.cluster.controllers.node_pools import PoolController
from simulation.cluster.controllers.pod_autoscaler import PodAutoscalerController
from simulation.cluster.controllers.quotas import QuotaController
from simulation.cluster.controllers.replica_set import ReplicaSetController
from simulation.cluster.controllers.services import ServiceController
from simulation.cluster.controllers.stateful_set import StatefulSetController
from simulation.cluster.controllers.streams import StreamController
from simulation.cluster.store import ControllerTypes
from simulation.model.autoscaling import PodAutoscaler
from simulation.model.nodes import NodePool
from simulation.model.policies import DisruptionBudget, ResourceQuota
from simulation.model.services import Service
from simulation.model.workloads import (
    CronJob,
    DaemonSet,
    Deployment,
    Job,
    PodStream,
    ReplicaSet,
    StatefulSet,
)

CONTROLLER_TYPES: ControllerTypes = {
    CronJob: CronJobController,
    DaemonSet: DaemonSetController,
    Deployment: DeploymentController,
    DisruptionBudget: BudgetController,
    Job: JobController,
    NodePool: PoolController,
    PodAutoscaler: PodAutoscalerController,
    PodStream: StreamController,
    ReplicaSet: ReplicaSetController,
    ResourceQuota: QuotaController,
    Service: ServiceController,
    StatefulSet: StatefulSetController,
}
