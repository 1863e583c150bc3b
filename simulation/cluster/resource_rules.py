"""The requests and limits that the API server fills in, and those that a LimitRange refuses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from simulation.model.objects import Json
from simulation.model.pods import CONTAINER_LISTS
from simulation.model.policies import LimitRange, LimitRule
from simulation.model.quantities import CPU, MEMORY, format_amount, parse_milli


def with_defaults(written: Json) -> Json:
    """A copy of a pod's spec, deep enough that its containers can be changed."""
    spec = dict(written)
    for field in CONTAINER_LISTS:
        if spec.get(field):
            spec[field] = [dict(container) for container in spec[field]]
    for container in _containers(spec):
        _set_defaults(container, "requests", _quantities(container, "limits"))
        if spec.get("hostNetwork") and container.get("ports"):
            container["ports"] = [
                {**port, "hostPort": port.get("hostPort") or port.get("containerPort")}
                for port in container["ports"]
            ]
    if limits := _quantities(spec, "limits"):
        totals = _container_totals_milli(spec, "requests")
        asked = {name: _text(name, totals[name]) for name in (CPU, MEMORY) if name in totals}
        _set_defaults(spec, "requests", {**limits, **asked})
    return spec


def _containers(spec: Json) -> list[Json]:
    return [container for field in CONTAINER_LISTS for container in spec.get(field) or ()]


def _quantities(holder: Json, side: str) -> Json:
    return (holder.get("resources") or {}).get(side) or {}


def _set_defaults(holder: Json, side: str, defaults: Json) -> None:
    if defaults:
        merged = {**defaults, **_quantities(holder, side)}
        holder["resources"] = {**(holder.get("resources") or {}), side: merged}


def _milli(quantities: Json) -> dict[str, int]:
    return {name: parse_milli(value) for name, value in quantities.items()}


def _text(resource: str, milli: int) -> str:
    if resource == CPU:
        return format_amount(CPU, milli)
    return f"{milli}m" if milli % 1000 else format_amount(resource, milli // 1000)


def _container_totals_milli(spec: Json, side: str) -> dict[str, int]:
    """The most that the containers need at any one time."""
    running: dict[str, int] = {}
    peak: dict[str, int] = {}
    ordered = [(c, c.get("restartPolicy") == "Always") for c in spec.get("initContainers") or ()]
    for container, stays in ordered + [(c, True) for c in spec.get("containers") or ()]:
        for name, milli in _milli(_quantities(container, side)).items():
            now = running.get(name, 0) + milli
            peak[name] = max(peak.get(name, 0), now)
            if stays:
                running[name] = now
    return peak


def apply_limit_ranges(spec: Json, ranges: Iterable[LimitRange]) -> list[LimitRule]:
    """Gives the containers their defaults, and returns the rules that the pod must then meet."""
    rules = [_with_rule_defaults(rule) for each in ranges for rule in each.rules]
    for rule in rules:
        if rule.type == "Container":
            for container in _containers(spec):
                _set_defaults(container, "limits", rule.default)
                _set_defaults(container, "requests", rule.default_request)
    return rules


def _with_rule_defaults(rule: LimitRule) -> LimitRule:
    if rule.type != "Container":
        return rule
    default = {**rule.max, **rule.default}
    request = {**rule.min, **default, **rule.default_request}
    return replace(rule, default=default, default_request=request)


def violations(spec: Json, rule: LimitRule) -> Iterator[str]:
    if rule.type == "Container":
        for container in _containers(spec):
            sides = (_milli(_quantities(container, side)) for side in ("requests", "limits"))
            yield from _out_of_range(rule, *sides)
    elif rule.type == "Pod":
        requests, limits = (
            _container_totals_milli(spec, side) | _milli(_quantities(spec, side))
            for side in ("requests", "limits")
        )
        yield from _out_of_range(rule, requests, limits)


def _out_of_range(
    rule: LimitRule, requests: dict[str, int], limits: dict[str, int]
) -> Iterator[str]:
    sides = {"request": requests, "limit": limits}
    for word, sign, bounds, order in (
        ("minimum", -1, rule.min, ("request", "limit")),
        ("maximum", 1, rule.max, ("limit", "request")),
    ):
        for name, bound in _milli(bounds).items():
            lead = f"{word} {name} usage per {rule.type} is {_text(name, bound)}"
            beyond = [side for side in order if sign * (sides[side].get(name, bound) - bound) > 0]
            if name not in sides[order[0]]:
                yield f"{lead}.  No {order[0]} is specified"
            elif beyond:
                yield f"{lead}, but {beyond[0]} is {_text(name, sides[beyond[0]][name])}"
    for name, ratio in _milli(rule.max_ratio).items():
        lead = f"{name} max limit to request ratio per {rule.type} is {_text(CPU, ratio)}"
        if missing := [side for side, amounts in sides.items() if not amounts.get(name)]:
            yield f"{lead}, but no {missing[0]} is specified or {missing[0]} is 0"
        elif limits[name] * 1000 > ratio * requests[name]:
            yield f"{lead}, but provided ratio is {limits[name] / requests[name]:f}"
