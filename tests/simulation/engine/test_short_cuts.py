"""A short cut must leave the journal just as the long way does."""

import gc

import numpy as np
import pytest

import simulation
from simulation.cluster.controllers.autoscaling.loads import _WorkloadLoad
from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.workloads.job import JobController
from simulation.cluster.controllers.workloads.streams import StreamController
from simulation.cluster.core.binder import Binder
from simulation.cluster.core.live import Blueprint
from simulation.cluster.kubelet.images import ImagePuller
from simulation.model.python_gc import collector_paused
from simulation.model.selectors import Selector
from simulation.scheduler.framework.preemption import _Attempt
from simulation.scheduler.framework.prepared import PreparedPipeline
from simulation.scheduler.queue.default import DefaultQueue
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.domains import Domains
from simulation.scheduler.state.tokens import TokenIndex, label_tokens
from tests.support.documents import deployment, document, pool, scenario, simulate, stream, template
from tests.support.random_contention import contended, crowded, loaded
from tests.support.scheduling import HOSTNAME, placements, spread

SIZES = ("large", 64), ("small", 4)


def always(value):
    """An attribute that keeps its value, whatever is assigned to it."""
    return property(lambda _: value, lambda *_: None)


def journal_of(documents):
    return [chunk.digest() for chunk in simulation.Simulation(simulation.load(documents))]


@pytest.mark.parametrize("cluster", [contended, crowded])
@pytest.mark.parametrize("seed", range(8))
def test_preemption_and_outages_are_as_if_nothing_were_remembered(cluster, seed, monkeypatch):
    quick = journal_of(cluster(seed))
    put_node, allowances = Cache.put_node, Budgets.allowances

    def put_and_forget(cache, node):
        changed = put_node(cache, node)
        if changed:
            cache._invalidate()
        return changed

    def counted_afresh(budgets):
        budgets.last_allowed.clear()
        return allowances(budgets)

    def each_asked(prepared, shapes):
        return [each for each in shapes if any(s.concerns(each) for s in prepared.pod_filters)]

    def every_node(attempt, _):
        return np.ones_like(attempt.worth_trying)

    monkeypatch.setattr(Cache, "put_node", put_and_forget)
    monkeypatch.setattr(Budgets, "allowances", counted_afresh)
    monkeypatch.setattr(_Attempt, "_could_keep_budgets", every_node)
    monkeypatch.setattr(Domains, "are_single_nodes", False)
    monkeypatch.setattr(PreparedPipeline, "is_tallied", always(False), raising=False)
    monkeypatch.setattr(PreparedPipeline, "is_shared", always(True), raising=False)
    monkeypatch.setattr(DefaultQueue, "_offers_state", always(()), raising=False)
    monkeypatch.setattr(PreparedPipeline, "concerning", each_asked)

    assert journal_of(cluster(seed)) == quick


@pytest.mark.parametrize("cluster", [contended, crowded])
@pytest.mark.parametrize("seed", range(4))
def test_the_clock_and_the_kubelet_are_as_if_every_step_were_taken(cluster, seed, monkeypatch):
    def rows():
        chunks = simulation.Simulation(simulation.load(cluster(seed)))
        return np.hstack([chunk.columns for chunk in chunks])

    quick = rows()

    monkeypatch.setattr(Binder, "schedule_a_few", lambda _: False)
    monkeypatch.setattr(Blueprint, "only_needs_room", always(False))
    monkeypatch.setattr(ImagePuller, "noticed", always(-1), raising=False)
    monkeypatch.setattr(StreamController, "watches_exits", always(True))

    assert np.array_equal(rows(), quick)


@pytest.mark.parametrize("seed", range(8))
def test_a_load_is_as_if_every_sample_were_worked_out(seed, monkeypatch):
    quick = journal_of(loaded(seed))

    monkeypatch.setattr(_WorkloadLoad, "_steady_for_ms", lambda *_: 0)

    assert journal_of(loaded(seed)) == quick


@pytest.mark.parametrize("common", ["a-first", "z-last"])
def test_a_selector_is_looked_up_by_its_rarest_label(common):
    index = TokenIndex()
    for app in ("web", "db", "cache"):
        index.add(app, label_tokens({"app": app, common: "same"}))

    anchors = index.anchors(Selector.of({"app": "db", common: "same"}))

    assert list(index.find(anchors)) == ["db"]


def test_a_cron_jobs_deleted_jobs_are_not_kept():
    job = template("report", restartPolicy="Never")
    job["metadata"]["annotations"] = {"kubesim/runtime": "10s"}
    spec = {"schedule": "* * * * *", "jobTemplate": {"spec": {"template": job}}}
    cron_job = document("batch/v1", "CronJob", "tidy-up", spec=spec)
    run = simulation.Simulation(simulation.load([pool(), cron_job]), until="1830s")

    with collector_paused():
        result = simulation.Result(run)
        kept = [each for each in gc.get_objects() if type(each) is JobController]

    assert result.summary().to_dict()["pods"]["total"] == 30
    assert sum(each.obj.meta.name.startswith("tidy-up") for each in kept) == 3  # Its history.


def test_a_second_soft_taint_counts_for_a_shape_that_was_placed_before():
    """The large node wins until it has more taints. The rule only turns default spreading off."""
    pools = [pool(name=name, cpu=cpu, taints=["a:PreferNoSchedule"]) for name, cpu in SIZES]
    events = (
        {"at": 10, "taint": "node/large-0", "taints": "b:PreferNoSchedule"},
        {"at": 20, "scale": "deployment/web", "replicas": 2},
    )
    web = deployment("web", cpu=1, topologySpreadConstraints=spread("none", HOSTNAME))

    result = simulate(*pools, web, scenario(*events, until=30))

    assert sorted(placements(result).values()) == ["large-0", "small-0"]


def test_a_service_that_comes_later_spreads_the_pods_of_a_shape_that_was_placed_before():
    pools = [pool(name=name, cpu=cpu) for name, cpu in SIZES]
    arrivals = stream("web", cpu=1, count=4, arrivals={"every": "10s"})
    service = document("v1", "Service", "web", at=25, spec={"selector": {"app": "web"}})

    result = simulate(*pools, arrivals, service, scenario(until=60))

    assert sorted(placements(result).values()) == ["large-0"] * 3 + ["small-0"]
