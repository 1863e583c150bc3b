"""What a comparison's sentence leads with, and what it does not call a loss."""

import pytest

import simulation
from simulation.change import Change
from simulation.studies.compare.columns import PastRun, compare_runs
from simulation.studies.compare.overrides import overrides
from simulation.studies.study import Runs
from tests.support.documents import (
    deployment,
    document,
    pool,
    scenario,
    stream,
    summary,
    template,
)
from tests.support.studies import compare, prepared

COUNT, REPLICAS = "nodepool/general:count", "deployment/web:replicas"
WEB = "default/deployment/web"
AGENT = document(
    "apps/v1",
    "DaemonSet",
    "agent",
    spec={"selector": {"matchLabels": {"app": "agent"}}, "template": template("agent")},
)
HPA = document(
    "autoscaling/v2",
    "HorizontalPodAutoscaler",
    "web",
    spec={
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "maxReplicas": 9,
    },
)


def verdicts(comparison):
    return {each["difference"]["verdict"] for each in comparison["variants"][1]["metrics"].values()}


def of_two_runs(before, after):
    runs = [PastRun(1, "a", 0, summary(*before)), PastRun(2, "b", 0, summary(*after))]
    return compare_runs(runs)["sentence"]


def test_fewer_daemon_set_pods_on_fewer_nodes_are_no_loss():
    found = compare(pool(pricePerHour=0.2), AGENT, vary={COUNT: [4, 3]}, seeds=2)

    assert found["sentence"].startswith(
        "Against count=4, count=3 has lower cost (-$0.20, -25%). No"
    )
    assert "worse" not in verdicts(found)
    assert not any("agent" in each["path"] for each in found["metrics"])


def test_nor_are_they_when_the_pool_shrinks_during_the_run():
    both = pool(4, pricePerHour=1), AGENT
    shrink = {"at": "30m", "scale": "nodepool/general", "replicas": 2}

    found = of_two_runs([*both, scenario(until="1h")], [*both, scenario(shrink, until="1h")])

    assert found.startswith("Against a, b has lower cost (-$1.00, -25%). No pod is pending or lost")


def test_nor_is_a_dead_node_that_is_a_larger_share_of_them():
    outage = scenario({"at": "5m", "fail": "node/general-0"}, until="1h")

    found = compare(pool(pricePerHour=1), AGENT, outage, vary={COUNT: [4, 3]}, seeds=2)

    assert "worse" not in verdicts(found)
    assert "agent" not in found["sentence"]


def test_but_a_daemon_set_that_misses_pods_is_told():
    outage = {"at": "5m", "fail": "node/general-0"}
    both = pool(4), AGENT

    found = of_two_runs([*both, scenario(until="1h")], [*both, scenario(outage, until="1h")])

    assert "lower availability of default/daemonset/agent at worst (75% against 100%)" in found


def test_fewer_replicas_that_are_all_ready_are_no_loss():
    found = compare(pool(), deployment("web"), vary={REPLICAS: [6, 2]}, seeds=2)

    assert "worse" not in verdicts(found)
    assert f"fewer ready pods of {WEB} at the end (2 against 6)" in found["sentence"]


def test_replicas_that_never_get_ready_are_a_loss():
    broken = {"selector": "app=web", "startup": "never"}
    both = pool(), deployment("web", 3, container={"readinessProbe": {"tcpSocket": {"port": 80}}})

    found = of_two_runs(
        [*both, scenario(until="1h")], [*both, scenario(until="1h", behaviors=[broken])]
    )

    assert found.startswith(f"Against a, b has higher downtime of {WEB}")


def test_a_gain_in_pending_pods_leads():
    small, big = stream("small", cpu=1, count=4), stream("big", cpu=4, count=3, at="1m")
    documents = pool(4, pricePerHour=1), small, big, scenario(until="10m")

    found = compare(*documents, schedulers=["default", "bin-packing"], seeds=2)

    assert found["sentence"].startswith(
        "Against default, bin-packing has 3 fewer pending pods (0 against 3) and lower p95 wait"
    )


def test_harm_comes_before_a_larger_gain_and_the_harmful_variant_before_the_others():
    documents = pool(pricePerHour=1), deployment("web", 9, cpu=1)

    found = compare(*documents, vary={COUNT: [10, 3, 2]}, seeds=1)

    first, second = found["headlines"]
    assert first.startswith("Against count=10, count=2 has 1 more pending pod (1 against 0), lower")
    assert f"availability of {WEB} at worst (88.9% against 100%)" in first
    assert ", but lower cost (-$8.00, -80%)" in first
    assert second.startswith("Against count=10, count=3 has lower cost")


def test_one_long_wait_that_the_p95_hides_comes_before_the_saving():
    many, long = stream("many", cpu="10m", count=40), stream("long", cpu=3, count=2, runtime="20m")
    documents = pool(pricePerHour=1), many, long, scenario(until="1h")

    found = compare(*documents, vary={COUNT: [2, 1]}, seeds=1)

    assert found["sentence"].startswith("Against count=2, count=1 has higher mean wait (+28.6 s)")


