"""Drops fields that differ per dumped pod and affect nothing, so replicas share a template."""

import re

from simulation.loading.fields import dig, maps
from simulation.loading.readers.placement import REQUIRED_TERMS
from simulation.model.objects import Json

_SUFFIX = "[b-df-hj-np-tv-z2-9]{5}"
_TOKEN_VOLUME = re.compile(f"(?:kube-api-access|.+-token)-{_SUFFIX}")
_TOKEN_IN_JSON = re.compile(f'"name":"kube-api-access-{_SUFFIX}"'.encode())
# Network plugins and the kubelet write each pod's own addresses and times under these.
_PER_POD_ANNOTATIONS = (
    "cni.projectcalico.org/",
    "k8s.ovn.org/",
    "k8s.v1.cni.cncf.io/network-status",
    "k8s.v1.cni.cncf.io/networks-status",
    "kubernetes.io/config.hash",
    "kubernetes.io/config.seen",
    "ovn.kubernetes.io/",
    "vpc.amazonaws.com/pod-eni",
)


def is_dumped(metadata: Json) -> bool:
    """Whether an API server wrote this metadata."""
    return bool(metadata.get("uid") or metadata.get("creationTimestamp"))


def without_token_names(json: bytes) -> bytes:
    """A quick way to make two replicas' JSON equal, so that `shared_spec` runs once for both."""
    return _TOKEN_IN_JSON.sub(b"", json)


def shared_annotations(annotations: dict[str, str]) -> dict[str, str]:
    return {
        key: text for key, text in annotations.items() if not key.startswith(_PER_POD_ANNOTATIONS)
    }


def shared_spec(spec: Json) -> Json:
    shared = dict(spec)
    shared.pop("ephemeralContainers", None)
    tokens = [
        name
        for volume in maps(spec.get("volumes"))
        if ("projected" in volume or "secret" in volume)
        and _TOKEN_VOLUME.fullmatch(name := str(volume.get("name")))
    ]
    if tokens:
        shared = _without_entries(shared, "volumes", tokens)
        for key in ("initContainers", "containers"):
            if containers := maps(spec.get(key)):
                shared[key] = [
                    _without_entries(each, "volumeMounts", tokens) for each in containers
                ]
    return shared


def _without_entries(parent: Json, key: str, names: list[str]) -> Json:
    copy = dict(parent)
    if kept := [each for each in maps(copy.pop(key, None)) if each.get("name") not in names]:
        copy[key] = kept
    return copy


def without_node_pin(spec: Json) -> Json:
    """Drops the affinity by which a DaemonSet sends each pod to its one node."""
    node_affinity = dig(spec, "affinity", "nodeAffinity")
    terms = maps(dig(node_affinity, REQUIRED_TERMS).get("nodeSelectorTerms"))
    if not any("matchFields" in term for term in terms):
        return spec
    others = [
        {"matchExpressions": term["matchExpressions"]}
        for term in terms
        if term.get("matchExpressions")
    ]
    node_affinity = _with(
        node_affinity, REQUIRED_TERMS, {"nodeSelectorTerms": others} if others else {}
    )
    return _with(spec, "affinity", _with(spec["affinity"], "nodeAffinity", node_affinity))


def _with(parent: Json, key: str, value: Json) -> Json:
    """A copy in which `key` has this value, or is gone if the value is empty."""
    copy = parent | {key: value}
    if not value:
        del copy[key]
    return copy
