import pytest

import simulation
from tests.support.documents import budget, deployment, document, pod, pool, scenario, summary
from tests.support.workloads import workload

WEB = "default/deployment/web"
ONE_BY_ONE = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
RESTART = {"at": 600, "restart": "deployment/web"}
DRAIN = {"at": 600, "drain": "node/general-0"}
QUICK = {"startup": 20, "shutdown": 10}


def operations(*documents, events=(), behaviors=(QUICK,), **settings):
    return summary(*documents, scenario(*events, behaviors=list(behaviors), **settings))[
        "operations"
    ]


def course(operation):
    return tuple(operation[f"{each}_seconds"] for each in ("started", "ended", "blocked"))


def causes(operation):
    return [(each["reason"], each["object"], each["seconds"]) for each in operation["blocked_by"]]


def test_starting_and_scaling_a_workload_are_not_operations():
    scale = {"at": 600, "scale": "deployment/web", "replicas": 5}

    assert operations(pool(), deployment("web", 2), events=[scale]) == []


def test_a_drain_ends_when_its_pods_have_gone():
    assert operations(pool(2), deployment("web", 2), events=[DRAIN]) == [
        {
            "kind": "drain",
            "target": "node/general-0",
            "state": "finished",
            "started_seconds": 600,
            "duration_seconds": 10,
            "assumed": [],
            "deleted_nodes": [],
            "ended_seconds": 610,
            "blocked_seconds": 0,
            "blocked_by": [],
        }
    ]


def test_a_budget_that_held_up_a_drain_is_named_although_that_cleared():
    documents = [pool(), pool(name="spare", at=300), deployment("web", 3)]

    (drain,) = operations(*documents, budget("web", maxUnavailable=1), events=[DRAIN])

    # The second and third evictions each wait 20 s for a replacement. The last pod stops in 10 s.
    assert course(drain) == (600, 650, 40)
    assert causes(drain) == [("PodDisruptionBudget", "default/poddisruptionbudget/web", 40)]
    assert drain["blocked_by"][0]["pod"].startswith("default/web-")


@pytest.mark.parametrize(
    ("later", "state", "blocked_seconds"),
    [([], "blocked", 400), ([{"at": 700, "uncordon": "node/general-0"}], "cancelled", 100)],
)
def test_a_drain_that_does_not_finish(later, state, blocked_seconds):
    documents = [pool(), deployment("web"), budget("web", minAvailable=1)]

    (drain,) = operations(*documents, events=[DRAIN, *later], until=1000)

    assert (drain["state"], course(drain)) == (state, (600, None, blocked_seconds))


def test_a_drain_of_a_failed_node_waits_for_it():
    events = [
        {"at": 590, "fail": "node/general-0"},
        DRAIN,
        {"at": 900, "recover": "node/general-0"},
    ]

    (drain,) = operations(pool(), deployment("web"), events=events)

    assert (course(drain), causes(drain)) == (
        (600, 900, 300),
        [("NodeDown", "node/general-0", 300)],
    )


def test_the_drain_of_a_pool_is_one_operation():
    every = {"at": 600, "drain": "nodepool/general"}
    pods = [pod(f"p{n}", nodeName=f"general-{n}") for n in range(3)]

    (drain,) = operations(pool(3), *pods, events=[every])

    assert (drain["target"], course(drain)) == ("nodepool/general", (600, 630, 0))


@pytest.mark.parametrize(
    ("kind", "fields", "seconds"),
    [
        pytest.param("Deployment", {"replicas": 3, "strategy": ONE_BY_ONE}, 3 * 20),
        pytest.param("Deployment", {"replicas": 3, "strategy": {"type": "Recreate"}}, 10 + 20),
        pytest.param("StatefulSet", {"replicas": 3}, 3 * (10 + 20)),
        pytest.param("StatefulSet", {"replicas": 3, "minReadySeconds": 5}, 3 * (10 + 20 + 5)),
        pytest.param("DaemonSet", {}, 3 * (10 + 20)),
    ],
)
def test_a_rollout_ends_when_its_last_pod_is_available(kind, fields, seconds):
    restart = {"at": 600, "restart": f"{kind.lower()}/web"}

    (rollout,) = operations(pool(3), workload(kind, "web", **fields), events=[restart])

    assert (rollout["kind"], rollout["target"]) == ("rollout", f"default/{kind.lower()}/web")
    assert course(rollout) == (600, 600 + seconds, 0)


