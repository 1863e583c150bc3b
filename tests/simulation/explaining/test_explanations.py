import pytest

import simulation
from simulation.scheduler import Plugin, register, registry
from tests.support.documents import deployment, pod, pool, scenario, simulate, stream
from tests.support.scheduling import REQUIRED, priority_class, scheduled_condition, spread, term


def explained(result, name, at=None):
    return result.explain(name, at).to_dict()


def test_a_pending_pod_has_each_node_s_numbers_and_the_nearest_miss():
    result = simulate(
        pool(1, name="tainted", taints=[{"key": "gpu", "effect": "NoSchedule"}]),
        pool(1, name="tiny", cpu=1),
        pool(1, name="busy"),
        pod("first", cpu="2300m"),
        pod("p", cpu=2),
    )

    view = explained(result, "p")

    assert view["message"] == scheduled_condition(result, "p")["message"]
    assert view["details"] == {
        "busy-0": ["asks 2 cpu, 1.7 free"],
        "tainted-0": ["it does not tolerate gpu:NoSchedule"],
        "tiny-0": ["asks 2 cpu, 1 free of 1 in all"],
    }
    assert view["nearest_miss"] == {"node": "busy-0", "text": "asks 2 cpu, 1.7 free"}
    assert "on 1 node no pod has a lower priority than its 0" in view["preemption_text"]
    assert "busy-0     Insufficient cpu: asks 2 cpu, 1.7 free" in str(result.explain("p"))


@pytest.mark.parametrize(
    ("rule", "detail"),
    [
        ({"nodeSelector": {"disk": "ssd"}}, "needs disk=ssd (it has no such label)"),
        (
            {"topologySpreadConstraints": spread("db")},
            "it has no topology.kubernetes.io/zone label",
        ),
        ({"affinity": {"podAffinity": {REQUIRED: [term("web")]}}}, "no pod that it must be near"),
        (
            {"affinity": {"podAntiAffinity": {REQUIRED: [term("db")]}}},
            "default/db, which it must avoid",
        ),
    ],
)
def test_a_rule_is_named_with_what_breaks_it(rule, detail):
    result = simulate(pool(1), pod("db"), pod("p", **rule))

    assert detail in explained(result, "p")["details"]["general-0"][0]


def test_a_placed_pod_is_explained_as_things_stood_then():
    result = simulate(
        pool(2), pod("gone", cpu=3, runtime="1m"), pod("p", at="30s"), pod("z", at="2m")
    )

    view = explained(result, "p")

    assert (view["at_ms"], view["ties"], view["best"]) == (30_000, 1, [view["node"]])
    assert [scores["NodeResourcesFit"] for scores in view["scores"].values()] == [97, 59]
    assert view["headline"].endswith("the node with the highest score.")


def test_a_tie_is_reported():
    assert (
        "drawn by the seed from 3 nodes" in explained(simulate(pool(3), pod("p")), "p")["headline"]
    )


def test_a_preemptor_names_its_victims_before_and_after_it_is_placed():
    urgent = pod("urgent", cpu=3, at="1m", priorityClassName="high")
    result = simulate(priority_class("high", 9), pool(1), pod("a"), pod("b", cpu=3), urgent)

    for at in ("70s", None):
        assert explained(result, "urgent", at)["preemption"] == {
            "node": "general-0",
            "victims": ["default/b"],
        }
    assert "nominated" in explained(result, "urgent")["headline"]


@pytest.mark.parametrize("scheduler", ["default", "bin-packing", "resource-fit"])
def test_every_decision_of_a_busy_run_is_reached_again(scheduler):
    events = ({"at": "40s", "delete": "node/general-3"}, {"at": "50s", "cordon": "node/general-4"})
    urgent = {"priorityClassName": "high"}
    result = simulate(
        scenario(*events, bindingDelay="1s", images=[{"name": "web:1", "size": "900Mi"}]),
        priority_class("high", 9),
        pool(130, cpu=1, zones=["a", "b", "c"]),
        deployment("web", 20, cpu="300m"),
        deployment("api", 8, at="20s", topologySpreadConstraints=spread("api")),
        deployment("db", 5, at="10s", affinity={"podAntiAffinity": {REQUIRED: [term("web")]}}),
        stream("job", cpu="600m", count=150, arrivals={"every": "500ms"}, runtime="100s"),
        stream("rush", cpu="900m", count=6, at="80s", pod_spec=urgent),
        scheduler=scheduler,
    )

    names = [each["metadata"]["name"] for each in result.get("pods")]
    views = [explained(result, name) for name in names[::6] + names[-26:]]
    assert [view["note"] for view in views if "note" in view] == []
    assert all(view["node"] in view["best"] for view in views)


def test_a_limit_keeps_the_best_and_the_nearest():
    result = simulate(pool(300), pool(50, name="tiny", cpu=1), pod("p", cpu=2))

    view = result.explain("p").to_dict(limit=5)

    assert (view["feasible_count"], view["omitted"], view["examined"] < 350) == (300, 340, True)
    assert [len(view[key]) for key in ("feasible", "scores", "best", "rejected")] == [5] * 4
    assert view["node"] in view["scores"]


def test_only_the_facts_are_shown_when_a_plugin_has_changed_or_gone(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})

    @register
    class Fickle(Plugin):
        def score(self, pod, nodes):
            return [100, 0]

    result = simulate(pool(2), pod("p"), scheduler="Fickle")
    Fickle.score = lambda *_: [0, 100]
    changed = explained(result, "p")
    registry._registered.clear()

    assert (changed["node"], "scores" in changed) == ("general-0", False)
    assert "no longer decides as it did" in changed["note"]
    assert "there is no scheduler 'Fickle'" in explained(result, "p")["note"]


@pytest.mark.parametrize(
    ("documents", "key", "text"),
    [
        pytest.param(
            [pod("p", nodeName="general-0")], "note", "No scheduler chose", id="it named its node"
        ),
        pytest.param(
            [pod("p", schedulingGates=[{"name": "a"}])], "message", "gates", id="it is gated"
        ),
        pytest.param(
            [pod("p"), scenario(scheduler="random")], "note", "no scores", id="chance chose"
        ),
    ],
)
def test_there_is_an_answer_without_scores_or_reasons(documents, key, text):
    assert text in explained(simulate(pool(1), *documents), "p")[key]


def test_an_explanation_of_the_input_runs_nothing():
    loaded = simulation.load([pool(2), deployment("web", 9), pod("p", cpu=4)])

    assert simulation.explain(loaded, "p").to_dict()["best"] == ["general-0", "general-1"]
    with pytest.raises(simulation.NotFound, match="run the scenario"):
        simulation.explain(loaded, "web-0")
