"""From a request to a checked question and frozen inputs. Nothing here uses the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from kubesimweb.runs.recipes import Recipe, frozen_fields
from simulation import Scenario
from simulation.loading import scenario_documents
from simulation.studies.compare import Base, prepare_comparison
from simulation.studies.differences import MOST_SHOWN, differences, with_run_options
from simulation.studies.editing import folded, with_overrides
from simulation.studies.headroom import prepare_headroom
from simulation.studies.plan import prepare_plan
from simulation.studies.study import Prepared
from simulation.studies.views import InputDifference

Json = dict[str, Any]


@dataclass(frozen=True)
class Preparation:
    question: Json
    inputs: list[Json]
    differences: list[InputDifference]


def scenario_of(recipe: Recipe, request: Json) -> Scenario:
    scenario = replace(recipe, until=request["options"]["until"]).build()
    if request["fold_nodes"]:
        scenario = folded(scenario)
    return with_overrides(scenario, **request["options"])


def prepare(kind: str, request: Json, recipes: Sequence[Recipe]) -> Preparation:
    """Only a comparison has several recipes. Raises InvalidInput."""
    scenarios = [scenario_of(recipe, request) for recipe in recipes]
    arguments, differing = request["arguments"], []
    if kind == "compare":
        bases = list(map(Base, request["choices"], scenarios))
        prepared = prepare_comparison(bases, **arguments)
        differing = _differences(prepared)
    elif kind == "plan":
        prepared = prepare_plan(scenarios[0], **arguments)
    else:
        prepared = prepare_headroom(scenarios[0], **arguments)
    return Preparation(prepared.question, list(map(frozen_fields, prepared.inputs)), differing)


def _differences(prepared: Prepared) -> list[InputDifference]:
    manifests = list(map(scenario_documents, prepared.inputs))
    columns = [
        with_run_options(
            manifests[variant["input"]],
            scheduler=variant["scheduler"] or prepared.inputs[variant["input"]].settings.scheduler,
            seed=None,
            until=None,
        )
        for variant in prepared.question["variants"]
    ]
    return list(islice(differences(columns), MOST_SHOWN))
