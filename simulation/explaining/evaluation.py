"""Puts one pod to a scheduler, and writes down what it says."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from simulation.explaining.views import ExplanationView, PreemptionView
from simulation.model.pods import Pod
from simulation.model.quantities import PODS
from simulation.scheduler import Dispatcher, NodeTable, Unschedulable
from simulation.scheduler.diagnosis import Diagnosis
from simulation.scheduler.failures import Failure, Preemption
from simulation.scheduler.framework.preemption import (
    NO_VICTIMS,
    NOT_HELPFUL,
    POLICY_NEVER,
    VICTIMS_TERMINATING,
)
from simulation.scheduler.interfaces import Examination


def empty_view(pod: str, scheduler: str, at_ms: int, node_count: int) -> ExplanationView:
    """An explanation without any working."""
    return ExplanationView(
        pod=pod,
        scheduler=scheduler,
        at_ms=at_ms,
        headline="",
        node_count=node_count,
        feasible_count=0,
        examined=0,
        feasible=[],
        best=[],
        rejected={},
        details={},
        reasons=[],
    )


def evaluate(dispatcher: Dispatcher, pod: Pod, offset: int | None, view: ExplanationView) -> bool:
    """Add the scheduler's working to `view`, and say whether it had any to show."""
    nodes = dispatcher.cache.snapshot()
    found = dispatcher.policy.examine(pod, nodes, offset)
    if found is None:
        return False
    names = dispatcher.cache.columns.names
    view["examined"] = found.examined
    view["feasible"] = sorted(names[row] for row in (~found.diagnosis.blocked).nonzero()[0])
    view["feasible_count"] = len(view["feasible"])
    _add_scores(found, names, view)
    _add_rejections(found.diagnosis, pod, nodes, view)
    if found.failure is not None:
        _add_failure(found.failure, pod, view)
    return True


def describe_preemption(node: str, victims: Iterable[str], view: ExplanationView) -> None:
    view["preemption"] = PreemptionView(node=node, victims=sorted(victims))
    evicted = ", ".join(view["preemption"]["victims"]) or "only pods that are already leaving"
    view["preemption_text"] = f"Preemption makes room on {node}, by evicting {evicted}."


def _add_scores(found: Examination, names: list[str], view: ExplanationView) -> None:
    scored = [names[row] for row in found.scored.tolist()]
    if len(scored) < 2 or not found.scores:
        view["best"] = sorted(scored)
        return
    plugins = sorted(found.scores)
    by_node = np.array([found.scores[plugin] for plugin in plugins]).T.tolist()
    chosen = view.get("node")
    ranked = sorted(
        zip(scored, by_node, strict=True), key=lambda e: (-sum(e[1]), e[0] != chosen, e)
    )
    view["scores"] = {name: dict(zip(plugins, row, strict=True)) for name, row in ranked}
    view["weights"] = {plugin: found.weights[plugin] for plugin in plugins}
    view["best"] = sorted(name for name, row in ranked if sum(row) == sum(ranked[0][1]))


def _add_rejections(
    diagnosis: Diagnosis, pod: Pod, nodes: NodeTable, view: ExplanationView
) -> None:
    names = nodes.cache.columns.names
    order = [names[row] for row in _nearest_first(diagnosis, pod, nodes)]
    rejected: dict[str, list[str]] = {name: [] for name in order}
    details: dict[str, list[str]] = {name: [] for name in order}
    for each in diagnosis.rejections:
        for row in each.where.nonzero()[0].tolist():
            rejected[names[row]].append(each.reason)
            details[names[row]].append((each.detail and each.detail(row)) or each.reason)
    view["rejected"], view["details"] = rejected, details
    counts = Counter(diagnosis.counts()).most_common()
    view["reasons"] = [{"reason": reason, "count": count} for reason, count in counts if count]
    if order:
        view["nearest_miss"] = {"node": order[0], "text": "; ".join(details[order[0]])}


def _nearest_first(diagnosis: Diagnosis, pod: Pod, nodes: NodeTable) -> list[int]:
    """The nodes that refuse the pod: those that other pods stand in the way of come first, and
    of those the ones that lack the smallest part of what it asks for."""
    lacking = np.zeros(len(nodes))
    for resource, amount in {**pod.shape.requests, PODS: 1}.items():
        lacking += np.maximum(amount - nodes.free(resource), 0) / amount
    rows = np.lexsort((lacking, diagnosis.unresolvable))
    nearest: list[int] = rows[diagnosis.blocked[rows]].tolist()
    return nearest


def _add_failure(failure: Unschedulable, pod: Pod, view: ExplanationView) -> None:
    view["message"] = failure.message
    preemption: Preemption | None = failure.preemption if isinstance(failure, Failure) else None
    if preemption is not None:
        describe_preemption(preemption.node.name, [v.key for v in preemption.victims], view)
    elif outcome := failure.message.partition(" preemption: ")[2]:
        view["preemption_text"] = _why_not(outcome, pod)


def _why_not(outcome: str, pod: Pod) -> str:
    """kube-scheduler's account of a preemption that did not happen, in plainer words."""
    if outcome == POLICY_NEVER:
        return "It does not preempt, because its preemptionPolicy is Never."
    if outcome == VICTIMS_TERMINATING:
        return "It does not preempt again while its earlier victims are still terminating."
    wording = {
        NOT_HELPFUL: "no eviction could change the answer",
        NO_VICTIMS: f"no pod has a lower priority than its {pod.shape.priority}",
    }
    clauses = []
    for part in outcome.partition(": ")[2].removesuffix(".").split(", "):
        count, _, reason = part.partition(" ")
        why = wording.get(reason, f"evicting every lower-priority pod would still leave {reason!r}")
        clauses.append(f"on {count} node{'s' * (count != '1')} {why}")
    return f"Preemption does not help: {'; '.join(clauses)}."
