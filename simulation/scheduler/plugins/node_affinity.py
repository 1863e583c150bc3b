"""nodeSelector, and required and preferred node affinity."""

from collections.abc import Iterator

import numpy as np

from simulation.model.nodes import Node
from simulation.model.selectors import Labels, NodeSelector, Operator, Selector
from simulation.model.shapes import PodShape
from simulation.scheduler.diagnosis import Rejection
from simulation.scheduler.steps import (
    FilterStep,
    FixedFilter,
    FixedScore,
    FrameworkPlugin,
    ScoreStep,
)

CONFLICT = "pod affinity terms conflict"
NOT_NAMED = "node(s) didn't satisfy plugin(s) [NodeAffinity]"


class NodeAffinity(FrameworkPlugin):
    points = ("preFilter", "filter", "score")

    def filter_step(self, shape: PodShape) -> FilterStep | None:
        enforced = self.profile.added_required_nodes
        if not (enforced or shape.required_nodes or shape.node_selector.requirements):
            return None
        key = ("node filter", enforced, shape.node_selector, shape.required_nodes)
        return self.cache.topology.remember(key, lambda: FixedFilter(self._rejections(shape)))

    def score_step(self, shape: PodShape) -> ScoreStep | None:
        topology = self.cache.topology
        preferences = self.profile.added_preferred_nodes + shape.preferred_nodes

        def step() -> FixedScore:
            points = np.zeros(topology.size, np.int64)
            for preference in preferences:
                points += preference.weight * topology.matching_term(preference.term)
            return FixedScore(points)

        return topology.remember(("node score", preferences), step) if preferences else None

    def _rejections(self, shape: PodShape) -> Iterator[Rejection]:
        topology, enforced = self.cache.topology, self.profile.added_required_nodes
        allowed = topology.matching_any(enforced)
        yield Rejection(
            "node(s) didn't match scheduler-enforced node affinity",
            ~allowed,
            False,
            lambda row: unmet(topology.infos[row].node, Selector(), enforced),
            stops=True,
        )
        yield Rejection(
            "node(s) didn't match Pod's node affinity/selector",
            ~topology.selected_by(shape),
            False,
            lambda row: unmet(topology.infos[row].node, shape.node_selector, shape.required_nodes),
            lambda row: _count_unmet(topology.infos[row].node, shape),
        )


def named_nodes(shape: PodShape) -> list[str] | None:
    """The only nodes to consider, if every term lists nodes by name, as a DaemonSet's pods do."""
    if shape.required_nodes is None or not shape.required_nodes.terms:
        return None
    names: list[str] = []
    for term in shape.required_nodes.terms:
        lists = [each.values for each in term.fields.requirements if each.operator is Operator.IN]
        if not lists:
            return None
        names += [name for name in lists[0] if all(name in other for other in lists)]
    return names


def unmet(node: Node, selector: Selector, required: NodeSelector | None) -> str:
    """What a node lacks, in words."""
    missing, options = _lacks(selector, node.labels), _options(node, required)
    if options:
        either = ", or ".join(" and ".join(each) for each in options)
        missing.append(f"either {either}" if missing and options[1:] else either)
    return f"needs {' and '.join(missing)}" if missing else "its terms are empty"


def _count_unmet(node: Node, shape: PodShape) -> int:
    nearest_term = min(map(len, _options(node, shape.required_nodes)), default=0)
    return max(len(_lacks(shape.node_selector, node.labels)) + nearest_term, 1)


def _options(node: Node, required: NodeSelector | None) -> list[list[str]]:
    """What the node lacks of each term, unless it meets one. An empty term is never met."""
    options = [
        _lacks(term.labels, node.labels) + _lacks(term.fields, {"metadata.name": node.name})
        for term in (required.terms if required else ())
        if term.labels.requirements or term.fields.requirements
    ]
    return options if all(options) else []


def _lacks(wanted: Selector, labels: Labels) -> list[str]:
    return [
        f"{each} (it has {labels.get(each.key, 'no such label')})"
        for each in wanted.requirements
        if not each.accepts(labels.get(each.key))
    ]
