"""What an answer leaves out and what it assumes. Runs and studies say it in the same way."""

from collections.abc import Iterable, Mapping
from typing import Any, NotRequired

# pydantic does not accept typing.TypedDict before Python 3.12.
from typing_extensions import TypedDict

from simulation.model.not_simulated import with_names

MOST_OBJECTS = 100


class Missing(TypedDict):
    """`count` is 1, except in the last of very many with one `text`, which stands for the rest."""

    object: str
    count: int
    text: str


class Assumption(TypedDict):
    """`objects` has the first of the `count` objects that it was assumed for."""

    name: str
    text: str
    objects: list[str]
    count: int


class Caveats(TypedDict):
    """Each is absent or null where it is not known, as in what release 0.1.0 stored."""

    complete: NotRequired[bool | None]
    missing: NotRequired[list[Missing] | None]
    assumptions: NotRequired[list[Assumption] | None]


def missing_entries(text: str, keys: Iterable[str]) -> list[Missing]:
    distinct = list(dict.fromkeys(keys))
    entries = [Missing(object=key, count=1, text=text) for key in distinct[:MOST_OBJECTS]]
    entries[-1]["count"] += len(distinct) - len(entries)
    return entries


def caveats_of(answers: Iterable[Mapping[str, Any]]) -> Caveats:
    """Those of an answer that rests on all these. It is complete only if each is known to be."""
    verdicts: set[bool | None] = set()
    missing: dict[tuple[str, str], Missing] = {}
    assumptions: dict[str, Assumption] = {}
    for answer in answers:
        verdicts.add(answer.get("complete"))
        missing |= {(each["text"], each["object"]): each for each in answer.get("missing") or ()}
        for each in answer.get("assumptions") or ():
            earlier = assumptions.get(each["text"], each)
            objects = list(dict.fromkeys([*earlier["objects"], *each["objects"]]))
            count = max(len(objects), earlier["count"], each["count"])
            assumptions[each["text"]] = Assumption(
                name=each["name"], text=each["text"], objects=objects[:MOST_OBJECTS], count=count
            )
    is_known = False in verdicts or verdicts == {True}
    return {
        "complete": not missing if is_known else None,
        "missing": list(missing.values()) if is_known else None,
        "assumptions": list(assumptions.values()) if verdicts - {None} else None,
    }


def missing_lines(answer: Mapping[str, Any]) -> list[str]:
    """One for each text, with the first few objects that it is about."""
    by_text: dict[str, list[Missing]] = {}
    for each in answer.get("missing") or ():
        by_text.setdefault(each["text"], []).append(each)
    return [
        with_names(text, [each["object"] for each in alike], sum(each["count"] for each in alike))
        for text, alike in by_text.items()
    ]


def assumption_lines(answer: Mapping[str, Any]) -> list[str]:
    assumptions = answer.get("assumptions") or ()
    return [with_names(each["text"], each["objects"], each["count"]) for each in assumptions]


def other_warnings(answer: Mapping[str, Any]) -> list[str]:
    """What is missing is among the warnings too, for programs that read only those."""
    said = tuple({each["text"] for each in answer.get("missing") or ()})
    return [warning for warning in answer["warnings"] if not warning.startswith(said)]
