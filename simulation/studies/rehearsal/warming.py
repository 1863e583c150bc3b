"""Does once, in a settled cluster, the work that each of its forks would otherwise repeat."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.core import Cluster, LivePod
from simulation.model.shapes import PodShape
from simulation.studies.rehearsal.huge_pages import use_huge_pages


def warm_up(cluster: Cluster, typical_pods: Iterable[LivePod]) -> None:
    """It changes no result. It takes as long as about twenty rehearsals."""
    placed = filter(cluster.dispatcher.cache.node_of, typical_pods)
    cluster.dispatcher.warm_up(map(_shape_of_successor, placed))
    use_huge_pages()


def _shape_of_successor(pod: LivePod) -> PodShape:
    """A dumped pod is replaced by one with a shape of its own, which is mostly just like it.

    One that is not might bring an affinity term that is new to the scheduler, so it must wait.
    """
    with suppress(Refused):
        if isinstance(pod.owner, ReplicaSetController):
            new, old = pod.owner.shape(), pod.shape
            if all(getattr(new, each.name) == getattr(old, each.name) for each in fields(old)):
                return new
    return pod.shape
