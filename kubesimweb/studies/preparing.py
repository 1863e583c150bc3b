"""From a request to a checked question and frozen inputs. Nothing here uses the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import orjson

from kubesimweb.common.placeholders import keyed
from kubesimweb.inputs import reading
from kubesimweb.runs.recipes import Recipe, frozen_fields
from simulation import Scenario
from simulation.loading import with_nodes_folded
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
    return with_nodes_folded(scenario) if request["fold_nodes"] else scenario


def prepare(kind: str, request: Json, recipes: Sequence[Recipe]) -> Preparation:
    """The recipes of the inputs come first, and then one for each argument that holds files.

    Raises InvalidInput.
    """
    count = len(request["choices"])
    files = zip(request.get("files", ()), recipes[count:], strict=True)
    given = request["arguments"] | {field: list(each.sources) for field, each in files}
    arguments = study_named(kind).arguments_type.model_construct(**given)
    inputs = [
        StudyInput(scenario_of(recipe, request), choices, reading.load)
        for recipe, choices in zip(recipes[:count], request["choices"], strict=True)
    ]
    prepared = arguments.prepare(inputs)
    frozen = list(map(frozen_fields, prepared.inputs))
    question = orjson.loads(keyed(orjson.dumps(prepared.question)))
    return Preparation(question, frozen, prepared.differences)
