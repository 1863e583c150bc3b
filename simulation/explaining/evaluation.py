"""Asks a scheduler about one pod, and puts its reasons and scores into an explanation."""

from collections.abc import Iterable

import numpy as np

from simulation.explaining.refusals import add_refusals
from simulation.explaining.views import ExplanationView, PreemptionView
from simulation.model.pods import Pod
from simulation.scheduler import Dispatcher, Unschedulable
from simulation.scheduler.failures import (
    NO_VICTIMS,
    NOT_HELPFUL,
    POLICY_NEVER,
    Failure,
    NoPreemption,
    Preemption,
)
from simulation.scheduler.interfaces import Examination


def empty_view(pod: str, scheduler: str, at_ms: int, node_count: int) -> ExplanationView:
    """An explanation with no reasons or scores yet."""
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
        obstacles={},
        obstacle_counts=[],
    )


def evaluate(dispatcher: Dispatcher, pod: Pod, offset: int | None, view: ExplanationView) -> bool:
    """Add the scheduler's reasons and scores to `view`, and say whether it could give any."""
    nodes = dispatcher.cache.snapshot()
    found = dispatcher.policy.examine(pod, nodes, offset)
    if found is None:
        return False
    names = dispatcher.cache.columns.names
    view["examined"] = found.examined
    view["feasible"] = sorted(names[row] for row in (~found.diagnosis.blocked).nonzero()[0])
    view["feasible_count"] = len(view["feasible"])
    _add_scores(found, names, view)
    add_refusals(found.diagnosis, pod, nodes, view)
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


def _add_failure(failure: Unschedulable, pod: Pod, view: ExplanationView) -> None:
    view["message"] = failure.message
    outcome = failure.preemption if isinstance(failure, Failure) else None
    if isinstance(outcome, Preemption):
        describe_preemption(outcome.node.name, [each.key for each in outcome.victims], view)
    elif outcome:
        view["preemption_text"] = _why_no_preemption(outcome, pod)


def _why_no_preemption(why: NoPreemption, pod: Pod) -> str:
    if why == POLICY_NEVER:
        return "It does not preempt, because its preemptionPolicy is Never."
    if isinstance(why, str):
        return "It does not preempt again while its earlier victims are still terminating."
    wording = {
        NOT_HELPFUL: "no eviction could change the answer",
        NO_VICTIMS: f"no pod has a lower priority than its {pod.shape.priority}",
    }
    clauses = [
        f"on {count} node{'s' * (count != 1)} "
        + wording.get(reason, f"evicting every lower-priority pod would still leave {reason!r}")
        for count, reason in sorted((count, reason) for reason, count in why if count)
    ]
    return f"Preemption does not help: {'; '.join(clauses)}."
