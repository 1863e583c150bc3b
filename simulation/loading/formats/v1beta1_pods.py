"""A ContainerManifest of 2014 as today's pod spec."""

from functools import partial

from simulation.loading.fields import NOT_SUPPORTED, Fields
from simulation.model.objects import Json
from simulation.model.quantities import CPU, MAX_AMOUNT, MEMORY, format_amount, parse_amount

_RESTART_POLICIES = {"always": "Always", "onFailure": "OnFailure", "never": "Never"}
_PULL_POLICIES = ("PullAlways", "PullIfNotPresent", "PullNever")
_VOLUME_SOURCES = {
    "emptyDir": "emptyDir",
    "emptyDirectory": "emptyDir",
    "gitRepo": "gitRepo",
    "hostDir": "hostPath",
    "hostDirectory": "hostPath",
    "persistentDisk": "gcePersistentDisk",
}


def convert_manifest(manifest: Fields) -> Json:
    manifest.require("containers", "a pod needs at least one, with a name and an image")
    spec: Json = {"containers": list(map(_container, manifest.children("containers")))}
    if volumes := manifest.children("volumes"):
        spec["volumes"] = list(map(_volume, volumes))
    policy = manifest.child("restartPolicy")
    for name in policy.data:
        if name not in _RESTART_POLICIES:
            policy.fail(name, f"must be one of {', '.join(_RESTART_POLICIES)}", NOT_SUPPORTED)
    # The policy is the one key that is set, to an empty map. A dump has the others as null.
    chosen = [name for name in policy.data if name in policy] or list(policy.data)
    if len(chosen) == 1:
        spec["restartPolicy"] = _RESTART_POLICIES.get(chosen[0])
    elif any(name in policy for name in chosen):
        manifest.fail("restartPolicy", "must have only one policy")
    return spec


def convert_quantities(fields: Fields) -> Json:
    """A whole number is millicores of `cpu` and bytes of `memory`. 0 is the same as none."""
    quantities = {}
    for resource in (CPU, MEMORY):
        if type(fields.data.get(resource)) is int:
            amount = fields.integer(resource, 0, 0, MAX_AMOUNT)
        else:
            amount = fields.parsed(resource, partial(parse_amount, resource)) or 0
        if amount:
            quantities[resource] = format_amount(resource, amount)
    return quantities


def _container(old: Fields) -> Json:
    policy = old.choice("imagePullPolicy", _PULL_POLICIES, "")
    # There was one figure for each resource, which the scheduler reserved and the node enforced.
    quantities = convert_quantities(old)
    container = {
        "name": old.required_string("name"),
        "image": old.required_string("image"),
        "args": old.sequence("command"),
        "workingDir": old.string("workingDir"),
        "env": [_variable(each) for each in old.children("env")],
        "ports": [_port(each) for each in old.children("ports")],
        "resources": quantities and {"requests": quantities, "limits": quantities},
        "volumeMounts": [_mount(each) for each in old.children("volumeMounts")],
        "livenessProbe": _probe(old.child("livenessProbe")),
        "readinessProbe": _probe(old.child("readinessProbe")),
        "lifecycle": old.child("lifecycle").data,
        "imagePullPolicy": policy.removeprefix("Pull"),
        "securityContext": old.boolean("privileged") and {"privileged": True},
    }
    return {key: value for key, value in container.items() if value}


def _variable(old: Fields) -> Json:
    return {"name": old.string("name") or old.string("key"), "value": old.data.get("value")}


def _port(old: Fields) -> Json:
    old.require("containerPort")
    old.integer("containerPort", 0, 1, 65535)
    old.integer("hostPort", 0, 0, 65535)
    return old.data | {"protocol": old.string("protocol", "TCP").upper()}


def _mount(old: Fields) -> Json:
    path = old.string("mountPath") or old.string("path")
    return {"name": old.string("name"), "mountPath": path, "readOnly": old.boolean("readOnly")}


def _probe(old: Fields) -> Json:
    if old.data.get("enabled") is False:
        return {}
    return {key: value for key, value in old.data.items() if key not in ("enabled", "type")}


def _volume(old: Fields) -> Json:
    source = old.child("source")
    sources = {new: source.child(key).data for key, new in _VOLUME_SOURCES.items() if key in source}
    return {"name": old.required_string("name"), **(sources or {"emptyDir": {}})}