def test_a_rollout_that_takes_no_time_is_listed():
    (rollout,) = operations(pool(), deployment("web", 3), events=[RESTART], behaviors=[])

    assert course(rollout) == (600, 600, 0)


def test_a_rollout_is_blocked_until_a_node_comes():
    documents = [pool(), pool(name="late", at=780), deployment("web", cpu=3)]

    (rollout,) = operations(*documents, events=[RESTART])

    assert (course(rollout), causes(rollout)) == ((600, 800, 180), [("Unschedulable", WEB, 180)])
    assert "Insufficient cpu" in rollout["blocked_by"][0]["message"]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet", "DaemonSet"])
@pytest.mark.parametrize(
    ("image", "reason", "noticed_after"),
    [
        ("typo:1", "ImagePullBackOff", 0),
        ("mute:1", "NotReady", 0),
        ("sick:1", "NotReady", 0),
        ("bad:1", "CrashLoopBackOff", 15),
    ],
)
def test_a_bad_image_blocks_a_rollout_until_a_later_one_cancels_it(
    kind, image, reason, noticed_after
):
    target = f"{kind.lower()}/web"
    events = [
        {"at": at, "setImage": target, "image": to} for at, to in ((600, image), (9000, "web:2"))
    ]
    behaviors = [
        QUICK | {"shutdown": 0},
        {"image": "mute:1", "startup": "never"},
        {"image": "sick:1", "unhealthyAfter": 10},
        {"image": "bad:1", "runtime": 5, "exitCode": 1},
    ]
    images = [{"name": "typo:1", "missing": True}]
    probed = workload(kind, "web", container={"readinessProbe": {"tcpSocket": {"port": 80}}})

    bad, _ = operations(pool(), probed, events=events, behaviors=behaviors, images=images)

    assert (bad["state"], bad["ended_seconds"]) == ("cancelled", None)
    assert causes(bad) == [(reason, f"default/{target}", 8400 - noticed_after)]


def test_a_quota_blocks_the_surge():
    quota = document("v1", "ResourceQuota", "pods", spec={"hard": {"pods": 1}})

    (rollout,) = operations(pool(), quota, deployment("web"), events=[RESTART], until=1000)

    assert (rollout["state"], causes(rollout)) == ("blocked", [("FailedCreate", WEB, 400)])


def test_a_pause_blocks_a_rollout():
    pause, resume = (
        {"at": at, "patch": "deployment/web", "with": {"spec": {"paused": paused}}}
        for at, paused in ((500, True), (700, False))
    )

    (rollout,) = operations(pool(), deployment("web"), events=[pause, RESTART, resume])

    assert (course(rollout), causes(rollout)) == ((600, 720, 100), [("DeploymentPaused", WEB, 100)])


def test_a_journal_from_before_operations_does_not_claim_that_there_were_none():
    chunks = list(simulation.Simulation(simulation.load([pool(), scenario(DRAIN)])))
    del chunks[0].values[0]["has_operations"]

    assert simulation.Result(chunks).summary().to_dict()["operations"] is None


def test_a_drain_whose_node_is_deleted_while_it_is_blocked_did_not_finish():
    documents = pool(2), deployment("web", 2), budget("web", minAvailable=2)
    (drain,) = operations(*documents, events=[DRAIN, {"at": 900, "delete": "node/general-0"}])

    assert (drain["state"], course(drain)) == ("cancelled", (600, None, 300))
    assert (drain["duration_seconds"], drain["deleted_nodes"]) == (300, ["general-0"])


@pytest.mark.parametrize(
    ("kind", "event", "given", "assumed"),
    [
        ("Deployment", DRAIN, {}, ["startup", "shutdown"]),
        ("Deployment", DRAIN, {"startup": 20}, ["shutdown"]),
        ("Deployment", DRAIN, QUICK, []),
        ("Deployment", RESTART, {}, ["startup"]),
        ("StatefulSet", {"at": 600, "restart": "statefulset/web"}, {"startup": 20}, ["shutdown"]),
    ],
)
def test_an_operation_names_the_assumed_times_that_it_waited_for(kind, event, given, assumed):
    documents = pool(2), workload(kind, "web", replicas=4), budget("web", maxUnavailable=1)
    (operation,) = operations(*documents, events=[event], behaviors=[given] if given else [])

    assert operation["assumed"] == assumed
