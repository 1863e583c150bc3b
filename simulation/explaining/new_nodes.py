"""Asks the run's scheduler whether more nodes would take the pods that it left pending."""

from collections.abc import Sequence
from dataclasses import replace

from simulation.explaining.rebuilding import rebuild_for_all
from simulation.model.errors import InvalidInput, SimulationError
from simulation.model.nodes import Node
from simulation.model.pods import Pod
from simulation.model.python_gc import collector_paused
from simulation.results import RunView
from simulation.results.decisions import NodeFacts
from simulation.scheduler import Choice, Dispatcher


@collector_paused()
def refusals_of_new_nodes(
    run: RunView, pods: Sequence[str], nodes: Sequence[Node]
) -> list[str | None]:
    """For each pod that is pending at the end, why none of these empty nodes would take it.

    It is `None` if one would, or if the scheduler cannot be asked again.
    """
    decisions = [run.decision(pod) for pod in pods]
    facts = run.cluster_before(decisions[0].row)
    added = [NodeFacts(node.manifest, node.allocatable, {}, "True") for node in nodes]
    facts = replace(facts, nodes=[*facts.nodes, *added])
    try:
        subjects = [each.pod for each in decisions]
        dispatcher, incoming = rebuild_for_all(facts, subjects, {}, may_preempt=False)
        return [_refusal(dispatcher, pod, nodes) for pod in incoming]
    except (InvalidInput, SimulationError):
        return [None] * len(pods)


def _refusal(dispatcher: Dispatcher, pod: Pod, nodes: Sequence[Node]) -> str | None:
    policy, cache = dispatcher.policy, dispatcher.cache
    if hold := policy.hold(pod.shape):
        return hold[0]
    found = policy.examine(pod, cache.snapshot(), None)
    if found is None:
        outcome = policy.schedule(pod, cache.table, cache)
        return None if isinstance(outcome, Choice) else outcome.message
    if not found.diagnosis.blocked.all():
        return None
    rows = [cache.nodes[node.name].row for node in nodes]
    # Filters run in order, so the last reason is that of the node which came nearest.
    reasons = [each.reason for each in found.diagnosis.rejections if each.where[rows].any()]
    return reasons[-1] if reasons else "no node accepts it"
