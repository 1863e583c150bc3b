"""Ways to load text and to look at what loading says, and objects as a live cluster dumps them."""

import json
from textwrap import dedent

import pytest

from simulation import InvalidInput, Source, load
from tests.support.documents import document, template

POOL = """\
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec: {count: 3, allocatable: {cpu: 4, memory: 16Gi}}
"""


def text(content, name="input.yaml"):
    return Source(name, content if isinstance(content, bytes) else dedent(content).encode())


def as_json(value, name="input.json", **options):
    return Source(name, json.dumps(value, **options).encode())


def problems(*sources, **options):
    with pytest.raises(InvalidInput) as raised:
        load(*sources, **options)
    return raised.value.problems


def problem(*sources, **options):
    (only,) = problems(*sources, **options)
    return only


def read(*sources, **options):
    """The one object of an input."""
    (only,) = load(*sources, partial=True, **options).objects
    return only


def warnings(*sources, **options):
    return "\n".join(load(*sources, partial=True, **options).warnings)


def of_kind(scenario, kind):
    return [obj for obj in scenario.objects if obj.meta.kind == kind]


def node(name, *, zone=None, memory="16Gi", labels=None, **spec):
    labels = {"kubernetes.io/hostname": name, **(labels or {})}
    if zone:
        labels["topology.kubernetes.io/zone"] = zone
    status = {"allocatable": {"cpu": "4", "memory": memory, "pods": "110"}}
    return document("v1", "Node", name, labels=labels, spec=spec, status=status)


def dumped_pod(name, node_name, *, owner=None, app="web", labels=None, phase="Running", **spec):
    token = f"kube-api-access-{'bcdfg'[len(name) % 5]}{'2456789'[ord(name[-1]) % 7]}xzz"
    mount = {"volumeMounts": [{"name": token, "mountPath": "/var/run/secrets"}]}
    spec = template(app, container=mount, priority=0, enableServiceLinks=True, **spec)["spec"]
    spec["volumes"] = [*spec.get("volumes", ()), {"name": token, "projected": {"sources": []}}]
    status = {"phase": phase, "startTime": "2024-05-01T10:00:00Z", "hostIP": "***HIDDEN***"}
    labels = {"app": app, **(labels or {})}
    pod = document("v1", "Pod", name, labels=labels, spec=spec, status=status)
    pod["spec"]["nodeName"] = node_name
    pod["metadata"] |= {
        "uid": f"uid-{name}",
        "annotations": {"cni.projectcalico.org/podIP": name},
        "managedFields": [{"manager": name}],
    }
    if owner:
        kind, owner_name = owner.split("/")
        reference = {"kind": kind, "name": owner_name, "uid": "1", "controller": True}
        pod["metadata"]["ownerReferences"] = [reference]
    return pod
