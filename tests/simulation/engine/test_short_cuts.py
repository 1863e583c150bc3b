"""A short cut must leave the journal just as the long way does."""

import gc
from functools import partialmethod
from random import Random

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
from simulation.cluster.kubelet.lifecycles import Lifecycles
from simulation.loading.readers import pod_spec
from simulation.model.python_gc import collector_paused
from simulation.model.selectors import Selector
from simulation.scheduler.framework.preemption import _Attempt
from simulation.scheduler.framework.prepared import PreparedPipeline
from simulation.scheduler.framework.siblings import PinnedPods
from simulation.scheduler.queue.default import DefaultQueue
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.domains import Domains
from simulation.scheduler.state.tokens import TokenIndex, label_tokens
from tests.support.documents import deployment, document, pool, scenario, simulate, stream, template
from tests.support.random_contention import contended, crowded, loaded
from tests.support.scheduling import HOSTNAME, REQUIRED, ZONE, placements, spread, term
from tests.support.workloads import workload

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


def with_daemon_sets(seed):
    """Some of their pods do not fit, preempt, or are kept away by the pods of others."""
    rng = Random(seed)
    rules = [
        {},
        {"container": {"ports": [{"containerPort": 80, "hostPort": 80}]}},
        {"pod": {"priorityClassName": "system-node-critical"}},
        {"pod": {"nodeSelector": {ZONE: "a"}}},
        {"pod": {"topologySpreadConstraints": spread("web", ZONE)}},
        {"pod": {"affinity": {"podAntiAffinity": {REQUIRED: [term("web", HOSTNAME)]}}}},
        {"pod": {"affinity": {"podAntiAffinity": {REQUIRED: [term("web", ZONE)]}}}},
    ]
    daemon_sets = [
        workload("DaemonSet", f"agent{n}", at=rng.choice((None, 30)), cpu="700m", **rule)
        for n, rule in enumerate(rng.choices(rules, k=7))
    ]
    events = (
        {"at": 60, "restart": "daemonset/agent0"},
        {"at": 70, "scale": "nodepool/general", "replicas": 9},
        {"at": 80, "scale": "deployment/web", "replicas": 9},
    )
    slow = {"selector": "app=agent1", "startup": "9s", "exitCode": 1}
    plan = scenario(*events, until="10m", behaviors=[slow] if seed % 2 else [])
    return [pool(6, zones=["a", "b", "c"]), deployment("web", 2, cpu=2), *daemon_sets, plan]


@pytest.mark.parametrize("cluster", [with_daemon_sets, contended])
@pytest.mark.parametrize("seed", range(6))
def test_pods_are_as_if_each_were_read_prepared_and_run_by_itself(cluster, seed, monkeypatch):
    quick = journal_of(cluster(seed))

    monkeypatch.setattr(pod_spec, "_digest", lambda *_: object())
    monkeypatch.setattr(PinnedPods, "row_that_takes", lambda *_: None)
    monkeypatch.setattr(Lifecycles, "_shared_or_made", partialmethod(Lifecycles._make, fault=None))

    assert journal_of(cluster(seed)) == quick


def test_a_spec_that_was_read_before_takes_the_new_pods_namespace_labels_and_annotations():
    def read(namespace, version, runtime):
        [rule] = spread("web", ZONE)
        manifest = template("web", topologySpreadConstraints=[rule | {"matchLabelKeys": ["v"]}])
        annotations = {"kubesim/runtime": runtime}
        metadata = {"namespace": namespace, "labels": {"v": version}, "annotations": annotations}
        spec = pod_spec.read_pod_spec(manifest | {"metadata": metadata})
        return spec.shape.namespace, str(spec.shape.spread[0].selector), spec.runtime_ms

    assert [
        read("a", "1", "1s"),
        read("b", "1", "1s"),
        read("a", "2", "1s"),
        read("a", "1", "2s"),
    ] == [
        ("a", "app=web,v=1", 1000),
        ("b", "app=web,v=1", 1000),
        ("a", "app=web,v=2", 1000),
        ("a", "app=web,v=1", 2000),
    ]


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
