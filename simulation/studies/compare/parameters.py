"""Single parameters of an input, which a comparison varies. Each is written TARGET:FIELD."""

import re
from typing import Any

from simulation.loading import scenario_documents
from simulation.loading.fields import NOT_FOUND, did_you_mean
from simulation.loading.inventory import EMPTY_SCENARIO
from simulation.loading.recognition import SCENARIO, SCHEDULER_CONFIG
from simulation.model.errors import InvalidInput
from simulation.model.nodes import NodePool
from simulation.model.objects import Json
from simulation.model.scenario import Scenario
from simulation.scheduler.plugins import BUILT_IN
from simulation.scheduler.registry import extension_names
from simulation.studies.editing import reloaded, resized
from simulation.studies.naming import find_object
from simulation.studies.study import refuse

_FIELD = "vary"
_FORMS = (
    "nodepool/general:count, deployment/web:replicas, plugin/NodeResourcesFit:weight "
    "or scenario:autoscaler.expander"
)
_STEP = re.compile(r'(?:^|\.)([\w/-]+)|\[(\d{1,6})\]|\["([^"]+)"\]')
_EMPTY_CONFIG: Json = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": SCHEDULER_CONFIG}
_SHARED_BY_ALL = ("seed", "until")


def with_parameter(scenario: Scenario, parameter: str, value: Any) -> Scenario:
    """FIELD is a path under the target's `spec`."""
    target, _, field = parameter.partition(":")
    if not field or _STEP.sub("", field):
        raise refuse(_FIELD, f"{parameter!r} is not a parameter: write one like {_FORMS}")
    path: list[str | int] = [
        int(place) if place else key or quoted for key, place, quoted in _STEP.findall(field)
    ]
    path = path if path[0] == "spec" else ["spec", *path]
    if target.startswith("plugin/"):
        manifests = _with_weight(scenario, target.removeprefix("plugin/"), field, value)
    elif target == "scenario":
        if path[-1] in _SHARED_BY_ALL and len(path) == 2:
            raise refuse(_FIELD, f"every variant has the same {path[-1]}, so it cannot be varied")
        manifests, document = _apart(scenario, SCENARIO)
        manifests.append(_having(document or EMPTY_SCENARIO, path, value, parameter))
    else:
        obj = find_object(scenario, target, _FIELD)
        if (
            isinstance(obj, NodePool)
            and path[1:] == ["count"]
            and type(value) is int
            and value >= 0
        ):
            manifests = scenario_documents(resized(scenario, obj.meta.name, value, fixed=False))
        else:
            changed = _having(obj.manifest, path, value, parameter)
            manifests = [changed if m is obj.manifest else m for m in scenario_documents(scenario)]
    try:
        return reloaded(scenario, manifests)
    except InvalidInput as error:
        first = error.problems[0]
        message = f"with {parameter}={value}, {first.field or 'the input'}: {first.message}"
        raise refuse(_FIELD, message, first.reason) from None


def _apart(scenario: Scenario, kind: str) -> tuple[list[Json], Json | None]:
    """All other manifests, and the only one of this kind."""
    manifests = scenario_documents(scenario)
    own = next((each for each in manifests if each["kind"] == kind), None)
    return [each for each in manifests if each is not own], own


def _having(document: Any, path: list[str | int], value: Any, parameter: str) -> Any:
    if not path:
        return value
    step, *rest = path
    if isinstance(step, str) and isinstance(document or {}, dict):
        document = document or {}
        return document | {step: _having(document.get(step), rest, value, parameter)}
    if isinstance(step, int) and isinstance(document, list) and step < len(document):
        changed = _having(document[step], rest, value, parameter)
        return [*document[:step], changed, *document[step + 1 :]]
    hint = ": that is a list, so write [0]" * (isinstance(document, list) and isinstance(step, str))
    raise refuse(_FIELD, f"{parameter} has no {step!r}{hint}", NOT_FOUND)


def _with_weight(scenario: Scenario, plugin: str, field: str, weight: Any) -> list[Json]:
    """In every profile. A weight of 0 turns the plugin's score off."""
    scoring = [name for name, planner in BUILT_IN.items() if "score" in planner.points]
    if plugin not in (known := scoring + extension_names()):
        hint = did_you_mean(plugin, known) or f": choose from {', '.join(known)}"
        raise refuse(_FIELD, f"there is no plugin {plugin} that scores{hint}", NOT_FOUND)
    if field != "weight" or type(weight) is not int or weight < 0:
        raise refuse(_FIELD, f"write plugin/{plugin}:weight, with whole numbers from 0 up")

    def weighted(profile: Json) -> Json:
        plugins = profile.get("plugins") or {}
        score = dict(plugins.get("score") or {})
        for name in ("enabled", "disabled"):
            score[name] = [each for each in score.get(name) or () if each.get("name") != plugin]
        if weight:
            score["enabled"].append({"name": plugin, "weight": weight})
        else:
            score["disabled"].append({"name": plugin})
        return profile | {"plugins": plugins | {"score": score}}

    manifests, config = _apart(scenario, SCHEDULER_CONFIG)
    config = config or _EMPTY_CONFIG
    return [*manifests, config | {"profiles": [*map(weighted, config.get("profiles") or [{}])]}]
