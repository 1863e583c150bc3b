from dataclasses import replace
from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from kubesimweb.accounts.auth import ANY_ROLE
from kubesimweb.common.bodies import FORM_WITH_FILES
from kubesimweb.common.replies import ERRORS
from kubesimweb.common.status import Cause, cause, causes_of
from kubesimweb.inputs import reading
from kubesimweb.inputs.text import as_editable_text, as_folded_text, text_to_store
from kubesimweb.runs.api.bodies import PreviewIn
from kubesimweb.runs.trial import TrialRun, try_briefly
from simulation import InvalidInput, Scenario
from simulation.engine.options import with_options
from simulation.explaining.unfit import Unfit, unfit_pods
from simulation.loading import Description, describe
from simulation.loading.capacity import Capacity, capacity_of, machines_of
from simulation.loading.demand import Demand, demand_of
from simulation.loading.redaction.saved_text import Redaction
from simulation.model.errors import Problem
from simulation.model.nodes import NodePool
from simulation.model.times import format_duration

router = Router()


class PreviewSettings(Schema):
    """What the input's Scenario says, or the defaults."""

    scheduler: str
    seed: int
    until: str | None


class PreviewPool(Schema):
    name: str
    count: int


class Preview(Schema):
    valid: bool
    too_large: bool = Field(description="It was not looked at: save or launch it instead")
    problems: list[Cause]
    warnings: list[Cause] = Field(description="All that `description` has, with file and line")
    description: Description | None
    capacity: Capacity | None
    demand: Demand | None
    settings: PreviewSettings | None
    pools: list[PreviewPool] | None
    unfit: list[Unfit] = Field(description="Pods that not even an empty node could hold")
    trial: TrialRun | None = Field(description="Null if it is too large, or cannot run alone")
    redacted: list[Redaction] = Field(description="The credentials that saving would replace")
    manifests: str | None = Field(description="What was sent, as YAML to edit, less Secrets")


@router.post(
    "/preview", response={200: Preview, **ERRORS}, auth=ANY_ROLE, openapi_extra=FORM_WITH_FILES
)
def preview(request: HttpRequest, body: PreviewIn) -> dict[str, Any]:
    """Checks input and stores nothing. Bad input answers 200 too, with its `problems`."""
    answer: dict[str, Any] = dict.fromkeys(Preview.model_fields)
    answer |= {"valid": False, "too_large": False}
    answer |= {name: [] for name in ("problems", "warnings", "unfit", "redacted")}
    sent = body.sources()
    saved_bytes = sum(saved.size_bytes for saved in body.saved_inputs().values())
    if not reading.is_small(saved_bytes + reading.size_of(sent)):
        return answer | {"too_large": True}
    wants_text = sent and not body.check_only
    try:
        answer["manifests"] = as_editable_text(sent) if wants_text else None
        recipe = body.recipe()
        written = reading.load(recipe.sources, partial=bool(body.partial), until=body.until)
        scenario = _as_launched(body, recipe.with_lost_kinds(written))
        answer["redacted"] = text_to_store(sent)[1] if wants_text else []
        if wants_text and body.fold_nodes:
            answer["manifests"] = as_folded_text(sent)
    except InvalidInput as error:
        return answer | {"problems": causes_of(error)}
    return answer | {
        "valid": True,
        "warnings": [*_warnings(scenario), *_events_cut_off(body, scenario)],
        "description": describe(scenario),
        "capacity": capacity_of(scenario),
        "demand": demand_of(scenario),
        "settings": _settings(written),
        "pools": _pools(scenario),
        "unfit": unfit_pods(scenario),
        "trial": _trial(body, scenario) if body.trial else None,
    }


def _as_launched(body: PreviewIn, scenario: Scenario) -> Scenario:
    settings = with_options(
        scenario.settings, scheduler=body.scheduler, seed=body.seed, until=body.until
    )
    return replace(scenario, settings=settings)


def _trial(body: PreviewIn, scenario: Scenario) -> TrialRun | None:
    """A dump that is saved as a cluster, say, is partial and yet has all that a run needs."""
    whole = scenario
    if body.partial:
        if not machines_of(scenario):
            return None
        try:
            recipe = replace(body.recipe(), until=body.options().until)
            whole = _as_launched(body, recipe.build())
        except InvalidInput:
            return None
    return try_briefly(whole, known_warnings=scenario.warnings)


def _warnings(scenario: Scenario) -> list[Cause]:
    placed = {each.message: each for each in scenario.placed_warnings}
    return causes_of(InvalidInput(placed.get(text, Problem(text)) for text in scenario.warnings))


def _events_cut_off(body: PreviewIn, scenario: Scenario) -> list[Cause]:
    """The loader warns of those that come after the Scenario's own end."""
    options = body.options()
    if options.until_ms is None:
        return []
    late = [event.at_ms for event in scenario.settings.events if event.at_ms > options.until_ms]
    if not late:
        return []
    first = format_duration(min(late))
    return [cause("until", f"The run ends at {options.until}, before the event at {first}")]


def _settings(scenario: Scenario) -> PreviewSettings:
    settings = scenario.settings
    until = None if settings.until_ms is None else format_duration(settings.until_ms)
    return PreviewSettings(scheduler=settings.scheduler, seed=settings.seed, until=until)


def _pools(scenario: Scenario) -> list[PreviewPool]:
    pools = (each for each in machines_of(scenario) if isinstance(each, NodePool))
    return [PreviewPool(name=pool.meta.name, count=pool.count) for pool in pools]
