"""The parameters that a comparison varies: any field of the input, or a score plugin's weight."""

from typing import Any

from simulation.change import Change
from simulation.change.fields import parse_field
from simulation.change.manifests import Loader
from simulation.loading.fields import NOT_FOUND, did_you_mean
from simulation.model.errors import InvalidInput, invalid_field
from simulation.model.objects import Json
from simulation.model.scenario import Scenario
from simulation.scheduler.plugins import BUILT_IN
from simulation.scheduler.registry import extension_names

_EMPTY_CONFIG: Json = {
    "apiVersion": "kubescheduler.config.k8s.io/v1",
    "kind": "KubeSchedulerConfiguration",
}


def with_parameter(
    scenario: Scenario, parameter: str, value: Any, load: Loader | None = None
) -> Scenario:
    """`parameter` is written TARGET:FIELD. Raises InvalidInput, whose field is `vary`."""
    try:
        return _change(scenario, parameter, value).apply(scenario, load)
    except InvalidInput as error:
        first = error.problems[0]
        message = first.message
        if first.field != "fields":  # It is the value that is wrong, not the parameter.
            message = f"with {parameter}={value}, {first.field or 'the input'}: {message}"
        raise invalid_field("vary", message, first.reason) from None


def _change(scenario: Scenario, parameter: str, value: Any) -> Change:
    target, path = parse_field(parameter)
    if target == "scenario" and path[1:] in (["seed"], ["until"]):
        message = f"every variant has the same {path[1]}, so it cannot be varied"
        raise invalid_field("fields", message)
    if not target.startswith("plugin/"):
        return Change(fields={parameter: value})
    plugin = target.removeprefix("plugin/")
    scoring = [name for name, each in BUILT_IN.items() if "score" in each.points]
    if plugin not in (known := scoring + extension_names()):
        hint = did_you_mean(plugin, known) or f": choose from {', '.join(known)}"
        raise invalid_field("fields", f"there is no plugin {plugin} that scores{hint}", NOT_FOUND)
    if path[1:] != ["weight"] or type(value) is not int or value < 0:
        raise invalid_field("fields", f"write {target}:weight, with whole numbers from 0 up")
    config = scenario.scheduler_config.manifest if scenario.scheduler_config else _EMPTY_CONFIG
    profiles = [_with_weight(each, plugin, value) for each in config.get("profiles") or [{}]]
    return Change(manifests=[config | {"profiles": profiles}])


def _with_weight(profile: Json, plugin: str, weight: int) -> Json:
    """A weight of 0 turns the plugin's score off."""
    plugins = profile.get("plugins") or {}
    score = dict(plugins.get("score") or {})
    for name in ("enabled", "disabled"):
        score[name] = [each for each in score.get(name) or () if each.get("name") != plugin]
    if weight:
        score["enabled"].append({"name": plugin, "weight": weight})
    else:
        score["disabled"].append({"name": plugin})
    return profile | {"plugins": plugins | {"score": score}}
