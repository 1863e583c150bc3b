"""Labels for an inferred node: the fewest with which it suits everything that runs on it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

from simulation.model.selectors import (
    HOSTNAME_LABEL,
    NodeSelector,
    NodeSelectorTerm,
    Operator,
    Requirement,
    Selector,
)
from simulation.model.shapes import PodShape

_ANY_VALUE = "inferred"
_MOST_COMBINATIONS = 256


def demands_of(shape: PodShape) -> Iterator[NodeSelector]:
    """A strict spread constraint passes over the nodes that lack its key."""
    keys = (Requirement(each.topology_key, Operator.EXISTS) for each in shape.spread if each.hard)
    if (selector := shape.node_selector & Selector(tuple(keys))).requirements:
        yield NodeSelector((NodeSelectorTerm(selector),))
    if shape.required_nodes:
        yield shape.required_nodes


def labels_meeting(name: str, demands: Sequence[NodeSelector]) -> dict[str, str]:
    """Each demand needs one of its terms. If they conflict, as many as possible are met."""
    choices = (
        [term.labels for term in each.terms if term.fields.matches({"metadata.name": name})]
        or [Selector()]
        for each in dict.fromkeys(demands)
    )
    best, most_met = {}, -1
    for selectors in islice(product(*choices), _MOST_COMBINATIONS):
        labels = _labels_for(name, selectors)
        met = sum(each.matches(labels) for each in selectors)
        if met > most_met:
            best, most_met = labels, met
        if met == len(selectors):
            break
    return best


def _labels_for(name: str, selectors: Sequence[Selector]) -> dict[str, str]:
    by_key: Mapping[str, list[Requirement]] = defaultdict(list, {HOSTNAME_LABEL: []})
    for selector in selectors:
        for requirement in selector.requirements:
            by_key[requirement.key].append(requirement)
    labels = {}
    for key, requirements in by_key.items():
        values = [name if key == HOSTNAME_LABEL else None, *_values_to_try(requirements)]
        value = max(values, key=lambda value: sum(each.accepts(value) for each in requirements))
        if value is not None:
            labels[key] = value
    return labels


def _values_to_try(requirements: Sequence[Requirement]) -> Iterator[str]:
    for each in requirements:
        if each.operator is Operator.IN:
            yield from each.values
        elif each.operator in (Operator.GT, Operator.LT) and each.values[0].isdecimal():
            yield str(int(each.values[0][:19]) + (1 if each.operator is Operator.GT else -1))
    yield _ANY_VALUE
