"""How far a run has come. Simulated time alone says little: most work may be at time 0."""

from simulation.cluster.core import Cluster
from simulation.model.objects import ApiObject
from simulation.model.pods import PodObject
from simulation.model.workloads import Job, PodStream, Replicated


class Progress:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._estimate = 0.0
        counts = [_pods_of(obj) for obj in cluster.scenario.objects]
        self.expected_pods = sum(pods for pods, _ in counts)
        # Every pod is created and placed, and some of them end.
        self._steps = sum(pods * (3 if ends else 2) for pods, ends in counts)

    def estimate(self) -> float:
        cluster = self._cluster
        pods, until_ms = cluster.pods, cluster.clock.until_ms
        shares = []
        if self._steps:
            ended = pods.created - pods.unfinished
            shares.append(min((pods.created + cluster.binder.bound + ended) / self._steps, 1))
        if until_ms:
            shares.append(cluster.clock.now_ms / until_ms)
        if shares:
            self._estimate = max(self._estimate, min(sum(shares) / len(shares), 0.99))
        return self._estimate


def _pods_of(obj: ApiObject) -> tuple[int, bool]:
    """About how many pods the object makes, and whether they end."""
    match obj:
        case PodObject():
            return 1, obj.runtime_ms is not None
        case PodStream():
            return obj.count or 0, obj.runtime is not None
        case Job() if obj.meta.owner is None:
            return obj.completions or obj.parallelism, True
        case Replicated() if obj.meta.owner is None:
            return 1 if obj.replicas is None else obj.replicas, False
    return 0, False
