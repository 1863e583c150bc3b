import pytest

from tests.support.documents import pod, pool, scenario, simulate
from tests.support.pod_status import assert_course, glance

PRE_STOP = {"lifecycle": {"preStop": {"sleep": {"seconds": 8}}}}
DELETE = {"at": 10, "delete": "pod/p"}


@pytest.mark.parametrize(
    ("options", "behavior", "gone_ms"),
    [
        pytest.param({}, {}, 40_000, id="it holds its place for 30 s"),
        pytest.param({"terminationGracePeriodSeconds": 5}, {}, 15_000, id="or for its own period"),
        pytest.param({}, {"shutdown": "2500ms"}, 12_500, id="or for a shorter shutdown"),
        pytest.param({}, {"shutdown": 90}, 40_000, id="but not for a longer one"),
        pytest.param({"container": PRE_STOP}, {"shutdown": 2}, 20_000, id="preStop comes first"),
        pytest.param({"container": PRE_STOP}, {"shutdown": 25}, 40_000, id="within the period"),
        pytest.param({"runtime": 25}, {}, 25_000, id="it goes when it exits"),
        pytest.param({"runtime": 25}, {"usage": {"cpu": 1}}, 25_000, id="with usage too"),
        pytest.param({"runtime": 25, "restartPolicy": "Always"}, {}, 25_000, id="and no restart"),
    ],
)
def test_a_deleted_pod_holds_its_place_until_it_is_gone(options, behavior, gone_ms):
    behaviors = [{"selector": "app=p", **behavior}] if behavior else []
    pods = pod("p", cpu=1, **options), pod("next", cpu=1, at=1)
    again = DELETE | {"at": 11}

    result = simulate(pool(cpu=1), *pods, scenario(DELETE, again, behaviors=behaviors))

    assert_course(result, "p", {0: "Running ready", 10_000: "terminating", gone_ms: "gone"})
    assert_course(result, "next", {1000: "Pending", gone_ms: "Running ready"})


@pytest.mark.parametrize(
    ("made", "settings"),
    [
        pytest.param(pod("p", terminationGracePeriodSeconds=0), {}, id="with no grace period"),
        pytest.param(pod("p", cpu=99), {}, id="pending"),
        pytest.param(pod("p"), {"images": [{"name": "p:1", "pullTime": 60}]}, id="pulling"),
        pytest.param(pod("p", runtime=5, restartPolicy="Always"), {}, id="backing off"),
    ],
)
def test_a_pod_with_nothing_to_wait_for_goes_at_once(made, settings):
    result = simulate(pool(), made, scenario(DELETE, **settings))

    assert glance(result, "p", 9999) not in ("gone", "terminating")
    assert glance(result, "p", 10_000) == "gone"


def test_a_finished_pod_keeps_its_outcome():
    result = simulate(pool(), pod("p", runtime=5), scenario(DELETE))

    counts = result.summary().to_dict()["pods"]
    assert (counts["succeeded"], counts["deleted"]) == (1, 0)


@pytest.mark.parametrize(
    ("at_ms", "state", "status"),
    [
        pytest.param(9999, "running", "Ok", id="the last instant running"),
        pytest.param(10_000, "terminating", "Deleted", id="the first terminating"),
        pytest.param(39_999, "terminating", "Deleted", id="the last terminating"),
        pytest.param(40_000, "deleted", "Deleted", id="the end of the grace period"),
    ],
)
def test_python_can_ask_how_a_deleted_pod_stands(at_ms, state, status):
    asked = simulate(pool(), pod("p"), scenario(DELETE)).pod("p", f"{at_ms}ms")

    states = "running", "terminated", "terminating", "deleted", "failed_to_start"
    assert [each for each in states if getattr(asked, each)] == [state]
    assert asked.metrics()["status"] == status
