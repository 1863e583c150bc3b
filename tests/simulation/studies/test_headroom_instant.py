"""Headroom is about the cluster at the time asked."""

from pathlib import Path
from random import Random

import pytest

import simulation
from simulation.studies.study import Runs, Trial
from tests.support.documents import deployment, document, pod, pool, scenario, simulate, stream
from tests.support.scheduling import REQUIRED, spread, term
from tests.support.studies import headroom, prepared

EXAMPLES = Path(__file__).parents[3] / "examples"
APART = {"affinity": {"podAntiAffinity": {REQUIRED: [term("web")]}}}
SLOW = [{"selector": "app=web", "startup": "5m"}]
TAINTED = pool(5, name="gpu", taints=["gpu:NoSchedule"])


def stateful(replicas, **options):
    return deployment("web", replicas, **options) | {"kind": "StatefulSet"}


def quota(pods):
    return document("v1", "ResourceQuota", "team", spec={"hard": {"pods": pods}})


@pytest.mark.parametrize(
    ("others", "events", "more"),
    [
        ([deployment("b", 4, cpu=1)], [{"at": "12m", "scale": "deploy/b", "replicas": 0}], 3),
        ([], [{"at": "360001ms", "delete": "node/general-0"}], 7),
        ([], [{"at": "6m", "scale": "nodepool/general", "replicas": 3}], 11),
        ([pool(2, name="late", at="7m")], [], 7),
        ([deployment("late", 4, cpu=1, at="7m")], [], 7),
        ([stream("late", cpu=1, arrivals={"every": "7m"})], [], 6),
        ([pod("job", cpu=3, runtime="7m")], [], 4),
    ],
    ids=["a scale", "a loss", "that instant", "a pool", "a workload", "an arrival", "an exit"],
)
def test_what_comes_later_is_left_out(others, events, more):
    settings = scenario(*events, behaviors=SLOW, until="1h")

    found = headroom(pool(2), stateful(1, cpu=1), *others, settings, target="sts/web", at="6m")

    assert found["more"] == more


def test_the_cluster_autoscaler_adds_nothing():
    growing = pool(1, autoscale={"min": 1, "max": 9})

    assert (
        headroom(growing, stateful(1, cpu=1), scenario(behaviors=SLOW), target="sts/web")["more"]
        == 3
    )


@pytest.mark.parametrize("settings", [{"podsPerSecond": 0.01}, {"bindingDelay": "1m"}])
def test_a_slow_scheduler_changes_nothing(settings):
    documents = deployment("web", 2, cpu=1), pod("job", cpu=3, runtime="1m"), scenario(**settings)

    assert headroom(pool(2), *documents, at="1s")["more"] == 3


@pytest.mark.parametrize(
    ("replicas", "more", "words"),
    [(3, 1, "beside its 3"), (4, 0, "beside"), (5, 0, "not even all")],
)
def test_replicas_that_are_yet_to_be_made_come_first(replicas, more, words):
    documents = pool(), stateful(replicas, cpu=1), scenario(behaviors=SLOW)

    found = headroom(*documents, target="sts/web", at="10s")

    assert (found["more"], words in found["sentence"]) == (more, True)


@pytest.mark.parametrize("binding", ["Immediate", "WaitForFirstConsumer"])
def test_each_member_gets_its_claim(binding):
    db = stateful(1, cpu=1)
    wanted = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"metadata": {"name": "data"}, "spec": wanted | {"storageClassName": "disk"}}
    db["spec"]["volumeClaimTemplates"] = [claim]
    disk = document(
        "storage.k8s.io/v1", "StorageClass", "disk", provisioner="x.io", volumeBindingMode=binding
    )
    three = document("v1", "ResourceQuota", "q", spec={"hard": {"persistentvolumeclaims": 3}})

    free, held = (headroom(pool(2), disk, db, *more, target="sts/web") for more in ([], [three]))

    assert (free["more"], held["more"], held["limit"]) == (7, 2, "a quota")


@pytest.mark.parametrize(("strategy", "more"), [("RollingUpdate", 5), ("Recreate", 4)])
def test_during_a_rollout_it_counts_pods_of_the_new_template(strategy, more):
    web = deployment("web", 2, cpu=1, container={"readinessProbe": {"tcpSocket": {"port": 80}}})
    web["spec"]["strategy"] = {"type": strategy}
    bigger = {"containers": [{"name": "main", "resources": {"requests": {"cpu": 2}}}]}
    patch = {"at": "10m", "patch": "deploy/web", "with": {"spec": {"template": {"spec": bigger}}}}
    settings = scenario(patch, behaviors=[SLOW[0] | {"shutdown": "20s"}])

    # Of 14 cpu, the old pods hold 2. The surge takes 2 more, or the two new replicas take 4.
    assert headroom(pool(cpu=14), web, settings, at="605s")["more"] == more


def test_a_workload_that_is_gone_by_then_has_none():
    gone = scenario({"at": "1m", "delete": "deploy/web"})

    found = headroom(pool(), deployment("web"), gone, at="2m")

    assert (found["more"], "has been deleted" in found["sentence"]) == (0, True)


