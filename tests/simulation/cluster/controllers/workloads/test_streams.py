import pytest

from simulation import SimulationError
from tests.support.documents import document, names, pod, pool, scenario, simulate, stream, summary

URGENT = document("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000)


def creation_times(result):
    return {each["metadata"]["name"]: each["metadata"]["creationTimestamp"] for each in result}


def test_pods_are_made_as_they_arrive_and_until_is_exclusive():
    result = simulate(pool(), stream("ci", until="30s", arrivals={"every": "10s"}, at="1m"))

    assert names(result.get("pods", at="59s")) == []
    assert names(result.get("pods", at="70s")) == ["ci-0", "ci-1"]
    assert names(result.get("pods")) == ["ci-0", "ci-1", "ci-2"]


def test_pods_wait_run_finish_and_free_their_node():
    figures = summary(pool(cpu=2), stream("ci", count=6, runtime="1m", cpu=1))

    assert figures["pods"]["succeeded"] == 6
    assert figures["wait_seconds"]["mean"] == 60
    assert figures["simulated_seconds"] == figures["makespan_seconds"] == 180


def test_an_update_draws_afresh_however_far_ahead_the_stream_had_drawn(monkeypatch):
    def arrivals(block):
        monkeypatch.setattr("simulation.cluster.controllers.workloads.streams._BLOCK", block)
        ci = stream("ci", count=9, arrivals={"poisson": {"perMinute": 1}}, runtime="1m")
        update = {"at": "4m", "label": "podstream/ci", "labels": {"team": "a"}}
        return creation_times(simulate(pool(), ci, scenario(update)).get("pods"))

    assert len(arrivals(1)) == 9
    assert arrivals(1) == arrivals(64)


def test_arrivals_depend_on_the_seed_and_not_on_the_scheduler_or_other_streams():
    def arrivals(*others, **options):
        ci = stream("ci", count=30, arrivals={"poisson": {"perMinute": 1}}, runtime="1m")
        result = simulate(pool(3), *others, ci, **options)
        return creation_times(result.get("pods", selector="app=ci"))

    other = stream("other", count=9, arrivals={"poisson": {"perMinute": 1}})
    assert arrivals() == arrivals(other, scheduler="random") != arrivals(seed=1)


@pytest.mark.parametrize(("resubmit", "lost", "succeeded"), [(False, 1, 1), (True, 0, 2)])
def test_a_preempted_pod_is_lost_unless_it_is_resubmitted(resubmit, lost, succeeded):
    figures = summary(
        pool(cpu=1),
        URGENT,
        stream("ci", count=1, runtime="10m", cpu=1, resubmit=resubmit),
        pod("vip", at="1m", runtime="1m", cpu=1, priorityClassName="urgent"),
    )

    assert (figures["disruptions"]["lost"], figures["pods"]["succeeded"]) == (lost, succeeded)


def test_a_pod_that_is_deleted_on_purpose_is_not_resubmitted():
    ci = stream("ci", count=1, runtime="10m", resubmit=True)

    figures = summary(pool(), ci, scenario({"at": "1m", "delete": "pod/ci-0"}))

    assert (figures["pods"]["total"], figures["pods"]["deleted"]) == (1, 1)


def test_pods_that_a_full_node_refuses_get_their_turn():
    ci = stream("ci", count=3, runtime="1m", cpu=1, resubmit=True)

    figures = summary(pool(cpu=1), ci, scheduler="round-robin")

    assert (figures["pods"]["succeeded"], figures["disruptions"]["lost"]) == (3, 0)


def test_resubmitting_without_end_names_the_stream():
    ci = stream("ci", count=1, runtime="1m", cpu=9, resubmit=True)

    with pytest.raises(SimulationError, match="default/podstream/ci"):
        simulate(pool(), ci, scheduler="random", until="30d")


def test_pods_that_admission_refuses_are_reported():
    quota = document("v1", "ResourceQuota", "small", spec={"hard": {"pods": "2"}})

    figures = summary(pool(), quota, stream("ci", count=5))

    assert figures["pods"]["total"] == 2
    assert "3 of its pods were never made" in figures["stuck"][0]["message"]
