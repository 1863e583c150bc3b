"""A fork that is given manifests and events gives what a run that had them from time 0 gives."""

from random import Random

import pytest

import simulation
from simulation.change import Change
from simulation.studies.check.proposal import read_proposal
from simulation.studies.rehearsal import Base, forking
from tests.support import gpus, karpenter, queues, random_scenarios, random_workloads
from tests.support.checks import image, job, with_spec
from tests.support.documents import budget, deployment, document, pod, pool, scenario, stream
from tests.support.random_clusters import autoscaled, cluster_of
from tests.support.random_dumps import dump_of


def busy(seed):
    kinds = {"workloads": random_workloads.WORKLOADS, "events": random_workloads.EVENTS}
    return random_scenarios.scenario_of(seed, span_s=300, **kinds)


def under_karpenter(seed):
    workloads = [each for each in cluster_of(seed) if each["kind"] != "NodePool"]
    return [*karpenter.types(), karpenter.node_pool(), *workloads]


def with_traffic(seed):
    """Arrivals come at the very moment of the change, and compete with it for room."""
    arriving = stream("ci", cpu=1, arrivals={"every": "5s"}, runtime="12s")
    return [pool(1), deployment("web", 2, cpu=1), arriving, scenario(seed=seed, until="5m")]


def with_gpus(seed):
    shares = deployment("web", 2)
    shares["spec"]["template"]["spec"] = gpus.gpu_template(0.3)["spec"]
    return [gpus.gpu_pool(2), shares, scenario(seed=seed, scheduler="fgd")]


def changes_to(documents, rng):
    kinds = ("Deployment", "StatefulSet")
    written = [
        {"apiVersion": "apps/v1", "kind": each["kind"], "spec": each["spec"]}
        | {"metadata": {"name": each["metadata"]["name"]}}
        for each in documents
        if each["kind"] in kinds
    ]
    old = rng.choice(written or [deployment("web")])
    target = f"{old['kind'].lower()}/{old['metadata']['name']}"
    limits = {"limits": [{"type": "Container", "default": {"memory": "64Mi"}}]}
    outage = {"at": 0, "fail": "nodes", "selector": f"{karpenter.ZONE}=a"}
    return [
        [image(old)],
        [deployment("new", 3, cpu=1), autoscaled("new", minReplicas=4, maxReplicas=5)],
        [with_spec(old, replicas=5), budget("new", minAvailable=1), job()],
        [document("v1", "LimitRange", "limits", spec=limits), image(old)],
        [old, scenario({"at": "1m", "scale": target, "replicas": 7})],
        [scenario(outage)],
        # The rest bear on the whole run.
        [scenario(outage, {"at": "9m", "recover": "nodes", "selector": outage["selector"]})],
        [pod("debug2", cpu=1)],
        [document("storage.k8s.io/v1", "StorageClass", "fast", provisioner="disk.example.com")],
        [*queues.queue("team"), queues.flavor("a"), queues.job("train", "team")],
    ]


def proposed(base, documents):
    return read_proposal(base.scenario, documents, namespace=None).change


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 3))
@pytest.mark.parametrize(
    "cluster", [cluster_of, busy, dump_of, under_karpenter, with_traffic, with_gpus]
)
def test_a_branch_is_the_run_from_time_0(cluster, seed, monkeypatch):
    documents = cluster(seed)
    base = Base(simulation.load(documents))
    changes = [proposed(base, each) for each in changes_to(documents, Random(seed))]

    forked = [base.rehearse(change, everything=True) for change in changes]
    monkeypatch.setattr(forking, "CAN_FORK", False)

    for change, outcome in zip(changes, forked, strict=True):
        assert outcome == base.rehearse(change, everything=True), change


@pytest.mark.parametrize("cluster", [cluster_of, dump_of, under_karpenter])
def test_workloads_and_policies_need_no_second_run(cluster):
    documents = cluster(1)
    changes = changes_to(documents, Random(1))
    base = Base(simulation.load([*documents, image(changes[0][0], 3)]))

    def is_forked(change):
        return base._run.simulation.can_continue_as(base.scenario_with(proposed(base, change)))

    assert list(map(is_forked, changes)) == [True] * 6 + [False] * 4


def test_the_owner_of_what_has_run_cannot_come_later():
    owned = deployment("web") | {"kind": "ReplicaSet"}
    reference = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "top", "controller": True}
    owned["metadata"]["ownerReferences"] = [reference]
    base = Base(simulation.load([pool(), owned]))

    later = base.scenario_with(proposed(base, [deployment("top")]))

    assert not base._run.simulation.can_continue_as(later)


def test_karpenter_buys_nothing_in_a_zone_that_a_rehearsal_has_lost():
    tied = [deployment(zone, 2, cpu=1, nodeSelector={karpenter.ZONE: zone}) for zone in "ab"]
    base = Base(simulation.load([*karpenter.types(), karpenter.node_pool(), *tied]))

    outcome = base.rehearse(Change(events=[{"fail": "nodes", "selector": f"{karpenter.ZONE}=a"}]))

    assert outcome["workloads"]["default/deployment/a"]["ready"] == 0
