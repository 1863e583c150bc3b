"""All that keeps a pod off each node, and which node has the least to mend."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from simulation.explaining.views import ExplanationView, ObstacleView, ReasonCount
from simulation.model.obstacles import INSUFFICIENT, needs_mending
from simulation.model.pods import Pod
from simulation.model.quantities import PODS
from simulation.scheduler import NodeTable
from simulation.scheduler.diagnosis import Diagnosis, Rejection
from simulation.scheduler.plugins.node_affinity import NOT_NAMED


def add_refusals(diagnosis: Diagnosis, pod: Pod, nodes: NodeTable, view: ExplanationView) -> None:
    names, by_row = nodes.cache.columns.names, diagnosis.obstacles_by_row()
    order = _nearest_first(by_row, pod, nodes)
    rejected: dict[str, list[str]] = {names[row]: [] for row in order}
    details: dict[str, list[str]] = {names[row]: [] for row in order}
    for each in diagnosis.rejections:
        for row in each.where.nonzero()[0].tolist():
            rejected[names[row]].append(each.reason)
            details[names[row]].append(_detail(each, row))
    view["rejected"], view["details"] = rejected, details
    view["reasons"] = _most_common(diagnosis.counts())
    view["obstacles"] = {names[row]: _listed(by_row[row], row) for row in order}
    reasons = (dict.fromkeys(each.reason for each in by_row[row]) for row in order)
    view["obstacle_counts"] = _most_common(reason for own in reasons for reason in own)
    if order:
        text = "; ".join(each["detail"] for each in view["obstacles"][names[order[0]]])
        view["nearest_miss"] = {"node": names[order[0]], "text": text}


def _detail(rejection: Rejection, row: int) -> str:
    return (rejection.detail and rejection.detail(row)) or rejection.reason


def _most_common(reasons: Iterable[str] | Mapping[str, int]) -> list[ReasonCount]:
    return [{"reason": reason, "count": n} for reason, n in Counter(reasons).most_common() if n]


def _listed(rejections: list[Rejection], row: int) -> list[ObstacleView]:
    listed: dict[object, ObstacleView] = {}
    for each in rejections:
        detail = _detail(each, row)
        # Two filters check GPUs, and a shortage is one obstacle.
        key = each.reason if each.reason.startswith(INSUFFICIENT) else (each.reason, detail)
        listed.setdefault(key, {"reason": each.reason, "detail": detail})
    return list(listed.values())


def _nearest_first(by_row: dict[int, list[Rejection]], pod: Pod, nodes: NodeTable) -> list[int]:
    """Fewest things to mend first, then fewest that no eviction mends, then least lacking."""
    lacking = np.zeros(len(nodes))
    for resource, amount in {**pod.shape.requests, PODS: 1}.items():
        lacking += np.maximum(amount - nodes.free(resource), 0) / amount

    def effort(row: int) -> tuple[bool, int, int, float, int]:
        things: dict[str, int] = {}
        lasting = set()
        for each in by_row[row]:
            what, may_help = needs_mending(each.reason), each.preemption_may_help
            things[what] = max(things.get(what, 1), each.things(row) if each.things else 1)
            if not (may_help[row] if isinstance(may_help, np.ndarray) else may_help):
                lasting.add(what)
        # A DaemonSet's pod is made for one node, and no other is ever near.
        is_not_its_node = any(each.reason == NOT_NAMED for each in by_row[row])
        return is_not_its_node, sum(things.values()), len(lasting), lacking[row], row

    return sorted(by_row, key=effort)
