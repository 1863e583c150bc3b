import jsonschema
import pytest

from simulation import load
from simulation.loading import json_schema
from simulation.model.taints import Taint
from simulation.model.workloads import Every, Fixed, LogNormal, Poisson
from tests.support.documents import deployment, document, pod, pool, scenario, stream
from tests.support.inputs import problem, read

CLUSTER = [pool(3), deployment("web", namespace="shop"), stream("ci", count=5)]
EVERYTHING = scenario(
    {"at": "5m", "scale": "deploy/web", "replicas": 4},
    {"at": 60, "taint": "nodes", "selector": "a in (b,c)", "taints": ["k=v:NoExecute", "old-"]},
    {"at": "1m", "label": "node/general-2", "labels": {"gone": None}},
    {"at": "1m", "patch": "deployment.apps/web", "with": {"spec": {"paused": True}}},
    {"at": "1m", "delete": "pod/ci-4", "gracePeriod": 0},
    {"at": "1m", "fail": "nodepool/general", "notReady": True},
    until="1h30m",
    start="2030-01-01T09:00:00+09:00",
    queue="fifo",
    podsPerSecond=50,
    bindingDelay="20ms",
    podSubnet="10.1.0.0/16",
    autoscaler={"unneededTime": "5m"},
    behaviors=[
        {"selector": {"matchLabels": {"app": "web"}}, "startup": "never", "usage": {"cpu": 1}}
    ],
    images=[{"name": "web:1", "pullTime": "40s", "size": "1Gi"}],
    loads=[{"target": "deployment/web", "curve": [{"at": "1h", "usage": {"cpu": 8}}]}],
    expect=[{"metric": 'workloads["shop/deployment/web"].ready_min', "atLeast": 1}],
)


def test_a_scenario_sets_everything():
    loaded = load([*CLUSTER, EVERYTHING])
    settings = loaded.settings
    scale, taint, label, patch, delete, fail = settings.events

    assert loaded.warnings == ()
    assert (settings.until_ms, settings.queue, settings.binding_delay_ms) == (5_400_000, "fifo", 20)
    assert (settings.pods_per_second, settings.pod_cidr) == (50, "10.1.0.0/16")
    assert settings.autoscaler.unneeded_ms == 300_000
    assert (settings.behaviors[0].startup_ms, settings.images[0].size_bytes) == ("never", 2**30)
    assert settings.loads[0].points == ((3_600_000, {"cpu": 8000}),)
    assert (str(scale.target), scale.replicas) == ("deployment/web", 4)
    assert (taint.at_ms, str(taint.target)) == (60_000, "nodes a in (b,c)")
    assert taint.add_taints == (Taint("k", "NoExecute", "v"),)
    assert taint.remove_taints == (Taint("old", ""),)
    assert (label.labels, patch.patch) == ({"gone": None}, {"spec": {"paused": True}})
    assert (delete.grace_ms, fail.not_ready) == (0, True)


@pytest.mark.parametrize(
    ("spec", "arrivals", "runtime"),
    [
        ({"arrivals": {"every": "10s"}, "runtime": 300}, Every(10_000), Fixed(300_000)),
        (
            {
                "arrivals": {"poisson": {"perMinute": 30}},
                "runtime": {"lognormal": {"median": "1s", "p95": "3s"}},
            },
            Poisson(30),
            LogNormal(1000, 3000),
        ),
    ],
)
def test_streams(spec, arrivals, runtime):
    found = read([stream("ci", **spec)])

    assert (found.arrivals, found.runtime) == (arrivals, runtime)


def event(**fields):
    return scenario({"at": "1m", **fields})


def expects(metric):
    return scenario(expect=[{"metric": metric, "atMost": 1}])


