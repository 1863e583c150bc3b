"""What a comparison is asked, and the variants that follow from that."""

from collections.abc import Sequence
from itertools import islice, product
from math import prod
from typing import Annotated, Any

import orjson
from pydantic import Field, JsonValue
from typing_extensions import TypedDict

from simulation.engine import with_options
from simulation.loading import read_value, scenario_documents
from simulation.model.errors import InvalidInput, invalid_field
from simulation.model.expectations import check_path
from simulation.model.scenario import Scenario
from simulation.model.times import format_duration
from simulation.scheduler.catalogue import scheduler_named
from simulation.studies.arguments import Arguments, Flag
from simulation.studies.compare.parameters import with_parameter
from simulation.studies.differences import (
    MOST_SHOWN,
    InputDifference,
    differences,
    with_run_options,
)
from simulation.studies.inputs import StudyInput
from simulation.studies.study import Prepared

_MOST_RUNS = 1000


def _parse_vary(texts: Sequence[str]) -> dict[str, list[Any]]:
    vary: dict[str, list[Any]] = {}
    for text in texts:
        parameter, _, listed = text.partition("=")
        try:
            values = read_value(f"[{listed}]")
        except InvalidInput:
            values = None
        if not values or not isinstance(values, list):
            raise ValueError("write TARGET:FIELD=A,B, as in nodepool/general:count=4,6")
        vary.setdefault(parameter, []).extend(values)
    return vary


class CompareArguments(Arguments):
    schedulers: Annotated[list[str], Flag("--scheduler", "NAME")] = Field(
        [], description="The schedulers to compare."
    )
    vary: Annotated[
        dict[str, list[JsonValue]], Flag(metavar="TARGET:FIELD=A,B", parse=_parse_vary)
    ] = Field(
        {},
        description="Values of a field, such as nodepool/general:count or plugin/NAME:weight.",
        examples=[{"nodepool/general:count": [3, 4], "plugin/NodeResourcesFit:weight": [1, 5]}],
    )
    seeds: int = Field(5, ge=1, description="Runs of each variant, counting up from the seed.")
    metrics: Annotated[list[str], Flag("--metric", "PATH")] = Field(
        [], description="More figures to show, as paths into the summary."
    )


class Variant(TypedDict):
    name: str
    choices: dict[str, str]
    input: int
    scheduler: str | None


class CompareQuestion(TypedDict):
    """Without `until_ms`, all runs last as long as the one that ends last by itself."""

    variants: list[Variant]
    seeds: list[int]
    until_ms: int | None
    metrics: list[str]
    warnings: list[str]


def check_size(arguments: CompareArguments, inputs: int) -> None:
    axes = inputs, len(arguments.schedulers), arguments.seeds, *map(len, arguments.vary.values())
    if (runs := prod(max(axis, 1) for axis in axes)) > _MOST_RUNS:
        message = f"that makes {runs:,} runs, and a comparison has at most {_MOST_RUNS:,}"
        raise invalid_field("seeds", message)


def prepare_comparison(arguments: CompareArguments, bases: Sequence[StudyInput]) -> Prepared:
    _check(arguments)
    vary, seeds = arguments.vary, arguments.seeds
    inputs: list[Scenario] = []
    variants: list[Variant] = []
    for base, values in product(bases, product(*vary.values())):
        scenario, choices = base.scenario, dict(base.choices)
        for parameter, value in zip(vary, values, strict=True):
            scenario = with_parameter(scenario, parameter, value, base.load)
            choices[parameter] = _as_label(value)
        scheduler_named(scenario.settings.scheduler)  # It may have been varied.
        for scheduler in arguments.schedulers or [""]:
            all_choices = choices | ({"scheduler": scheduler} if scheduler else {})
            variants.append(
                Variant(
                    name="", choices=all_choices, input=len(inputs), scheduler=scheduler or None
                )
            )
        inputs.append(scenario)
    _name_variants(variants)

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
        metrics=list(dict.fromkeys([*arguments.metrics, *expected])),
        warnings=warnings,
    )
    return Prepared(question, inputs, _differences(variants, inputs))


def _differences(variants: list[Variant], inputs: list[Scenario]) -> list[InputDifference]:
    manifests = list(map(scenario_documents, inputs))
    columns = []
    for variant in variants:
        scheduler = variant["scheduler"] or inputs[variant["input"]].settings.scheduler
        columns.append(
            with_run_options(
                manifests[variant["input"]], scheduler=scheduler, seed=None, until=None
            )
        )
    return list(islice(differences(columns), MOST_SHOWN))


def _check(arguments: CompareArguments) -> None:
    schedulers, vary = arguments.schedulers, arguments.vary
    for scheduler in schedulers:
        scheduler_named(scheduler)
    axes: list[tuple[str, Sequence[Any]]] = [("schedulers", schedulers)]
    for field, values in axes + [("vary", each) for each in vary.values()]:
        shown = list(map(_as_label, values))
        if twice := next((each for each in shown if shown.count(each) > 1), None):
            raise invalid_field(field, f"{twice} is given twice", "FieldValueDuplicate")
    for parameter, values in vary.items():
        if not values:
            raise invalid_field(
                "vary", f"{parameter} needs at least one value", "FieldValueRequired"
            )
    for path in arguments.metrics:
        try:
            check_path(path)
        except ValueError as error:
            raise invalid_field("metrics", str(error)) from None


def _as_label(value: Any) -> str:
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    return "".join(filter(str.isprintable, text))


def _name_variants(variants: list[Variant]) -> None:
    """A variant is named by the choices in which it differs from the others."""
    axes = list(variants[0]["choices"])
    varying = [axis for axis in axes if len({each["choices"][axis] for each in variants}) > 1]
    fields = [axis.partition(":")[2] for axis in axes]

    def label(axis: str, value: str) -> str:
        _, _, field = axis.partition(":")
        if not field:
            return value
        return f"{field if fields.count(field) == 1 else axis}={value}"

    taken: set[str] = set()
    for number, variant in enumerate(variants, start=1):
        name = ", ".join(label(axis, variant["choices"][axis]) for axis in varying or axes)
        variant["name"] = f"{name} ({number})" if name in taken else name or "the input"
        taken.add(variant["name"])
