"""Does once, in a settled cluster, the work that each of its forks would otherwise repeat."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields

from simulation.change import Change
from simulation.cluster.admission import Refused
from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.core import Cluster, LivePod
from simulation.kinds import KINDS
from simulation.loading import load
from simulation.model.scenario import Scenario
from simulation.model.selectors import ZONE_LABEL
from simulation.model.shapes import PodShape
from simulation.studies.rehearsal.huge_pages import use_huge_pages


def warm_up(cluster: Cluster, typical_pods: Iterable[LivePod]) -> None:
    """It changes no result. It takes as long as about twenty rehearsals."""
    placed = filter(cluster.dispatcher.cache.node_of, typical_pods)
    cluster.dispatcher.warm_up(map(_shape_of_successor, placed))
    use_huge_pages()


def practice_scenario() -> Scenario:
    """Python speeds up code once it has run a few times, and a fork takes that gain with it. So
    the process runs this itself: a small cluster that goes through what rehearsals mostly do."""
    labels = {"app": "web"}
    selector = {"matchLabels": labels}
    spread = {"maxSkew": 1, "topologyKey": ZONE_LABEL, "whenUnsatisfiable": "ScheduleAnyway"}
    pod = {
        "containers": [{"name": "web", "image": "web:1"}],
        "topologySpreadConstraints": [spread | {"labelSelector": selector}],
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    events = [{"fail": "node/web-0"}, {"drain": "node/web-1"}, {"restart": "deployment/web"}]
    specs = {
        "NodePool": {"count": 4, "zones": ["a", "b"], "allocatable": {"cpu": 1, "memory": "1Gi"}},
        "Deployment": {"replicas": 40, "selector": selector, "template": template},
        "PodDisruptionBudget": {"maxUnavailable": "50%", "selector": selector},
        "Service": {"selector": labels, "ports": [{"port": 80}]},
    }
    named = {"metadata": {"name": "web"}}
    small = load([KINDS[kind].type_meta | named | {"spec": spec} for kind, spec in specs.items()])
    return Change(events=[each | {"at": "1s"} for each in events]).apply(small, check=False)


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
