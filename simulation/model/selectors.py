"""Label selectors, and the node selectors that are built from them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

Labels = Mapping[str, str]

HOSTNAME_LABEL = "kubernetes.io/hostname"
ZONE_LABEL = "topology.kubernetes.io/zone"
REGION_LABEL = "topology.kubernetes.io/region"
POOL_LABEL = "kubesim/pool"

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


class Operator(StrEnum):
    IN = "In"
    NOT_IN = "NotIn"
    EXISTS = "Exists"
    DOES_NOT_EXIST = "DoesNotExist"
    GT = "Gt"
    LT = "Lt"


@dataclass(frozen=True, slots=True, order=True)
class Requirement:
    key: str
    operator: Operator
    values: tuple[str, ...] = ()

    def accepts(self, value: str | None) -> bool:
        """Whether a label with this value passes. `None` is a missing label."""
        match self.operator:
            case Operator.IN:
                return value in self.values
            case Operator.NOT_IN:
                return value not in self.values
            case Operator.EXISTS:
                return value is not None
            case Operator.DOES_NOT_EXIST:
                return value is None
        if value is None or not all(map(_INTEGER.fullmatch, (value, *self.values))):
            return False
        bound = int(self.values[0])
        return int(value) > bound if self.operator is Operator.GT else int(value) < bound

    def __str__(self) -> str:
        listed = ",".join(self.values)
        one = len(self.values) == 1
        return {
            Operator.IN: f"{self.key}={listed}" if one else f"{self.key} in ({listed})",
            Operator.NOT_IN: f"{self.key}!={listed}" if one else f"{self.key} notin ({listed})",
            Operator.EXISTS: self.key,
            Operator.DOES_NOT_EXIST: f"!{self.key}",
            Operator.GT: f"{self.key}>{listed}",
            Operator.LT: f"{self.key}<{listed}",
        }[self.operator]


@dataclass(frozen=True, slots=True)
class Selector:
    """Matches labels that meet every requirement. With none, it matches all.

    Where Kubernetes has a missing selector match nothing, the field is `None`.
    """

    requirements: tuple[Requirement, ...] = ()

    @classmethod
    def of(cls, labels: Labels) -> "Selector":
        pairs = sorted(labels.items())
        return cls(tuple(Requirement(key, Operator.IN, (value,)) for key, value in pairs))

    @classmethod
    def parse(cls, text: str) -> "Selector":
        """Read kubectl's `-l` syntax. Raises ValueError."""
        if not text.strip():
            return cls()
        return cls(tuple(sorted(map(_parse_requirement, _TOP_LEVEL_COMMA.split(text)))))

    def matches(self, labels: Labels) -> bool:
        for each in self.requirements:  # noqa: SIM110 - `all` takes twice as long over so few.
            if not each.accepts(labels.get(each.key)):
                return False
        return True

    def __and__(self, other: "Selector") -> "Selector":
        return Selector(tuple(sorted({*self.requirements, *other.requirements})))

    def __str__(self) -> str:
        return ",".join(map(str, self.requirements))


@dataclass(frozen=True, slots=True)
class NodeSelectorTerm:
    """`fields` select on metadata.name. A term with no requirement at all matches no node."""

    labels: Selector = Selector()
    fields: Selector = Selector()

    def matches(self, name: str, labels: Labels) -> bool:
        if not self.labels.requirements and not self.fields.requirements:
            return False
        return self.labels.matches(labels) and self.fields.matches({"metadata.name": name})


@dataclass(frozen=True, slots=True)
class NodeSelector:
    """Matches a node that any of its terms matches."""

    terms: tuple[NodeSelectorTerm, ...]

    def matches(self, name: str, labels: Labels) -> bool:
        return any(term.matches(name, labels) for term in self.terms)


_KEY = r"[A-Za-z0-9](?:[A-Za-z0-9_./-]*[A-Za-z0-9])?"
_VALUE = r"[A-Za-z0-9_.-]*"
_TOP_LEVEL_COMMA = re.compile(r",(?![^()]*\))")
_PRESENCE = re.compile(rf"(!?)\s*({_KEY})")
_COMPARISON = re.compile(rf"({_KEY})\s*(==|=|!=|>|<)\s*({_VALUE})")
_MEMBERSHIP = re.compile(rf"({_KEY})\s+(in|notin)\s*\(([^()]*)\)")
_OPERATORS = {
    "=": Operator.IN,
    "==": Operator.IN,
    "in": Operator.IN,
    "!=": Operator.NOT_IN,
    "notin": Operator.NOT_IN,
    ">": Operator.GT,
    "<": Operator.LT,
}


def _parse_requirement(text: str) -> Requirement:
    text = text.strip()
    if match := _PRESENCE.fullmatch(text):
        return Requirement(match[2], Operator.DOES_NOT_EXIST if match[1] else Operator.EXISTS)
    if match := _COMPARISON.fullmatch(text) or _MEMBERSHIP.fullmatch(text):
        values = sorted({value.strip() for value in match[3].split(",")})
        pattern = _INTEGER if match[2] in "<>" else _VALUE
        if all(re.fullmatch(pattern, value) for value in values):
            return Requirement(match[1], _OPERATORS[match[2]], tuple(values))
    raise ValueError(
        f"{text!r} is not a label requirement: write key=value, key!=value, "
        "key in (a,b), key notin (a,b), key or !key, with commas between them"
    )
