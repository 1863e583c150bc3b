"""Tells whether two pod templates are the same revision.

A dumped template has every default written out and a handwritten one has not, so both are
reduced to what differs from the API server's defaults before they are compared.
"""

from typing import Any

from simulation.model.argo import Rollout
from simulation.model.objects import Json
from simulation.model.quantities import parse_milli
from simulation.model.workloads import Deployment

_DEFAULTS: Json = {
    "apiVersion": "v1",
    "defaultMode": 0o644,
    "dnsPolicy": "ClusterFirst",
    "expirationSeconds": 3600,
    "failureThreshold": 3,
    "hostIPC": False,
    "hostNetwork": False,
    "hostPID": False,
    "hostPort": 0,
    "initialDelaySeconds": 0,
    "operator": "Equal",
    "path": "/",
    "periodSeconds": 10,
    "protocol": "TCP",
    "readOnly": False,
    "scheme": "HTTP",
    "schedulerName": "default-scheduler",
    "stdin": False,
    "stdinOnce": False,
    "successThreshold": 1,
    "terminationGracePeriodSeconds": 30,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "timeoutSeconds": 1,
    "tty": False,
    "volumeMode": "Filesystem",
    "divisor": "0",
}
# In these the keys are the user's own, so none of them has a default.
_FREE_FORM = ("labels", "annotations", "nodeSelector", "matchLabels")


def without_defaults(template: Json) -> Json:
    """A template, or a pod, without its defaults and its revision label."""
    metadata = template.get("metadata") or {}
    labels = dict(metadata.get("labels") or {})
    labels.pop(Deployment.hash_label, None)
    labels.pop(Rollout.hash_label, None)
    spec = dict(template["spec"])
    if spec.get("restartPolicy") == "Always":
        del spec["restartPolicy"]
    if alias := spec.pop("serviceAccount", None):
        spec.setdefault("serviceAccountName", alias)
    whole = {"labels": labels, "annotations": metadata.get("annotations"), "spec": spec}
    bare: Json = _strip_defaults(whole)
    return bare


def _strip_defaults(value: Any) -> Any:
    if isinstance(value, list):
        return [_strip_defaults(item) for item in value]
    if not isinstance(value, dict):
        return value
    bare = {}
    for key, item in value.items():
        if key in ("limits", "overhead", "requests") and isinstance(item, dict):
            item = {resource: _quantity(amount) for resource, amount in item.items()}
        elif key in ("divisor", "sizeLimit"):
            item = _quantity(item)
        elif key not in _FREE_FORM:
            item = _strip_defaults(item)
        if item not in (None, "", {}, [], _DEFAULTS.get(key)):
            bare[key] = item
    if "imagePullPolicy" in bare and bare["imagePullPolicy"] == _pull_policy(bare):
        del bare["imagePullPolicy"]
    return bare


def _quantity(amount: object) -> object:
    try:
        return str(parse_milli(amount))
    except ValueError:
        return amount


def _pull_policy(container: Json) -> str:
    name = str(container.get("image")).rpartition("/")[2]
    return "Always" if ":" not in name or name.endswith(":latest") else "IfNotPresent"
