"""Paths into the summary, such as `wait_seconds.p95`, and the checks that are made on them."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, get_args, get_origin, get_type_hints

from typing_extensions import is_typeddict

from simulation.model.objects import Json
from simulation.model.summary import CheckedExpectation, SummaryView

_STEP = re.compile(r"""(?:^|\.)([\w/-]+)|\[\s*(?:"([^"]*)"|'([^']*)')\s*\]""")


def parse_path(path: str) -> list[str]:
    text = path.strip()
    if not text or _STEP.sub("", text):
        raise ValueError(
            f"{path!r} is not a path into the summary: write wait_seconds.p95 "
            'or workloads["shop/deployment/web"].ready_min'
        )
    return ["".join(groups) for groups in _STEP.findall(text)]


def check_path(path: str, names: Mapping[str, Iterable[str]] | None = None) -> None:
    """Raise ValueError unless a summary can have a figure at this path.

    `names` gives the keys that a section such as `workloads` will have, where they are known.
    """
    shape: Any = SummaryView
    steps = parse_path(path)
    for depth, step in enumerate(steps):
        shape = _without_none(shape)
        if is_typeddict(shape):
            fields = get_type_hints(shape)
            _require(step, fields, path)
            shape = fields[step]
        elif get_origin(shape) is dict:
            if names and depth == 1 and steps[0] in names:
                _require(step, names[steps[0]], path)
            shape = get_args(shape)[1]
        else:
            raise ValueError(f"{path!r} is not in the summary: {steps[depth - 1]} has no parts")
    shape = _without_none(shape)
    if is_typeddict(shape):
        raise ValueError(
            f"{path!r} is not one figure: add one of {', '.join(shape.__annotations__)}"
        )
    if shape not in (int, float) and get_origin(shape) is not list:
        raise ValueError(f"{path!r} is not a number, so it cannot be compared with one")


def look_up(summary: SummaryView, path: str) -> float | None:
    """The figure at a path, where a list such as `stuck` stands for its length."""
    check_path(path)
    found: Any = summary
    for step in parse_path(path):
        if found is None:
            return None
        _require(step, found, path)
        found = found[step]
    figure: float | None = len(found) if isinstance(found, list) else found
    return figure


def check(summary: SummaryView, expectation: Json) -> CheckedExpectation:
    metric = expectation["metric"]
    at_least, at_most = expectation.get("at_least"), expectation.get("at_most")
    bounds = (("at least", at_least), ("at most", at_most))
    wanted = " and ".join(f"{words} {bound:.10g}" for words, bound in bounds if bound is not None)
    try:
        value = look_up(summary, metric)
        found = f"{metric} is {'unknown' if value is None else f'{value:.10g}'}"
    except ValueError as error:
        value, found = None, str(error)
    passed = (
        value is not None
        and (at_least is None or value >= at_least)
        and (at_most is None or value <= at_most)
    )
    return {
        "metric": metric,
        "at_least": at_least,
        "at_most": at_most,
        "value": value,
        "passed": passed,
        "text": f"{found} (expected {wanted or 'a figure'})",
    }


def _without_none(shape: Any) -> Any:
    options = get_args(shape)
    return options[0] if type(None) in options else shape


def _require(step: str, known: Iterable[str], path: str) -> None:
    known = list(known)
    if step in known:
        return
    near = get_close_matches(step, known, n=1)
    listed = f"there is {', '.join(known[:20])}" if known else "that section is empty"
    hint = f"did you mean {near[0]!r}?" if near else listed
    raise ValueError(f"{path!r} is not in the summary, which has no {step!r}: {hint}")