@pytest.mark.parametrize(
    ("manifest", "field", "words"),
    [
        pytest.param(
            pool(name="p", zone=["a"]), "spec.zone", "Did you mean zones?", id="a misspelt field"
        ),
        pytest.param(
            pool(name="p", autoscale={"max": 3, "minimum": 1}),
            "spec.autoscale.minimum",
            "Did you mean min?",
            id="a misspelt inner field",
        ),
        pytest.param(pool(name="p") | {"count": 1}, "count", "under spec", id="a field above spec"),
        pytest.param(
            pool(True, name="p"),
            "spec.count",
            "whole number, not true",
            id="a count that is a boolean",
        ),
        pytest.param(
            pool(name="p", memory="512m"), "spec.allocatable.memory", "512Mi", id="millibytes"
        ),
        pytest.param(
            pool(name="p", taints=[{"key": "a"}]),
            "spec.taints[0].effect",
            "NoSchedule",
            id="a taint without effect",
        ),
        pytest.param(stream("s"), "spec.count", "required", id="endless pods at once"),
        pytest.param(
            stream("s", arrivals={"every": 0}),
            "spec.arrivals.every",
            "1ms or more",
            id="no interval",
        ),
        pytest.param(
            stream("s", count=1, runtime="long"),
            "spec.runtime",
            "not a duration",
            id="a bad runtime",
        ),
        pytest.param(
            stream("s", count=1, runtime={}), "spec.runtime", "exactly one of", id="no distribution"
        ),
        pytest.param(scenario(queue="lifo"), "spec.queue", "'fifo'", id="an unknown queue"),
        pytest.param(
            event(drian="node/general-0"),
            "spec.events[0].drian",
            "Did you mean drain?",
            id="a misspelt action",
        ),
        pytest.param(
            event(scale="deployment/web"),
            "spec.events[0].replicas",
            "required with scale",
            id="a missing argument",
        ),
        pytest.param(
            event(cordon="nodes", replicas=1),
            "spec.events[0].replicas",
            "does not go with",
            id="a stray argument",
        ),
        pytest.param(
            event(drain="deployment/web"),
            "spec.events[0].drain",
            "applies to node",
            id="the wrong kind",
        ),
        pytest.param(
            event(fail="node"), "spec.events[0].fail", "node/NAME", id="a singular without a name"
        ),
        pytest.param(
            event(restart="deployment/wbe"),
            "spec.events[0].restart",
            "Did you mean deployment/web?",
            id="a target that never exists",
        ),
        pytest.param(
            event(restart="deployment/web", namespace="x"),
            "spec.events[0].restart",
            "it is in shop",
            id="the wrong namespace",
        ),
        pytest.param(
            event(drain="node/general-3"),
            "spec.events[0].drain",
            "has 3 nodes",
            id="past the pool's end",
        ),
        pytest.param(
            event(delete="pod/ci-5"),
            "spec.events[0].delete",
            "never exists",
            id="past the stream's end",
        ),
        pytest.param(
            event(setImage="deploy/web", image="a", container="x"),
            "spec.events[0].container",
            "it has main",
            id="no such container",
        ),
        pytest.param(
            event(patch="deploy/web", **{"with": {"spec": {"replicas": -1}}}),
            "spec.events[0].with.spec.replicas",
            "from 0",
            id="a patch that would be refused",
        ),
        pytest.param(
            expects("wait_second.p95"),
            "spec.expect[0].metric",
            "wait_seconds",
            id="an unknown figure",
        ),
        pytest.param(
            expects('workloads["shop/deployment/wbe"].ready_min'),
            "spec.expect[0].metric",
            "shop/deployment/web",
            id="an unknown workload",
        ),
        pytest.param(
            document("v1", "Node", "general-1"),
            "metadata.name",
            "also a node of",
            id="a node that a pool makes too",
        ),
    ],
)
def test_mistakes(manifest, field, words):
    found = problem([*CLUSTER, manifest])

    assert found.field == field
    assert words in found.message


def test_a_target_may_be_made_during_the_run():
    grow = {"at": 1, "scale": "nodepool/general", "replicas": 9}
    later = [{"at": 2, "drain": "node/general-8"}, {"at": 2, "delete": "pod/web-abc-xyz"}]

    assert len(load([*CLUSTER, scenario(grow, *later)]).settings.events) == 3


def test_a_target_must_exist_by_then():
    found = problem([pool(), pod("p", at="5m"), event(delete="pod/p")])

    assert found.message == "pod/p does not exist until 5m"


def test_half_an_input_may_name_the_other_half():
    assert load([event(drain="node/general-0")], partial=True).warnings == ()


def test_there_is_one_scenario_at_most():
    assert problem([scenario(), scenario()]).reason == "FieldValueDuplicate"


def test_of_an_object_given_twice_at_one_time_the_later_wins():
    loaded = load([pool(1), pool(2), pool(3, at="1m")])

    assert [each.count for each in loaded.objects] == [2, 3]
    assert "twice" in loaded.warnings[0]


def test_the_schema_agrees_with_the_loader():
    jsonschema.Draft202012Validator.check_schema(json_schema())
    is_valid = jsonschema.Draft202012Validator(json_schema()).is_valid
    timed = stream("s", arrivals={"every": "1m"}, runtime="5m")

    assert all(map(is_valid, [*CLUSTER, EVERYTHING, timed, pool(taints=["a:NoSchedule"])]))
    wrong = [pool(zone="a"), pool(-1), scenario(until="soon"), event(drian="nodes")]
    assert not any(map(is_valid, wrong))
