"""A rehearsal is a fork of a settled cluster, and gives what a plain run from time 0 gives."""

import mmap
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Lock, Timer

import psutil
import pytest

import simulation
from simulation.change import Change
from simulation.studies.audit.cases import cases_of
from simulation.studies.rehearsal import Base, forking, run
from simulation.studies.rehearsal.huge_pages import use_huge_pages
from tests.support import random_scenarios, random_workloads
from tests.support.documents import deployment, document, pod, pool, scenario, stream
from tests.support.random_clusters import cluster_of
from tests.support.random_dumps import dump_of
from tests.support.workloads import workload

TIMES = scenario(behaviors=[{"startup": "20s", "shutdown": "5s"}])


def base_of(*documents):
    return Base(simulation.load(list(documents)))


def rehearsed(base, *events, **options):
    return base.rehearse(Change(events=events), **options)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_a_fork_gives_what_a_run_from_time_0_gives(seed, monkeypatch):
    busy = {"workloads": random_workloads.WORKLOADS, "events": random_workloads.EVENTS}
    base = base_of(*(random_scenarios.scenario_of(seed, **busy) if seed % 2 else cluster_of(seed)))
    changes = [case.change for case in cases_of(base)][::2]
    monkeypatch.setattr(run, "_FORKS_WORTH_WARMING_UP", 100 if seed % 3 == 0 else 1)

    forked = base.rehearse_each(changes, everything=True)
    monkeypatch.setattr(forking, "CAN_FORK", False)

    assert forked == base.rehearse_each(changes, everything=True)
    assert any(each["workloads"] for each in forked)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_dump_that_was_warmed_up_gives_what_a_run_from_time_0_gives(seed, monkeypatch):
    base = base_of(*dump_of(seed))
    changes = [case.change for case in cases_of(base)][::2]
    monkeypatch.setattr(run, "_FORKS_WORTH_WARMING_UP", 1)
    shapes = set(base.cluster.dispatcher.cache.pod_index.footprints)

    forked = base.rehearse_each(changes)
    monkeypatch.setattr(forking, "CAN_FORK", False)

    assert shapes < base.cluster.dispatcher.cache.pod_index.footprints.keys()
    assert forked == base.rehearse_each(changes)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 108))
def test_its_figures_are_the_summarys(seed):
    base = base_of(*cluster_of(seed))
    for case in cases_of(base):
        outcome = base.rehearse(case.change, watch_ms=3_600_000, everything=True)
        until = f"{base.at_ms + 3_600_000}ms"
        summary = simulation.run(base.scenario_with(case.change), until=until).summary().to_dict()

        for key, theirs in summary["workloads"].items():
            ours = outcome["workloads"][key]
            assert (ours["desired"], ours["ready"]) == (theirs["desired"], theirs["ready_final"])
            if ours["before"]["ready"] == ours["before"]["desired"] == ours["desired"]:
                # The last check may come a little after the hour.
                down = pytest.approx(theirs["unavailable_seconds"], abs=0 if ours["ready"] else 45)
                assert ours["unavailable_seconds"] == down, (case, key)
                assert ours["ready_min"] == theirs["ready_min"], (case, key)


def test_a_rehearsal_leaves_the_base_as_it_was():
    base = base_of(pool(2), deployment("web"), TIMES)
    node = base.cluster.pods.by_key[next(iter(base.cluster.pods.by_key))].node.key

    first, second = rehearsed(base, {"fail": node}), rehearsed(base, {"fail": node})

    assert first == second
    # 50 s to be noticed, 5 minutes of toleration, and 20 s to start.
    assert first["workloads"]["default/deployment/web"]["unavailable_seconds"] == 370
    assert rehearsed(base)["workloads"] == {}


def test_an_outcome_has_the_caveats_of_the_base_and_those_of_its_own_change():
    base = base_of(pool(2), deployment("web", schedulerName="absent"), deployment("api"))
    failure = {"fail": "nodes"}

    outcomes = base.rehearse_each([Change(events=[failure]), Change()])

    for outcome, events in zip(outcomes, ([failure], []), strict=True):
        summary = simulation.run(base.scenario_with(Change(events=events))).summary().to_dict()
        for name in ("warnings", "complete", "missing", "assumptions"):
            assert outcome[name] == summary[name]
    assert len(outcomes[0]["warnings"]) > len(outcomes[1]["warnings"]) > 0


def test_a_peak_beyond_the_limit_on_pods_is_refused():
    peak = {"patch": "hpa/web", "with": {"spec": {"minReplicas": 10**9, "maxReplicas": 10**9}}}

    with pytest.raises(simulation.InvalidInput, match="1,000,000,000 pods"):
        rehearsed(base_of(pool(), deployment("web")), peak)


