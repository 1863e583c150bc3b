"""Does once, in a settled cluster, the work that each of its forks would otherwise repeat."""

from collections.abc import Iterable

from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.core import Cluster, LivePod
from simulation.studies.rehearsal.huge_pages import use_huge_pages


def warm_up(cluster: Cluster, typical_pods: Iterable[LivePod]) -> None:
    """It changes no result. It takes as long as about ten rehearsals."""
    for controller in cluster.store.controllers.values():
        if isinstance(controller, ReplicaSetController):
            controller.warm_up()
    cluster.dispatcher.warm_up(typical_pods)
    use_huge_pages()
