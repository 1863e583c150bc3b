"""From a request to a checked question and frozen inputs. Nothing here uses the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from kubesimweb.inputs import reading
from kubesimweb.runs.recipes import Recipe, frozen_fields
from simulation import Scenario
from simulation.change.manifests import Editor
from simulation.studies import study_named
from simulation.studies.differences import InputDifference
from simulation.studies.inputs import StudyInput, with_overrides

Json = dict[str, Any]


@dataclass(frozen=True)
class Preparation:
    """`inputs` has the fields of a RunInput for each input."""

    question: Json
    inputs: list[Json]
    differences: Sequence[InputDifference]


def scenario_of(recipe: Recipe, request: Json) -> Scenario:
    options = request["options"]
    scenario = with_overrides(replace(recipe, until=options["until"]).build(), **options)
    if request["fold_nodes"]:
        return Editor(scenario, reading.load).reload(fold_nodes=True)
    return scenario


def prepare(kind: str, request: Json, recipes: Sequence[Recipe]) -> Preparation:
    """Raises InvalidInput."""
    arguments = study_named(kind).arguments_type.model_construct(**request["arguments"])
    inputs = [
        StudyInput(scenario_of(recipe, request), choices, reading.load)
        for recipe, choices in zip(recipes, request["choices"], strict=True)
    ]
    prepared = arguments.prepare(inputs)
    frozen = list(map(frozen_fields, prepared.inputs))
    return Preparation(prepared.question, frozen, prepared.differences)
