"""An inverted index, to find the pods that a selector could match without testing them all.

A pod's tokens are its labels, host ports, volumes and affinity terms. A selector's anchors are
tokens of which every pod that it matches has at least one.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from simulation.model.selectors import Labels, Operator, Selector

Token = Hashable
EVERY_POD: Token = ()

T = TypeVar("T")


def label_tokens(labels: Labels) -> list[Token]:
    return [EVERY_POD, *labels.items()]


def selector_anchors(selector: Selector | None) -> list[Token]:
    if selector is None:
        return []
    listed = [each for each in selector.requirements if each.operator is Operator.IN]
    # Of a Helm chart's usual labels, the last in order (`name`) is among the most selective.
    return [(listed[-1].key, value) for value in listed[-1].values] if listed else [EVERY_POD]


class TokenIndex(Generic[T]):
    def __init__(self) -> None:
        self._filed: dict[Token, dict[T, None]] = {}

    def add(self, item: T, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self._filed.setdefault(token, {})[item] = None

    def discard(self, item: T, tokens: Iterable[Token]) -> None:
        for token in tokens:
            self._filed.get(token, {}).pop(item, None)

    def find(self, tokens: Iterable[Token]) -> Iterator[T]:
        """Each item that is filed under any of the tokens, once."""
        found: dict[T, None] = {}
        for token in tokens:
            found.update(self._filed.get(token, ()))
        return iter(found)
