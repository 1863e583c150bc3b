"""The parameters that a comparison varies: any field of the input, or a score plugin's weight."""

from typing import Any

from simulation.change import Change
from simulation.change.fields import get_field, parse_field
from simulation.change.manifests import Loader
from simulation.loading.fields import NOT_FOUND, did_you_mean
from simulation.loading.redaction.manifests import as_text, may_hold_passwords
from simulation.model.errors import InvalidInput, invalid_field
from simulation.model.objects import Json
from simulation.model.placeholders import has_placeholder, without_hashes
from simulation.model.scenario import Scenario
from simulation.scheduler.plugins import BUILT_IN
from simulation.scheduler.registry import extension_names

_HIDDEN = "<redacted>"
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
            given = f"{parameter}={quoted(parameter, value)}"
            message = f"with {given}, {first.field or 'the input'}: {message}"
        raise invalid_field("vary", message, first.reason) from None


def as_label(value: Any) -> str:
    return "".join(filter(str.isprintable, as_text(value)))


def may_be_password(parameter: str, value: Any) -> bool:
    return may_hold_passwords(f"{parameter.partition(':')[2]} {as_text(value)}")


def quoted(parameter: str, value: Any) -> str:
    """For a message, which a server may store."""
    return _HIDDEN if may_be_password(parameter, value) else as_label(value)


def label_of(changed: Scenario, parameter: str, value: Any, number: int) -> str:
    """A parameter's value as its runs keep it. A hidden one is told by its `number` in the list."""
    if value is None or not may_be_password(parameter, value) or parameter.startswith("plugin/"):
        return as_label(value)
    kept = get_field(changed, parameter)
    if kept is None:  # The loader has moved it, as it does an event's shorthand.
        return f"{_HIDDEN} #{number}"
    if not has_placeholder(text := as_label(kept)):
        return as_label(value)
    return f"{without_hashes(text.encode()).decode()} #{number}"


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