def test_workloads_are_ranked_by_the_share_that_they_lose_even_after_growing():
    def on(node, name, replicas):
        return deployment(name, replicas, nodeSelector={"kubesim/pool": node})

    pools = pool(2, name="x"), pool(10, name="y")
    grow = {"at": "1m", "scale": "deployment/small", "replicas": 4}
    failures = [{"at": "5m", "fail": f"node/{name}-0"} for name in "xy"]
    both = *pools, on("x", "small", 1), on("y", "large", 30)

    found = of_two_runs(
        [*both, scenario(grow, until="8m")], [*both, scenario(grow, *failures, until="8m")]
    )

    assert found.startswith(
        "Against a, b has lower availability of default/deployment/small at worst (50% against "
        "100%) and lower availability of default/deployment/large at worst (90% against 100%)."
    )


@pytest.mark.parametrize(
    ("replicas", "lead"),
    [
        ([4, 3], "replicas=3 has more unserved load in {} (600 CPU-seconds against 0, saturated"),
        ([3, 9], "replicas=9 has less unserved load in {} (0 CPU-seconds against 600, saturated"),
        ([4, 5, 6, 7, 2], "replicas=2 has more unserved load in {} (1,200 CPU-seconds against 0"),
    ],
    ids=["worse", "better, beside a pending pod", "among many variants"],
)
def test_unserved_load_leads(replicas, lead):
    limited = {"resources": {"requests": {"cpu": 1}, "limits": {"cpu": 1}}}
    load = {"target": "deployment/web", "curve": [{"at": 0, "usage": {"cpu": 4}}]}
    documents = pool(2), deployment("web", container=limited), scenario(until="10m", loads=[load])

    found = compare(*documents, vary={REPLICAS: replicas}, seeds=1)

    assert found["sentence"].startswith(f"Against replicas={replicas[0]}, {lead.format(WEB)}")
    assert found["metrics"][0]["path"] == f'workloads["{WEB}"].unserved_cpu_seconds'


def test_runs_of_different_lengths_are_not_compared_by_total_cost():
    both = pool(pricePerHour=1), deployment("web")

    found = of_two_runs([*both, scenario(until="1h")], [*both, scenario(until="2h")])

    assert found.startswith("These runs last for different times, 1h and 2h,")
    assert "b gives the same figures" in found


def test_a_comparison_says_when_the_scenario_overrides_its_change():
    release_day = simulation.load("examples/release-day.yaml")

    found = simulation.compare(release_day, vary={COUNT: [5, 12]}, seeds=1)

    text = "At 14m the Scenario overrides the change: it scales nodepool/general to 7."
    assert [each["overridden"] for each in found["variants"]] == [[], [text]]
    assert text in found["sentence"]


def at_9m(**event):
    return scenario({"at": "9m", **event})


MORE = Change(fields={REPLICAS: 5})
IMAGE = Change(fields={"deployment/web:template.spec.containers[0].image": "web:2"})
FAIL = Change(events=[{"at": "5m", "fail": "node/general-0"}])
SCALE = Change(events=[{"at": "5m", "scale": "deployment/web", "replicas": 5}])
TO_THREE = at_9m(scale="deployment/web", replicas=3)


@pytest.mark.parametrize(
    ("later", "change", "said"),
    [
        (TO_THREE, MORE, "it scales deployment/web to 3"),
        (TO_THREE, SCALE, "it scales deployment/web to 3"),
        (TO_THREE, IMAGE, None),
        (scenario({"at": "1m", "scale": "deployment/web", "replicas": 3}), SCALE, None),
        (scenario({"at": "2h", "scale": "deployment/web", "replicas": 3}), MORE, None),
        (at_9m(setImage="deployment/web", image="web:3"), IMAGE, "it sets the image of"),
        (at_9m(setImage="deployment/web", image="web:3"), MORE, None),
        (at_9m(delete="deployment/web"), MORE, "it deletes deployment/web"),
        (at_9m(recover="nodepool/general"), FAIL, "it recovers nodepool/general"),
        (at_9m(recover="node/general-1"), FAIL, None),
        (deployment("web", 3, at="9m"), MORE, f"it applies {WEB} again"),
        (deployment("web", 2, at="9m", cpu=1), MORE, None),
        (HPA, MORE, f"it scales {WEB} between 1 and 9"),
        (HPA, SCALE, f"it scales {WEB} between 1 and 9"),
        (HPA, IMAGE, None),
        (pool(name="x", autoscale={"min": 0, "max": 5}), Change(pools={"x": 4}), "between 0 and 5"),
        (scenario(), Change(events=[{"at": "2h", "fail": "node/general-0"}]), "never happens"),
    ],
)
def test_only_what_undoes_the_change_overrides_it(later, change, said):
    before = simulation.load([pool(2), deployment("web", 2), later])

    found = overrides(before, change.apply(before), 3_600_000)

    assert [said in each for each in found] == ([True] if said else [])


def test_a_comparison_that_an_earlier_release_began_is_finished():
    study = prepared(
        "compare", [pool(), deployment("web", 5, cpu=1)], vary={COUNT: [2, 1]}, seeds=1
    )
    for variant in study.question["variants"]:
        del variant["overridden"]
    old, new = study.step(Runs({})).wanted
    figures = {"pods.pending": 0, "disruptions.lost": 0, f'workloads["{WEB}"].ready_min': 5}
    stored = {"end_ms": 3_600_000, "figures": figures, "failed_expectations": [], "warnings": []}

    found = study.advance(Runs({old.name: stored, new.name: study.run_trial(new)})).answer

    assert found["sentence"].startswith(
        "Against count=2, count=1 has 1 more pending pod (1 against"
    )
    assert not any("shortfall" in each["path"] for each in found["metrics"])
    assert "shortfall is not compared" in found["warnings"][0]
