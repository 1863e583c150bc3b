from dataclasses import replace

import pytest

from simulation.model.scenario import Settings
from simulation.scheduler import Dispatcher
from simulation.testing import FakeCache, make_node, make_pod
from tests.support.scheduling import REQUIRED, term


def requested_cpu(cache):
    nodes = cache.snapshot()
    return dict(zip(nodes.names, nodes.requested("cpu").tolist(), strict=True))


def test_an_assumed_pod_counts_until_it_is_forgotten():
    cache, pod = FakeCache([make_node("a")]), make_pod(cpu=1)

    cache.assume(pod, "a")
    assert (requested_cpu(cache), cache.is_assumed(pod), cache.list()) == ({"a": 1000}, True, [pod])
    cache.forget(pod)
    assert (requested_cpu(cache), cache.is_assumed(pod), cache.list()) == ({"a": 0}, False, [])


def test_a_confirmed_pod_cannot_be_forgotten():
    cache, pod = FakeCache([make_node("a")]), make_pod(cpu=1)
    cache.assume(pod, "a")
    cache.confirm(pod)

    with pytest.raises(ValueError, match="is bound"):
        cache.forget(pod)
    assert requested_cpu(cache) == {"a": 1000}


def test_an_updated_pod_is_counted_and_listed_as_it_is_now():
    pod = make_pod(cpu=1, labels={"app": "old"}, node="a")
    cache = FakeCache([make_node("a")], [pod])
    assert cache.list("app=old") == [pod]

    old_shape = pod.shape
    pod.shape = replace(old_shape, labels={"app": "new"}, requests={"cpu": 250})
    cache.update_pod(pod, old_shape)

    assert (requested_cpu(cache), cache.list("app=old")) == ({"a": 250}, [])
    assert (cache.list("app=new", "default"), cache.list("app=new", "other")) == ([pod], [])


def test_pods_stay_with_their_node_as_nodes_come_go_and_change():
    cache = FakeCache([make_node("a", zone="x"), make_node("b", zone="x", requested={"cpu": 2})])
    cache.snapshot()

    cache.put_node(make_node("c", zone="y"))
    assert list(requested_cpu(cache).items()) == [("a", 0), ("c", 0), ("b", 2000)]
    cache.remove_node("a")
    cache.put_node(make_node("b", zone="z", cpu=3))
    assert cache.snapshot().free("cpu").tolist() == [4000, 1000]


def test_a_change_moves_only_its_own_node_s_generation():
    cache = FakeCache(map(make_node, "abc"))
    cache.snapshot()
    before = cache.columns.generation.copy()

    cache.add_pod(make_pod(), "b")
    cache.snapshot()

    assert (cache.columns.generation > before).tolist() == [False, True, False]


class TestTrial:
    @pytest.fixture
    def dispatcher(self):
        dispatcher = Dispatcher(Settings(scheduler="round-robin"), None)
        apart = {"podAntiAffinity": {REQUIRED: [term("db")]}}
        for name in "ab":
            dispatcher.put_node(make_node(name))
            dispatcher.add_pod(make_pod(cpu=1, labels={"app": "db"}, node=name, affinity=apart))
        return dispatcher

    def test_pods_fill_a_new_node_one_after_another(self, dispatcher):
        with dispatcher.dry_run() as dry_run:
            dry_run.add_node(make_node("new"), [make_pod(cpu=1)])
            placed = [dry_run.place(make_pod(cpu=2), among=["new"]) for _ in range(2)]

            assert placed == ["new", None]
            assert dry_run.reasons(make_pod(cpu=2), "new") == ["Insufficient cpu"]
        assert requested_cpu(dispatcher.cache) == {"a": 1000, "b": 1000}

    def test_a_node_s_pods_must_fit_elsewhere(self, dispatcher):
        with dispatcher.dry_run() as dry_run:
            (moving,) = dry_run.vacate("a")

            assert (dry_run.place(moving), dry_run.place(make_pod(cpu=3))) == (None, "b")
        assert requested_cpu(dispatcher.cache) == {"a": 1000, "b": 1000}
