"""The order in which a ReplicaSet deletes its pods when it scales down."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from simulation.cluster.core import Blueprint, LivePod

_DELETION_COST = "controller.kubernetes.io/pod-deletion-cost"
_NS_PER_MS = 1_000_000


def deletion_order(
    pods: Iterable[LivePod], related: Iterable[LivePod], now_ms: int
) -> list[LivePod]:
    """The pods, with the first to delete first. Those on nodes with more `related` pods go sooner.

    As upstream, those are counted once for a whole scale-down, which can so empty a node.
    """
    pods_per_node = Counter([pod.node_name for pod in related])
    costs: dict[Blueprint, int] = {}

    def age_class(since_ms: int) -> int:
        return ((now_ms - since_ms) * _NS_PER_MS).bit_length()

    def rank(pod: LivePod) -> tuple[int | str, ...]:
        cost = costs.get(pod.blueprint)
        if cost is None:
            cost = costs[pod.blueprint] = _deletion_cost(pod.blueprint)
        created_ms = min(pod.created_ms, pod.started_ms or pod.created_ms)
        dumped = created_ms < pod.created_ms == pod.ready_since_ms
        return (
            pod.node_name is not None,
            pod.running,
            pod.ready,
            cost,
            -pods_per_node.get(pod.node_name, 0),
            age_class(created_ms if dumped else pod.ready_since_ms) if pod.ready else 0,
            -pod.restarts,
            age_class(created_ms),
            pod.name,  # As good as the random UID that breaks ties in Kubernetes.
        )

    return sorted(pods, key=rank)


def _deletion_cost(blueprint: Blueprint) -> int:
    annotations = blueprint.manifest["metadata"].get("annotations") or {}
    with suppress(ValueError):
        return int(annotations.get(_DELETION_COST, 0))
    return 0
