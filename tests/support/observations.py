"""What is compared between a real control plane and a run: nothing that a tie-break decides."""

import re

from tests.support.workloads import census

_GENERATED_NAME = re.compile(r'pods "[^"]*"')


def observe(get):
    """`get(kind)` lists the objects of a kind, as Kubernetes shows them."""
    seen = {
        "pods": census(get("pods")),
        "replica sets": dict(sorted(map(_replica_set, get("replicasets")))),
        "deployments": {_name(each): _reasons(each) for each in get("deployments")},
        "jobs": {_name(each): _reasons(each) for each in get("jobs")},
        "refusals": sorted(
            _GENERATED_NAME.sub("pods", condition["message"])
            for each in get("replicasets")
            for condition in each["status"].get("conditions", ())
        ),
        "claims": {
            _name(each): each["spec"].get("volumeName", "")
            for each in get("persistentvolumeclaims")
        },
        "budgets": {
            _name(each): each["status"]["disruptionsAllowed"]
            for each in get("poddisruptionbudgets")
        },
        "quotas": {_name(each): each["status"]["used"] for each in get("resourcequotas")},
    }
    return {topic: facts for topic, facts in seen.items() if facts}


def _name(obj):
    return obj["metadata"]["name"]


def _replica_set(obj):
    image = obj["spec"]["template"]["spec"]["containers"][0]["image"]
    revision = obj["metadata"].get("annotations", {}).get("deployment.kubernetes.io/revision")
    return f"{image} revision {revision}" if revision else image, obj["spec"]["replicas"]


def _reasons(obj):
    return {each["type"]: each["reason"] for each in obj["status"].get("conditions", ())}
