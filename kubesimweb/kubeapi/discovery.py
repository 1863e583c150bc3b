"""Which resources there are, and the documents from which kubectl learns that."""

from simulation.kinds import KINDS, Kind
from simulation.model.objects import Json
from simulation.version import ENGINE_VERSION

# Since 1.31, `kubectl describe service` looks for these rather than for Endpoints.
ENDPOINT_SLICES = Kind(
    "EndpointSlice",
    "discovery.k8s.io/v1",
    columns="kubesimweb.kubeapi.slices:COLUMNS",
)
POD_METRICS = Kind("PodMetrics", "metrics.k8s.io/v1beta1", irregular_plural="pods")
NODE_METRICS = Kind(
    "NodeMetrics", "metrics.k8s.io/v1beta1", irregular_plural="nodes", namespaced=False
)


def _served() -> list[Kind]:
    return [*KINDS.listed(), ENDPOINT_SLICES, POD_METRICS, NODE_METRICS]


def kind_at(api_version: str, plural: str) -> Kind | None:
    return next((k for k in _served() if (k.api_version, k.plural) == (api_version, plural)), None)


def _resource(kind: Kind) -> Json:
    return {
        "name": kind.plural,
        "singularName": kind.singular,
        "kind": kind.name,
        "namespaced": kind.namespaced,
        "verbs": ["get", "list"],
        "shortNames": [kind.short_name] if kind.short_name else [],
        "categories": ["all"] if kind.in_get_all else [],
    }


def _group(api_version: str) -> Json:
    name, version = api_version.split("/")
    only = {"groupVersion": api_version, "version": version}
    return {"name": name, "versions": [only], "preferredVersion": only}


def documents() -> dict[str, Json]:
    """By path."""
    kinds = _served()
    versions = list(dict.fromkeys(kind.api_version for kind in kinds))
    groups = [_group(each) for each in versions if each != "v1"]
    by_path: dict[str, Json] = {
        "version": {"major": "1", "minor": "34", "gitVersion": f"v1.34.0+kubesim-{ENGINE_VERSION}"},
        "api": {"kind": "APIVersions", "versions": ["v1"]},
        "apis": {"apiVersion": "v1", "kind": "APIGroupList", "groups": groups},
        "openapi/v3": {"paths": {}},
    }
    for group in groups:
        by_path[f"apis/{group['name']}"] = {"apiVersion": "v1", "kind": "APIGroup", **group}
    for version in versions:
        by_path["api/v1" if version == "v1" else f"apis/{version}"] = {
            "apiVersion": "v1",
            "kind": "APIResourceList",
            "groupVersion": version,
            "resources": [_resource(k) for k in kinds if k.api_version == version],
        }
    return by_path
