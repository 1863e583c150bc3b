"""What a plan measures in a fork is what the same Scenario gives from time 0."""

from collections import Counter
from random import Random

import pytest

from simulation.studies.plan import held_run
from simulation.studies.plan.sweeps import PlanRuns
from simulation.studies.plan.trials import normal_trial
from simulation.studies.rehearsal import forking
from simulation.studies.study import Runs, Study, TrialsNeeded
from tests.simulation.studies.plan_documents import (
    HOST,
    ZONES,
    apart,
    autoscaler,
    daemon_set,
    on_zonal_volumes,
    spread,
    trials,
)
from tests.support import karpenter
from tests.support.documents import (
    budget,
    deployment,
    document,
    pod,
    pool,
    scenario,
    stream,
    template,
)
from tests.support.random_dumps import dump_of
from tests.support.studies import plan, prepared


@pytest.fixture(autouse=True)
def _forks_however_small(monkeypatch):
    monkeypatch.setattr(held_run, "_ROWS_WORTH_A_FORK", 0)


def job(name, at):
    pods = template(name, cpu=1, restartPolicy="Never")
    pods["metadata"]["annotations"] = {"kubesim/runtime": "4m"}
    return document("batch/v1", "Job", name, at=at, spec={"parallelism": 3, "template": pods})


def scale(name, at, replicas):
    return {"at": at, "scale": f"deployment/{name}", "replicas": replicas}


def written(rng):
    curve = [{"at": at, "usage": {"cpu": cpu}} for at, cpu in [(0, 1), ("6m", 3), ("9m", 1)]]
    memory = {"resources": {"requests": {"memory": "5Gi"}}}
    crashing = {"selector": "app=flaky", "runtime": rng.choice(["40s", "7m"]), "exitCode": 1}
    # Each has its documents, events and settings.
    parts = [
        ([autoscaler("web", 2, 8)], [], {"loads": [{"target": "deployment/web", "curve": curve}]}),
        ([pool(0, name="spare", zones=ZONES, autoscale={"min": 0, "max": 2})], [], {}),
        ([*karpenter.types(), karpenter.node_pool()], [], {}),
        ([*on_zonal_volumes("db", 3), budget("db", minAvailable=rng.choice([2, 3]))], [], {}),
        ([job("report", rng.choice([0, "3m"]))], [], {}),
        ([stream("ci", cpu="500m", arrivals={"every": "20s"}, runtime="50s", until="5m")], [], {}),
        (
            [deployment("cache", 1, container=memory)],
            [scale("cache", "12m", 4), scale("cache", "14m", 1)],
            {},
        ),
        ([], [scale("web", "2m", 7), scale("web", "5m", 2)], {}),
        ([deployment("huge", 1, cpu=64), budget("huge", maxUnavailable=1)], [], {}),
        ([deployment("strict", 4, topologySpreadConstraints=spread("strict"))], [], {}),
        ([deployment("apart", 3, affinity=apart("apart", HOST)), pod("bare")], [], {}),
        ([daemon_set("agent", cpu="300m")], [], {}),
        ([deployment("flaky", 1)], [], {"behaviors": [crashing]}),
        ([], [], {"expect": [{"metric": "pods.pending", "atMost": 5}]}),
        ([], [{"at": "30s", "fail": "node/general-0"}], {"until": "20m"}),
    ]
    documents, events, settings = [pool(4, zones=ZONES), deployment("web", 4, cpu="500m")], [], {}
    for more, more_events, more_settings in rng.sample(parts, 4):
        documents, events, settings = (
            documents + more,
            events + more_events,
            settings | more_settings,
        )
    return [*documents, scenario(*events, **settings)]


def dumped(rng):
    return [*dump_of(rng.randrange(10_000)), pool(2, zones=ZONES), deployment("web", 6, cpu=1)]


def outages_both_ways(documents, survive, count):
    """Each outage that a search would try, from its sweep and from a run of its own."""
    study = prepared("plan", documents, pools=["general"], survive=survive)
    normal, measured = normal_trial("general", count, None), {}
    kept = study.run_trial(normal)
    assert kept == Study.run_trial(study, normal)
    measured[normal.name] = kept["measurement"]
    runs = PlanRuns(Runs(measured))
    for outage in runs.outages(normal, survive):
        try:
            runs.require(outage)
        except TrialsNeeded as needed:
            measured |= {each.name: study.run_trial(each)["measurement"] for each in needed.trials}
        branch = runs.require(outage)
        yield outage, branch, Study.run_trial(study, outage)["measurement"]
        if branch["too_few"]:
            return


def compare(seed):
    """Counts the sorts of outages that it met."""
    rng, met = Random(seed), Counter()
    documents = dumped(rng) if seed % 4 == 3 else written(rng)
    survive = rng.choice(["node", "node", "zone"])
    for outage, branch, whole in outages_both_ways(documents, survive, rng.randint(2, 7)):
        has_figures = branch["pending"] is not None
        for field in whole if has_figures else ("too_few", "too_many", "losses"):
            assert branch[field] == whole[field], (seed, outage.name, field)
        sort = "fails" if whole["too_few"] else "sets aside" if whole["losses"] else "comes back"
        met[sort, has_figures] += 1
        met["at another peak"] += " fails at " in outage.name
    return +met


@pytest.mark.slow
def test_a_branch_gives_what_a_run_from_time_0_does():
    met = sum(map(compare, range(16)), Counter())

    assert met.keys() >= {
        ("comes back", False),
        ("fails", True),
        ("sets aside", True),
        ("sets aside", False),
        "at another peak",
    }


def test_a_pod_that_is_stuck_whichever_node_fails_is_measured_once(monkeypatch, tmp_path):
    measure, log = held_run.trials.measure, tmp_path / "measured"

    def logged(scenario, question, changes, *rest):
        with log.open("a") as lines:
            print(changes["count"], "place" in changes, file=lines)
        return measure(scenario, question, changes, *rest)

    monkeypatch.setattr(held_run.trials, "measure", logged)
    apps = [deployment(f"app{n}", 1, cpu=f"{2100 + n}m") for n in range(6)]
    found = plan(pool(8), *apps, deployment("gpu", nodeSelector={"gpu": "yes"}), survive="node")

    assert (found["count"], found["one_fewer"]["count"]) == (7, 6)
    assert [each["object"] for each in found["set_aside"]] == ["default/deployment/gpu"]
    assert sum(each["count"] == 7 and each["passed"] for each in trials(found)) == 1 + 7
    assert log.read_text().splitlines().count("7 True") == 1


def test_among_many_nodes_one_whose_pod_fits_nowhere_else_is_tried_early():
    """The largest pod is on the emptiest node, which has room for any of the others."""
    apps = [
        deployment(f"app{n}", 2, cpu=f"{1100 + n}m", nodeName=f"general-{n}") for n in range(70)
    ]
    documents = [pool(71), *apps, deployment("largest", 1, cpu="2100m")]
    study = prepared("plan", documents, survive="node")

    places = study.run_trial(normal_trial("general", 71, None))["measurement"]["places"]

    assert places[:2] == ["general-69", "general-70"]


def test_the_answer_is_the_same_where_a_process_cannot_fork(monkeypatch):
    documents = [pool(3), deployment("web", 5, cpu=1), *on_zonal_volumes("db", 2), pod("bare")]
    forked = plan(*documents, survive="node")
    monkeypatch.setattr(forking, "CAN_FORK", False)
    monkeypatch.delattr("os.fork")

    assert plan(*documents, survive="node") == forked
