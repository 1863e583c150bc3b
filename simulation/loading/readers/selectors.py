"""Label selectors, node selectors, taints and tolerations."""

import re

from simulation.loading.fields import Fields
from simulation.model.selectors import (
    NodeSelector,
    NodeSelectorTerm,
    Operator,
    Requirement,
    Selector,
)
from simulation.model.taints import NO_EXECUTE, NO_SCHEDULE, PREFER_NO_SCHEDULE, Taint, Toleration

EFFECTS = (NO_SCHEDULE, PREFER_NO_SCHEDULE, NO_EXECUTE)
LABEL_OPERATORS = (Operator.IN, Operator.NOT_IN, Operator.EXISTS, Operator.DOES_NOT_EXIST)


def read_selector(parent: Fields, key: str) -> Selector | None:
    """A LabelSelector, or `None` where there is none."""
    if key not in parent:
        return None
    fields = parent.child(key)
    for unknown in fields.data:
        # Left unread, the selector would be empty and match everything.
        if unknown not in ("matchLabels", "matchExpressions"):
            fields.fail(unknown, "is not a field of a selector: put labels under matchLabels")
    expressions = read_requirements(fields, "matchExpressions", LABEL_OPERATORS)
    labels = Selector.of(fields.string_map("matchLabels"))
    return labels & expressions if expressions.requirements else labels


def read_requirements(
    parent: Fields, key: str, operators: tuple[Operator, ...], name_field: str = "key"
) -> Selector:
    requirements = []
    for fields in parent.children(key):
        name = fields.required_string(name_field)
        fields.require("operator", f"one of {', '.join(operators)}")
        operator = fields.choice("operator", operators, None)
        values = tuple(sorted(set(fields.strings("values"))))
        if operator in (Operator.IN, Operator.NOT_IN):
            fields.require("values", f"{operator} needs at least one")
        elif operator in (Operator.GT, Operator.LT):
            if len(values) != 1 or not re.fullmatch(r"[+-]?[0-9]{1,19}", values[0]):
                fields.fail("values", f'{operator} takes one whole number, quoted: ["4"]')
                continue
        elif operator and values:
            fields.fail("values", f"must be left out with the operator {operator}")
        if operator:
            requirements.append(Requirement(name, operator, values))
    return Selector(tuple(sorted(requirements)))


def read_node_term(term: Fields) -> NodeSelectorTerm:
    term.warn_of_unknown(("matchExpressions", "matchFields"), "a node selector term")
    return NodeSelectorTerm(
        read_requirements(term, "matchExpressions", tuple(Operator)),
        read_requirements(term, "matchFields", (Operator.IN, Operator.NOT_IN)),
    )


def read_node_selector(parent: Fields, key: str) -> NodeSelector | None:
    if key not in parent:
        return None
    fields = parent.child(key)
    fields.require("nodeSelectorTerms")
    return NodeSelector(tuple(map(read_node_term, fields.children("nodeSelectorTerms"))))


def read_taint(fields: Fields) -> Taint:
    fields.require("effect", f"one of {', '.join(EFFECTS)}")
    effect = fields.choice("effect", EFFECTS, NO_SCHEDULE)
    return Taint(fields.required_string("key"), effect, fields.string("value"))


def read_toleration(fields: Fields) -> Toleration:
    fields.warn_of_unknown(
        ("key", "operator", "value", "effect", "tolerationSeconds"), "a toleration"
    )
    toleration = Toleration(
        key=fields.string("key"),
        exists=fields.choice("operator", ("Equal", "Exists"), "Equal") == "Exists",
        value=fields.string("value"),
        effect=fields.choice("effect", EFFECTS, ""),
        seconds=fields.integer("tolerationSeconds", None, -(2**63), 2**63 - 1),
    )
    if toleration.exists and toleration.value:
        fields.fail("value", "must be left out with the operator Exists")
    if not toleration.exists and fields.data.get("key") in (None, ""):
        fields.fail("operator", "must be Exists where there is no key")
    return toleration
