"""Which resources there are, and the documents from which kubectl learns that."""

from simulation.model.objects import Json
from simulation.results.kinds import KINDS, ApiKind
from simulation.version import ENGINE_VERSION

# Since 1.31, `kubectl describe service` looks for these rather than for Endpoints.
ENDPOINT_SLICES = ApiKind("EndpointSlice", "endpointslices", "discovery.k8s.io/v1")
POD_METRICS = ApiKind("PodMetrics", "pods", "metrics.k8s.io/v1beta1")
NODE_METRICS = ApiKind("NodeMetrics", "nodes", "metrics.k8s.io/v1beta1", namespaced=False)

RESOURCES = {
    (each.api_version, each.plural): each
    for each in (*KINDS, ENDPOINT_SLICES, POD_METRICS, NODE_METRICS)
}
_IN_GET_ALL = {
    *("Pod", "Service", "ReplicationController", "HorizontalPodAutoscaler", "PodStream"),
    *("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job", "CronJob"),
}


def _resource(kind: ApiKind) -> Json:
    return {
        "name": kind.plural,
        "singularName": kind.singular,
        "kind": kind.kind,
        "namespaced": kind.namespaced,
        "verbs": ["get", "list"],
        "shortNames": kind.short_names,
        "categories": ["all"] if kind.kind in _IN_GET_ALL else [],
    }


def _group(api_version: str) -> Json:
    name, version = api_version.split("/")
    only = {"groupVersion": api_version, "version": version}
    return {"name": name, "versions": [only], "preferredVersion": only}


def _documents() -> dict[str, Json]:
    versions = list(dict.fromkeys(api_version for api_version, _ in RESOURCES))
    groups = [_group(each) for each in versions if each != "v1"]
    documents: dict[str, Json] = {
        "version": {"major": "1", "minor": "34", "gitVersion": f"v1.34.0+kubesim-{ENGINE_VERSION}"},
        "api": {"kind": "APIVersions", "versions": ["v1"]},
        "apis": {"apiVersion": "v1", "kind": "APIGroupList", "groups": groups},
        "openapi/v3": {"paths": {}},
    }
    for group in groups:
        documents[f"apis/{group['name']}"] = {"apiVersion": "v1", "kind": "APIGroup", **group}
    for version in versions:
        documents["api/v1" if version == "v1" else f"apis/{version}"] = {
            "apiVersion": "v1",
            "kind": "APIResourceList",
            "groupVersion": version,
            "resources": [_resource(k) for k in RESOURCES.values() if k.api_version == version],
        }
    return documents


DOCUMENTS = _documents()
