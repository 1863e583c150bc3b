"""Recognizes files that users mistake for input, and says what to bring instead."""

import re

from simulation.loading.diagnostics import refuse
from simulation.loading.formats.positions import Text
from simulation.model.errors import InvalidInput
from simulation.model.objects import Json

REDACTED_KIND = "Redacted"

_SNAPSHOT = "kubesim snapshot --out cluster.json"
_KUBECONFIG = (
    "this is a kubeconfig. It holds credentials, so nothing of it was kept, and a run "
    f"never connects to a cluster. Bring a snapshot instead: {_SNAPSHOT}"
)
_REDACTED = "this document was cut out of the stored text, because it may have held credentials"
_KUSTOMIZATION = "this is a kustomization. Build it first: kustomize build FOLDER > all.yaml"
_RENDER = "Render the chart first: helm template NAME CHART > all.yaml"
_AS_YAML = f"Ask kubectl for -o yaml or -o json instead. This reads all that is used: {_SNAPSHOT}"

# Lists of permissions, and of an API's kinds, have `resources` too.
_API_KEYS = frozenset(("apiGroups", "groupVersion", "verbs"))

_HEAD_BYTES = 4096
_DESCRIBE = re.compile(rb"\s*Name: +\S.*\n(?:.*\n)*?(?:Namespace|Roles|Labels|Annotations): ")
_GET_TABLE = re.compile(rb"\s*(?:NAMESPACE +)?NAME {2,}[A-Z]+")
_TEMPLATE_ACTION = re.compile(
    rb"\{\{-?\s*(?:[.$]|/\*|(?:if|range|with|end|define|include|template|toYaml|tpl)\b)"
)


def refuse_kubectl_output(text: Text) -> None:
    head = text.data[:_HEAD_BYTES]
    if _DESCRIBE.match(head):
        raise refuse(f"this is the output of kubectl describe. {_AS_YAML}", text.name, 1)
    if _GET_TABLE.match(head):
        raise refuse(f"this is a table that kubectl printed. {_AS_YAML}", text.name, 1)


def explain_syntax_error(error: InvalidInput, text: Text) -> InvalidInput:
    """Names an unrendered template as the cause, if there is one at the place of the error.

    Rendered manifests have such braces too, in the strings of ConfigMaps and alert rules.
    """
    line = error.problems[0].line or 1
    nearby = b"\n".join(text.lines[max(line - 2, 0) : line + 1])
    if "not valid" in error.problems[0].message and _TEMPLATE_ACTION.search(nearby):
        return refuse(f"this is an unrendered Helm template. {_RENDER}", text.name, line)
    return error


def is_kubeconfig(body: Json) -> bool:
    if "kind" in body:
        return body["kind"] == "Config" and body.get("apiVersion") in ("v1", None)
    return "current-context" in body or ("clusters" in body and "users" in body)


def advice_for(body: Json, file: str | None) -> str | None:
    """What to bring instead, if this document is a common mistake."""
    kind = body.get("kind")
    if is_kubeconfig(body):
        return _KUBECONFIG
    if kind == REDACTED_KIND:
        return f"{_REDACTED}. Its fault: {str(body.get('fault'))[:1000]}"
    if str(body.get("apiVersion")).startswith("kustomize.config.k8s.io"):
        return _KUSTOMIZATION
    if kind is not None:
        return None
    lists = {key for key in body if isinstance(body[key], list)}
    if {"resources", "bases", "patches"} & lists and _API_KEYS.isdisjoint(body):
        return _KUSTOMIZATION
    if "LAST DEPLOYED" in body:
        return f"this is what helm install prints, which is more than manifests. {_RENDER}"
    if (file or "").endswith(("Chart.yaml", "values.yaml")) or "replicaCount" in body:
        return f"this is part of a Helm chart. {_RENDER}"
    if isinstance(body.get("services"), dict):
        return "this is a Compose file. Convert it to manifests first, with kompose convert"
    return None
