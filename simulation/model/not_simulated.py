"""What an input asks for and a run leaves out."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, Self

# What may differ in a real cluster: which pods exist, what they request, where or when they are
# placed, which nodes exist, or how a placed pod starts and stops.
Affects = Literal["pods", "requests", "placement", "nodes", "lifecycle"]

_IS_NOT_SIMULATED = " is not simulated: "
_NAMES_LISTED = 3


@dataclass(frozen=True, slots=True)
class NotSimulated:
    """`what` is a kind or a feature, and `instead` is what the run does without it.

    `uses` has the key of each object that asks for it, with the path of the field that does. The
    path is empty where the whole object is left out.
    """

    what: str
    instead: str
    affects: Affects | None
    uses: tuple[tuple[str, str], ...] = ()

    @classmethod
    def from_warning(cls, text: str) -> Self:
        """Where only the sentence was stored, its objects and what it affects are not known."""
        what, _, instead = text.partition(_IS_NOT_SIMULATED)
        return cls(what, instead, None)

    @property
    def sentence(self) -> str:
        return f"{self.what}{_IS_NOT_SIMULATED}{self.instead}"

    @property
    def keys(self) -> list[str]:
        """Where no object is known, the kind or feature itself stands for them."""
        return [key for key, _ in self.uses] or [self.what]

    @property
    def is_missing(self) -> bool:
        """Whether it would add, resize or hold back pods or nodes, so a result is incomplete."""
        return self.affects != "lifecycle"

    def __str__(self) -> str:
        names = (key if field else key.rpartition("/")[2] for key, field in self.uses)
        return with_names(self.sentence, dict.fromkeys(filter(None, names)))


def combined(*groups: Iterable[NotSimulated]) -> tuple[NotSimulated, ...]:
    """One entry for each kind or feature, with the uses that all the groups have."""
    by_what: dict[str, NotSimulated] = {}
    for each in (each for group in groups for each in group):
        uses = (*by_what.get(each.what, each).uses, *each.uses)
        by_what[each.what] = replace(each, uses=tuple(dict.fromkeys(uses)))
    return tuple(by_what.values())


def with_names(sentence: str, names: Collection[str], count: int = 0) -> str:
    """A warning, and the first few of the objects that it is about. Give their `count` if
    `names` lacks some."""
    rest = max(count, len(names)) - _NAMES_LISTED
    more = f" and {rest:,} more" if rest > 0 else ""
    return f"{sentence} ({', '.join(islice(names, _NAMES_LISTED))}{more})" if names else sentence