def test_manifests_are_applied_once_the_base_has_settled():
    base = base_of(pool(1, pricePerHour=0.5), deployment("web", 2), TIMES)
    larger = simulation.load([deployment("web", 3, cpu=2)], partial=True).objects[0].manifest

    outcome = base.rehearse(Change(manifests=[larger]))

    web = outcome["workloads"]["default/deployment/web"]
    assert web["before"] == {"desired": 2, "ready": 2, "pending": 0}
    assert [each["reason"] for each in web["stuck"]] == ["Unschedulable"]
    assert [each["state"] for each in outcome["operations"]] == ["blocked"]
    assert outcome["after"] == {"nodes": 1, "cost_per_hour": 0.5}


@pytest.mark.parametrize(
    "event", [{"scale": "deployment/web", "replicas": 0}, {"delete": "deployment/web"}]
)
def test_pods_that_are_no_longer_wanted_are_no_outage(event):
    web = rehearsed(base_of(pool(), deployment("web", 2)), event)["workloads"].popitem()[1]

    assert (web["replaced"], web["went_down"], web["shortfall_max"]) == (2, False, 0)


def test_a_gap_that_takes_no_time_is_still_a_gap():
    base = base_of(pool(2), workload("StatefulSet", "db"), scenario(behaviors=[{"shutdown": 0}]))

    db = rehearsed(base, {"restart": "statefulset/db"})["workloads"]["default/statefulset/db"]

    assert (db["went_down"], db["unavailable_seconds"], db["ready"]) == (True, 0, 1)


def test_it_waits_for_the_last_evictions_of_a_large_zone():
    """At one node every 10 s, those of 400 nodes take over an hour."""
    spare = pool(1, name="spare", cpu=64, zones=["b"], at="1s")
    spare["spec"]["allocatable"]["pods"] = 500
    base = base_of(pool(400, zones=["a"]), deployment("web", 400), spare)

    outcome = rehearsed(base, {"fail": "nodes", "selector": "topology.kubernetes.io/zone=a"})

    assert outcome["settled"]
    assert outcome["workloads"]["default/deployment/web"]["ready"] == 400


def test_it_names_the_pods_that_were_preempted():
    urgent = document("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=10)
    big = deployment("big", 0, cpu=4, priorityClassName="urgent")
    base = base_of(pool(), urgent, big, deployment("web", 2), pod("debug"))

    hit = rehearsed(base, {"scale": "deployment/big", "replicas": 1})["workloads"]

    assert hit["default/deployment/web"]["disrupted"] == {"Preempted": 2}
    assert hit["default/pod/debug"]["disrupted"] == {"Preempted": 1}


def test_the_base_is_the_input_after_its_own_events_up_to_until():
    grow = [
        {"at": at, "scale": "deployment/web", "replicas": n} for at, n in (("1h", 3), ("3h", 5))
    ]
    endless = stream("jobs", arrivals={"every": 60}, runtime=30)

    base = base_of(pool(), deployment("web"), endless, scenario(*grow, until="2h"))

    assert base.settled
    assert 3_600_000 < base.at_ms < 3_700_000
    assert base.workloads["default/deployment/web"].ready == 3


def test_a_fork_is_begun_again_if_it_needs_a_lock_that_another_thread_held():
    lock = Lock()
    lock.acquire()
    Timer(0.1, lock.release).start()

    assert forking.in_fork(lock.acquire) is True


def test_a_fork_that_keeps_waking_is_not_begun_again(tmp_path):
    def naps():
        with (tmp_path / "starts").open("a") as starts:
            starts.write("x")
        for _ in range(14):
            time.sleep(0.05)

    forking.in_fork(naps)

    assert (tmp_path / "starts").read_text() == "x"


def test_rehearsals_run_from_time_0_if_their_forks_wait_for_a_thread(monkeypatch):
    base = base_of(pool(2), deployment("web", 2))
    expected = rehearsed(base, {"drain": "node/general-0"})
    monkeypatch.setattr(forking, "_PATIENCE_MS", (20, 40))

    with ThreadPoolExecutor(1) as helper:
        helper.submit(int).result()
        settle = run.FollowedRun.settle
        monkeypatch.setattr(
            run.FollowedRun, "settle", lambda *given: helper.submit(settle, *given).result()
        )

        assert rehearsed(base, {"drain": "node/general-0"}) == expected


def test_an_error_in_a_fork_is_raised_and_a_killed_fork_is_reported():
    with pytest.raises(ZeroDivisionError):
        forking.in_fork(lambda: 1 // 0)
    with pytest.raises(simulation.SimulationError, match="was killed"):
        forking.in_fork(lambda: os.kill(os.getpid(), 9))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is asked for them")
def test_huge_pages_do_not_fill_memory_that_is_mostly_unused():
    def growth():
        sparse = mmap.mmap(-1, 2**30, flags=mmap.MAP_PRIVATE)
        sparse[:: 2**23] = b"x" * 2**7
        before = psutil.Process().memory_info().rss
        use_huge_pages()
        return psutil.Process().memory_info().rss - before

    assert forking.in_fork(growth) < 2**27
