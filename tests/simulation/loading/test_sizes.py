"""What is counted before a run is what the run makes: one pod fewer in the limit refuses it."""

import pytest

import simulation
from simulation import InvalidInput, Limits, load
from tests.support.documents import document, pool, scenario, stream, template

TAINT = {"key": "gpu", "effect": "NoSchedule"}
TICKING = stream("s", arrivals={"every": "1s"}, runtime="1s")


def daemon_set(name="agent", *, at=None, **pod_spec):
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template(name, **pod_spec)}
    return document("apps/v1", "DaemonSet", name, at=at, spec=spec)


def cron_job(schedule, *, at=None, job=None, **spec):
    pods = template("report", restartPolicy="Never")
    spec |= {"schedule": schedule, "jobTemplate": {"spec": {"template": pods, **(job or {})}}}
    return document("batch/v1", "CronJob", "report", at=at, spec=spec)


def node(name, **labels):
    status = {"allocatable": {"cpu": 4, "memory": "8Gi", "pods": 110}}
    return document("v1", "Node", name, labels=labels, status=status)


def scaled(at, count):
    return {"at": at, "scale": "nodepool/general", "replicas": count}


CASES = {
    "a stream": ([pool(), TICKING], "99500ms", 100),
    "a stream that is deleted": (
        [pool(), TICKING, scenario({"at": "9500ms", "delete": "podstream/s"})],
        "3650d",
        10,
    ),
    "a stream whose Scenario is longer than the run": (
        [pool(), TICKING, scenario(until="3650d")],
        "9500ms",
        10,
    ),
    "DaemonSets": ([pool(5), daemon_set("a"), daemon_set("b")], None, 10),
    "a DaemonSet and taints": (
        [
            pool(5),
            pool(7, name="gpu", taints=[TAINT]),
            daemon_set("a"),
            daemon_set("b", tolerations=[{"operator": "Exists"}]),
        ],
        None,
        17,
    ),
    "a DaemonSet in one zone": (
        [pool(7, zones=["a", "b"]), daemon_set(nodeSelector={"topology.kubernetes.io/zone": "b"})],
        None,
        3,
    ),
    "a DaemonSet on some Nodes": (
        [node("a", x="1"), node("b", x="1"), node("c"), daemon_set(nodeSelector={"x": "1"})],
        None,
        2,
    ),
    "a pool that is scaled up": ([pool(2), daemon_set(), scenario(scaled("1m", 9))], None, 9),
    "a pool that is scaled after the end": (
        [pool(2), daemon_set(), scenario(scaled("1h", 9))],
        "5m",
        2,
    ),
    "a pool that has shrunk": (
        [pool(9), daemon_set(at="1h"), scenario(scaled("1m", 2))],
        None,
        2,
    ),
    "a pool that may grow": ([pool(3, autoscale={"min": 3, "max": 900}), daemon_set()], None, 3),
    "a CronJob with no until": ([pool(), cron_job("7 * * * *")], None, 24),
    "a CronJob of several pods": (
        [pool(), cron_job("*/10 * * * *", at="15m", job={"parallelism": 3})],
        "65m",
        15,
    ),
    "a CronJob on some days": ([pool(), cron_job("30 6,18 1,15 * *")], "40d", 6),
    "a CronJob that is suspended later": (
        [
            pool(),
            cron_job("* * * * *"),
            scenario({"at": "330s", "patch": "cronjob/report", "spec": {"suspend": True}}),
        ],
        "30d",
        5,
    ),
}


@pytest.mark.parametrize(("documents", "until", "pods"), CASES.values(), ids=CASES)
def test_the_limit_is_met_exactly(documents, until, pods):
    at_the_limit = load(documents, limits=Limits(pods=pods), until=until)
    assert simulation.run(at_the_limit, until=until).summary().to_dict()["pods"]["total"] == pods

    with pytest.raises(InvalidInput, match="KUBESIM_MAX_PODS"):
        load(documents, limits=Limits(pods=pods - 1), until=until)


@pytest.mark.parametrize(
    "workload",
    [
        daemon_set(nodeSelector={"kubernetes.io/hostname": "general-0"}),
        daemon_set(nodeName="general-0"),
        cron_job("* * * * *", suspend=True),
        cron_job("* * * * *", concurrencyPolicy="Forbid"),
    ],
)
def test_what_may_stay_under_the_limit_loads(workload):
    assert load([pool(50), workload], limits=Limits(pods=5)).objects


def test_a_run_is_refused_an_until_that_passes_the_limit():
    loaded = load([pool(), TICKING, scenario(until="1m")], limits=Limits(pods=1000))

    with pytest.raises(InvalidInput, match=r"default/podstream/s: .* 3,600 pods by 1h"):
        simulation.run(loaded, until="1h")
