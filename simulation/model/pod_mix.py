"""An input's pods, counted by what they request. A GPU policy knows only this of the future."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from simulation.model.objects import Json
from simulation.model.quantities import CPU, GPU, GPU_MILLI_PER_DEVICE, MEMORY
from simulation.model.selectors import (
    Labels,
    NodeSelector,
    NodeSelectorTerm,
    Operator,
    Requirement,
    Selector,
)
from simulation.model.shapes import PodShape
from simulation.model.taints import PREFER_NO_SCHEDULE, Taint, Toleration, is_tolerated

# These bound the tables that are made from a mix, and its entry in the journal.
_MOST_CLASSES = 1024
_MOST_SIZES = 128
_TYPICAL_PERCENT = 95


@dataclass(frozen=True, slots=True)
class NodeRules:
    """The selectors and tolerations that decide which nodes a pod may use at all."""

    selector: Selector = Selector()
    required: NodeSelector | None = None
    tolerations: tuple[Toleration, ...] = ()

    def is_repelled_by(self, taint: Taint) -> bool:
        return taint.effect != PREFER_NO_SCHEDULE and not is_tolerated(taint, self.tolerations)

    def accept(self, name: str, labels: Labels, taints: Iterable[Taint]) -> bool:
        return (
            self.selector.matches(labels)
            and (self.required is None or self.required.matches(name, labels))
            and not any(map(self.is_repelled_by, taints))
        )


@dataclass(frozen=True, slots=True)
class PodClass:
    """`gpu_milli` is a share of one GPU, or 1,000 for each whole one."""

    cpu_milli: int
    memory_bytes: int
    gpu_milli: int
    rules: NodeRules = NodeRules()

    @classmethod
    def of(cls, shape: PodShape) -> "PodClass":
        requests = shape.requests
        gpu_milli = shape.gpu_milli or requests.get(GPU, 0) * GPU_MILLI_PER_DEVICE
        if not gpu_milli:
            # It can use no GPU wherever it runs, so nothing else about it matters.
            return cls(requests.get(CPU, 0), 0, 0)
        rules = NodeRules(shape.node_selector, shape.required_nodes, shape.tolerations)
        return cls(requests.get(CPU, 0), requests.get(MEMORY, 0), gpu_milli, rules)


PodMix = Mapping[PodClass, int]


def mix_of(shapes: Iterable[tuple[PodShape, int]]) -> PodMix:
    """The commonest classes first, whatever the order of the pods.

    Where there are very many, requests are rounded until the classes are few.
    """
    exact = mix = _merged((PodClass.of(shape), count) for shape, count in shapes if count)
    for digits in (3, 2, 1):
        sizes = {each.cpu_milli for each in mix}, {each.gpu_milli for each in mix}
        if len(mix) <= _MOST_CLASSES and max(map(len, sizes)) <= _MOST_SIZES:
            break
        mix = _merged((_rounded(each, digits), count) for each, count in exact.items())
    return dict(_commonest_first(mix)[:_MOST_CLASSES])


def typical(mix: PodMix) -> PodMix:
    """The commonest classes that make up 95% of the pods, with memory left out, as FGD has it."""
    merged = _merged((replace(each, memory_bytes=0), count) for each, count in mix.items())
    kept, covered = {}, 0
    for each, count in _commonest_first(merged):
        if covered * 100 >= _TYPICAL_PERCENT * sum(merged.values()):
            break
        kept[each] = count
        covered += count
    return kept


def needing_gpus(mix: PodMix) -> PodMix:
    return {each: count for each, count in mix.items() if each.gpu_milli}


def _merged(classes: Iterable[tuple[PodClass, int]]) -> PodMix:
    counts: Counter[PodClass] = Counter()
    for each, count in classes:
        counts[each] += count
    return counts


def _commonest_first(mix: PodMix) -> list[tuple[PodClass, int]]:
    return sorted(mix.items(), key=lambda entry: (-entry[1], repr(entry[0])))


def _rounded(each: PodClass, digits: int) -> PodClass:
    def rounded(amount: int) -> int:
        return round(amount, digits - len(str(amount)))

    is_share = each.gpu_milli < GPU_MILLI_PER_DEVICE
    gpu_milli = rounded(each.gpu_milli) if is_share else each.gpu_milli
    return PodClass(rounded(each.cpu_milli), rounded(each.memory_bytes), gpu_milli, each.rules)


# The form in which a journal keeps a mix. Stored journals must always open: only add to it.


def mix_to_json(mix: PodMix) -> Json:
    places = {rules: at for at, rules in enumerate(dict.fromkeys(each.rules for each in mix))}
    return {
        "rules": [_rules_to_json(rules) for rules in places],
        "classes": [
            [each.cpu_milli, each.memory_bytes, each.gpu_milli, places[each.rules], count]
            for each, count in mix.items()
        ],
    }


def mix_from_json(stored: Json | None) -> PodMix:
    if not stored:
        return {}
    rules = [_rules_from_json(each) for each in stored["rules"]]
    return {
        PodClass(cpu_milli, memory_bytes, gpu_milli, rules[place]): count
        for cpu_milli, memory_bytes, gpu_milli, place, count in stored["classes"]
    }


def _rules_to_json(rules: NodeRules) -> Json:
    def listed(selector: Selector) -> list[Any]:
        return [[each.key, str(each.operator), [*each.values]] for each in selector.requirements]

    required = rules.required
    return {
        "selector": listed(rules.selector),
        "required": required and [[listed(t.labels), listed(t.fields)] for t in required.terms],
        "tolerations": [asdict(each) for each in rules.tolerations],
    }


def _rules_from_json(stored: Json) -> NodeRules:
    def selector(listed: list[Any]) -> Selector:
        return Selector(tuple(Requirement(key, Operator(op), (*v,)) for key, op, v in listed))

    terms = [NodeSelectorTerm(*map(selector, term)) for term in stored["required"] or ()]
    return NodeRules(
        selector(stored["selector"]),
        None if stored["required"] is None else NodeSelector(tuple(terms)),
        tuple(Toleration(**each) for each in stored["tolerations"]),
    )
