from dataclasses import asdict

import pytest

import simulation
from simulation.cluster.admission import Admission
from simulation.cluster.controllers.workloads.daemon_pods import pinned_to
from simulation.loading import read_pod_spec, read_sibling, read_variant
from simulation.model.errors import InvalidInput
from simulation.model.objects import merge_patch
from tests.support.documents import pod, template

SPREAD = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
BY_SHARD = {"labelSelector": {}, "matchLabelKeys": ["shard"]}
CLAIM = {"name": "data", "persistentVolumeClaim": {"claimName": "data-0"}}


@pytest.mark.parametrize("spec", [{}, {"topologySpreadConstraints": [SPREAD | BY_SHARD]}])
@pytest.mark.parametrize(
    "patch",
    [
        pytest.param({"metadata": {"labels": {"shard": "1"}}}, id="a label"),
        pytest.param({"spec": {"hostname": "db-0", "volumes": [CLAIM]}}, id="a claim"),
        pytest.param(pinned_to("node-1"), id="a node"),
        pytest.param(
            {"metadata": {"ownerReferences": [{"kind": "Job", "name": "a", "controller": True}]}},
            id="an owner",
        ),
        pytest.param({"metadata": {"annotations": {"kubesim/runtime": "5s"}}}, id="a runtime"),
        pytest.param({"spec": {"priority": 5}}, id="anything else"),
    ],
)
def test_a_variant_is_what_a_full_reading_gives(spec, patch):
    base = template("web", **spec)
    manifest = merge_patch(base, patch)

    variant = read_variant(read_pod_spec(base), manifest, patch)

    assert asdict(variant) == asdict(read_pod_spec(manifest)) != asdict(read_pod_spec(base))


@pytest.mark.parametrize("spec", [{}, {"topologySpreadConstraints": [SPREAD | BY_SHARD]}])
@pytest.mark.parametrize("is_controller", [True, False])
def test_a_sibling_is_what_a_full_reading_gives(spec, is_controller):
    base = template("web", **spec)
    owners = [
        {"kind": "Tool", "name": "a"},
        {"apiVersion": "batch/v1", "kind": "Job", "name": "b", "controller": is_controller},
    ]
    labels = {"shard": "1", "scheduling.x-k8s.io/pod-group": "b"}
    manifest = merge_patch(base, {"metadata": {"labels": labels, "ownerReferences": owners}})

    assert asdict(read_sibling(read_pod_spec(base), manifest)) == asdict(read_pod_spec(manifest))


def pin(node, **more):
    return merge_patch(pinned_to(node)["spec"], {"affinity": more})


def last_as_read(*specs):
    """The last pod's template, as it is admitted after the others, or what is wrong with it."""
    pods = [merge_patch(pod("db"), {"spec": spec}) for spec in specs]
    for each, name in zip(reversed(pods), ("last", "first"), strict=False):
        each["metadata"]["name"] = name
    try:
        scenario = simulation.load(pods, partial=True)
    except InvalidInput as error:
        return [(each.field, each.message) for each in error.problems]
    admission = Admission()
    *_, admitted = (admission.admit(each.template) for each in scenario.objects)
    return str(admitted.manifest), asdict(admitted.spec), scenario.warnings


@pytest.mark.parametrize(
    ("first", "last"),
    [
        pytest.param({"hostname": "db-0"}, {"hostname": "db-1"}, id="a hostname"),
        pytest.param({"volumes": [{"name": "tmp"}]}, {"volumes": [CLAIM]}, id="a claim"),
        pytest.param(
            {"volumes": [CLAIM]},
            {"volumes": [{"name": "a", "csi": {"volumeAttributes": {"password": "hunter2"}}}]},
            id="a password",
        ),
        pytest.param({"volumes": [CLAIM]}, {"volumes": [{"name": 1}]}, id="a bad volume"),
        pytest.param(pin("a"), pin("b"), id="a node"),
        pytest.param(pin("a"), pin("b", nodeAfinity={"a": 1}), id="a misspelling"),
        pytest.param(pin("a"), {"affinity": 5}, id="a bad affinity"),
    ],
)
def test_a_pod_is_read_and_admitted_after_a_similar_one_as_it_is_alone(first, last):
    assert last_as_read(first, last) == last_as_read(last)
