"""Checks a comparison's question, and spells out its variants."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

import orjson
from typing_extensions import TypedDict

from simulation.engine import with_options
from simulation.model.expectations import check_path
from simulation.model.scenario import Scenario
from simulation.model.times import format_duration
from simulation.scheduler.catalogue import scheduler_named
from simulation.studies.compare.parameters import with_parameter
from simulation.studies.study import Prepared, refuse

MOST_RUNS = 1000
DEFAULT_SEEDS = 5


class Base(NamedTuple):
    """An input, and which cluster and workload it is, where there is a choice of them."""

    choices: dict[str, str]
    scenario: Scenario


class Variant(TypedDict):
    name: str
    choices: dict[str, str]
    input: int
    scheduler: str | None


class CompareQuestion(TypedDict):
    """Without `until_ms`, the horizon is found by letting every run go on to its own end."""

    variants: list[Variant]
    seeds: list[int]
    until_ms: int | None
    metrics: list[str]
    warnings: list[str]


def check_size(*axes: int) -> None:
    if (runs := prod(max(axis, 1) for axis in axes)) > MOST_RUNS:
        message = f"that makes {runs:,} runs, and a comparison has at most {MOST_RUNS:,}"
        raise refuse("seeds", message)


def prepare_comparison(
    bases: Sequence[Base],
    *,
    schedulers: Sequence[str] = (),
    vary: Mapping[str, Sequence[Any]] | None = None,
    seeds: int = DEFAULT_SEEDS,
    metrics: Sequence[str] = (),
) -> Prepared:
    """Every combination is a variant, and that of each first choice is the baseline."""
    vary = vary or {}
    check_size(len(bases), len(schedulers), *map(len, vary.values()), seeds)
    _check(schedulers, vary, metrics)
    inputs: list[Scenario] = []
    variants: list[Variant] = []
    for base, values in product(bases, product(*vary.values())):
        scenario, choices = base.scenario, dict(base.choices)
        for parameter, value in zip(vary, values, strict=True):
            scenario = with_parameter(scenario, parameter, value)
            choices[parameter] = _shown(value)
        scheduler_named(scenario.settings.scheduler)  # It may have been varied.
        for scheduler in schedulers or [""]:
            all_choices = choices | ({"scheduler": scheduler} if scheduler else {})
            variants.append(
                Variant(
                    name="", choices=all_choices, input=len(inputs), scheduler=scheduler or None
                )
            )
        inputs.append(scenario)
    _name(variants)

    settings = inputs[0].settings
    with_options(settings, scheduler=None, seed=settings.seed + seeds - 1, until=None)
    ends = [each.settings.until_ms for each in inputs]
    until_ms = None if None in ends else max(end or 0 for end in ends)
    warnings = []
    if len(set(ends)) > 1:
        longest = "the longest" if until_ms is None else format_duration(until_ms)
        warnings.append(f"The inputs end at different times, so all are run for {longest}")
    expected = [each.metric for scenario in inputs for each in scenario.settings.expectations]
    question = CompareQuestion(
        variants=variants,
        seeds=list(range(settings.seed, settings.seed + seeds)),
        until_ms=until_ms,
        metrics=list(dict.fromkeys([*metrics, *expected])),
        warnings=warnings,
    )
    return Prepared(question, inputs)


def _check(
    schedulers: Sequence[str], vary: Mapping[str, Sequence[Any]], metrics: Sequence[str]
) -> None:
    for scheduler in schedulers:
        scheduler_named(scheduler)
    for field, values in (("schedulers", schedulers), *(("vary", each) for each in vary.values())):
        shown = list(map(_shown, values))
        if twice := next((each for each in shown if shown.count(each) > 1), None):
            raise refuse(field, f"{twice} is given twice", "FieldValueDuplicate")
    for parameter, values in vary.items():
        if not values:
            raise refuse("vary", f"{parameter} needs at least one value", "FieldValueRequired")
    for path in metrics:
        try:
            check_path(path)
        except ValueError as error:
            raise refuse("metrics", str(error)) from None


def _shown(value: Any) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    return "".join(filter(str.isprintable, text))


def _name(variants: list[Variant]) -> None:
    """By the choices in which they differ."""
    axes = list(variants[0]["choices"])
    varying = [axis for axis in axes if len({each["choices"][axis] for each in variants}) > 1]
    fields = [axis.partition(":")[2] for axis in axes]

    def spoken(axis: str, value: str) -> str:
        _, _, field = axis.partition(":")
        if not field:
            return value
        return f"{field if fields.count(field) == 1 else axis}={value}"

    taken: set[str] = set()
    for number, variant in enumerate(variants, start=1):
        name = ", ".join(spoken(axis, variant["choices"][axis]) for axis in varying or axes)
        variant["name"] = f"{name} ({number})" if name in taken else name or "the input"
        taken.add(variant["name"])