@pytest.mark.parametrize(
    ("example", "target", "at", "more", "limit", "words"),
    [
        ("zone-outage.yaml", "sts/db", "20m", 0, "pod anti-affinity", "beside its 3"),
        ("release-day.yaml", "deploy/storefront", None, 0, "cpu", "4 pods of its rollout"),
        ("sizing", "sts/cache", None, 8, "pod anti-affinity", "beside its 4"),
    ],
)
def test_the_examples(example, target, at, more, limit, words):
    found = simulation.headroom(simulation.load(EXAMPLES / example), target=target, at=at)

    assert (found["more"], found["limit"], words in found["sentence"]) == (more, limit, True)


@pytest.mark.parametrize(
    ("documents", "limit"),
    [
        ([pool(2), deployment("web", cpu=3, **APART)], "cpu and pod anti-affinity"),
        (
            [pool(3), pool(name="big", cpu=8), deployment("web", cpu=3, **APART)],
            "pod anti-affinity",
        ),
        ([pool(), TAINTED, deployment("web", cpu=1)], "cpu"),
        ([TAINTED, deployment("web", 0)], "a taint"),
        ([pool(), quota(4), deployment("web", cpu=1)], "a quota and cpu"),
        ([pool(), quota(3), deployment("web", cpu=1)], "a quota"),
        ([pool(), deployment("web"), scenario({"at": 0, "cordon": "node/general-0"})], "a cordon"),
    ],
)
def test_the_limit_is_one_whose_removal_would_help(documents, limit):
    assert headroom(*documents)["limit"] == limit


def test_of_several_peaks_the_one_with_the_least_room_counts():
    steps = ("10m", "web", 7), ("20m", "web", 1), ("30m", "other", 8), ("40m", "other", 0)
    events = [{"at": at, "scale": f"deploy/{name}", "replicas": n} for at, name, n in steps]

    found = headroom(
        pool(2, labels={"for": "web"}),
        pool(8, name="large", labels={"for": "other"}),
        deployment("web", cpu=1, nodeSelector={"for": "web"}),
        deployment("other", 0, cpu=4, nodeSelector={"for": "other"}),
        scenario(*events),
    )

    assert (found["more"], found["at_seconds"]) == (1, 600)


def test_an_image_that_comes_later_is_not_called_unused():
    release = {"at": "10m", "setImage": "deploy/web", "image": "web:2"}
    settings = scenario(release, images=[{"name": "web:2", "pullTime": 1}])

    assert headroom(pool(), deployment("web", cpu=1), settings, at="5m")["warnings"] == []


def test_a_refusal_that_has_no_name_is_said_once():
    found = headroom(pool(), deployment("web", cpu=1, nodeName="general-0"))

    assert (found["more"], found["sentence"].count("refuses it")) == (3, 1)


def test_a_study_that_the_first_release_began_goes_on():
    study = prepared("headroom", [pool(), deployment("web", cpu=1)], target="deploy/web")
    old = {"peak_ms": 0, "replicas": 1, "placed": 0, "limit": None, "refusal": None, "warnings": []}
    kept = {"as it is": old, "until 0s": old}
    scaled = simulate(pool(), deployment("web", 257, cpu=1), until="1s")
    under_way = Trial("256 more replicas for 1s", changes={"at_ms": 1, "replicas": 257})
    kept[under_way.name] = study.keep(under_way, scaled.summary().to_dict(), scaled)

    (trial,) = study.advance(Runs(kept)).wanted
    step = study.advance(Runs(kept | {trial.name: study.run_trial(trial)}))

    assert (step.wanted, step.answer["more"]) == ([], 3)


@pytest.mark.parametrize("seed", range(25))
def test_it_agrees_with_scaling_at_that_instant(seed):
    rng = Random(seed)
    rule = rng.choice([{}, {}, APART, {"topologySpreadConstraints": spread("web")}])
    web = deployment("web", rng.randint(0, 3), cpu=rng.choice(["300m", "700m", 1, 2]), **rule)
    if rng.random() < 0.5:
        web["kind"], web["spec"]["podManagementPolicy"] = "StatefulSet", "Parallel"
    target, at_s = f"{web['kind'].lower()}/web", rng.randint(1, 900)
    documents = [
        pool(rng.randint(3, 6), zones=["a", "b", "c"], bootTime="1m"),
        web,
        deployment("other", rng.randint(0, 5), cpu=1),
        stream("job", cpu="800m", arrivals={"every": "70s"}, runtime="3m", until="20m"),
        *[quota(rng.randint(10, 20))] * (rng.random() < 0.3),
    ]
    events = [
        {"at": f"{rng.randint(1, 900)}s", **action}
        for action in (
            {"scale": "deploy/other", "replicas": rng.randint(0, 8)},
            {"scale": "nodepool/general", "replicas": 7},
            {rng.choice(["fail", "cordon"]): "node/general-1"},
        )
    ]

    def all_are_placed(replicas):
        when = f"{at_s * 1000 + 1}ms"
        scale = {"at": when, "scale": target, "replicas": replicas}
        pods = simulate(*documents, scenario(*events, scale), until=when).get(
            "pods", None, "app=web"
        )
        counted = [
            each
            for each in pods
            if web["kind"] == "StatefulSet" or "deletionTimestamp" not in each["metadata"]
        ]
        return sum("nodeName" in each["spec"] for each in counted) == replicas

    found = headroom(*documents, scenario(*events), target=target, at=f"{at_s}s")

    most = found["replicas"] + found["more"]
    assert all_are_placed(most) == ("not even all" not in found["sentence"])
    assert not all_are_placed(most + 1)
