"""A dump that is left alone for a day changes nothing."""

import random

import pytest

from simulation import load, run
from simulation.loading import freeze, thaw
from tests.support.dumped_workloads import (
    ago,
    is_ready,
    live_node,
    workload,
)
from tests.support.random_dumps import NODES, UNSCHEDULABLE, dump_of, unbound_claim


def standing(pods):
    return {
        each["metadata"]["name"]: (
            each["spec"].get("nodeName"),
            each["status"]["phase"],
            each["status"].get("reason"),
            is_ready(each),
            "deletionTimestamp" in each["metadata"],
        )
        for each in pods
    }


@pytest.mark.parametrize("seed", range(20))
def test_no_pod_is_made_moved_or_healed(seed):
    dump = dump_of(seed)
    pods = standing(each for each in dump if each["kind"] == "Pod")
    loaded = load(dump)

    result = run(thaw(freeze(loaded)) if seed % 2 else loaded, until="24h")

    for at in ("0s", "7m", "24h"):
        assert standing(result.get("pods", at=at)) == pods


@pytest.mark.parametrize(("age", "phase"), [(5, "Bound"), (600, "Pending")])
def test_a_pending_claim_is_provisioned_only_if_it_is_new(age, phase):
    storage_class, claim, *_ = unbound_claim(random.Random(0), "data")
    storage_class["provisioner"] = "disk.example.com"
    claim["metadata"]["creationTimestamp"] = ago(age)

    (found,) = run(load([*NODES, storage_class, claim])).get("pvc")

    assert found["status"]["phase"] == phase


def test_a_pending_pod_that_fits_is_placed_with_a_word():
    status = UNSCHEDULABLE | {"conditions": [{"type": "PodScheduled", "status": "False"}]}
    host = live_node("n1")
    host["metadata"]["uid"] = "uid-n1"

    summary = run(load([host, *workload("Deployment", "web", [(None, status)])])).summary()

    assumed = {each["name"]: each["objects"] for each in summary.to_dict()["assumptions"]}
    assert assumed["pending pods"] == ["default/deployment/web"]
