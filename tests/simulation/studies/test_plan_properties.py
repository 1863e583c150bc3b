"""Plans agree with running every count, and every outage, as a plain Scenario."""

from random import Random

import pytest

from tests.simulation.studies.plan_documents import (
    HOST,
    apart,
    daemon_set,
    failure,
    spread,
    stateful_set,
)
from tests.support.documents import budget, deployment, pod, pool, scenario, stream, summary
from tests.support.studies import plan

MOST_NODES = 30


def random_workloads(rng, *, steady):
    documents = []
    for name in ("a", "b", "c")[: rng.randint(1, 3)]:
        cpu = rng.choice(["300m", "700m", "1100m", "1900m", "2600m"])
        # A spread that ignores dead nodes, so that all of these can come back.
        spreading = {"topologySpreadConstraints": spread(name, nodeTaintsPolicy="Honor")}
        rule = rng.choice([{}, {}, {"affinity": apart(name, HOST)}, spreading])
        documents.append(deployment(name, rng.randint(1, 5), cpu=cpu, **rule))
    if rng.random() < 0.4:
        documents.insert(0, daemon_set("agent", cpu="400m"))
    if rng.random() < 0.3:
        documents.append(pool(1, name="other", cpu=2, zones=["a"]))
    if not steady and rng.random() < 0.5:
        arrivals, runtime = {"poisson": {"perMinute": 2}}, {"exponential": {"mean": "3m"}}
        documents.append(stream("job", cpu=1, count=12, arrivals=arrivals, runtime=runtime))
    if not steady and rng.random() < 0.3:
        documents.append(pod("lone", cpu=2, at="5m"))
    return documents


def shortfalls(figures):
    """A DaemonSet's pod on a dead node is no loss, and here every other one fits."""
    return {
        key: each["desired"] - each["ready_final"]
        for key, each in figures["workloads"].items()
        if each["ready_final"] < each["desired"] and "/daemonset/" not in key
    }


def after_each_outage(machines, workloads, settings, survive, *events, at=1):
    names = [f"general-{number}" for number in range(machines["spec"]["count"])]
    names += ["other-0" for each in workloads if each["kind"] == "NodePool"]
    for place in {None: [], "node": names, "zone": "abc"}[survive]:
        outage = scenario(*events, failure(survive, place, f"{at}m"), **settings)
        yield place, shortfalls(summary(machines, *workloads, outage, until=f"{at + 15}m"))


def works(machines, workloads, settings, survive):
    figures = summary(machines, *workloads, scenario(**settings))
    if shortfalls(figures) or figures["pods"]["pending"] or figures["disruptions"]["lost"]:
        return False
    if figures["wait_seconds"]["p95"] > 60:
        return False
    return not any(short for _, short in after_each_outage(machines, workloads, settings, survive))


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow
def test_it_agrees_with_trying_every_count(seed):
    rng = Random(seed)
    survive = (None, None, "zone", "node")[seed % 4]
    workloads = random_workloads(rng, steady=survive is not None)
    settings = {"seed": seed, "scheduler": rng.choice(["default", "bin-packing"])}
    machine = {"cpu": rng.choice([3, 4, 6]), "zones": ["a", "b", "c"][: rng.randint(2, 3)]}

    found = plan(
        pool(rng.randint(0, 12), **machine),
        *workloads,
        scenario(**settings),
        pools=["general"],
        survive=survive,
    )

    counts = range(MOST_NODES + 1)
    fewest = next(
        (n for n in counts if works(pool(n, **machine), workloads, settings, survive)), None
    )
    assert found["count"] == fewest, found["sentence"]
    if fewest is not None:
        assert found["minimum"] == "proven"
        assert found["candidates"][0]["lower_bound"] <= fewest


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.slow
def test_its_count_survives_as_a_plain_scenario_but_for_what_it_sets_aside(seed):
    rng = Random(seed)
    survive = ("zone", "node")[seed % 2]
    workloads = random_workloads(rng, steady=True)
    strict = deployment("strict", rng.randint(2, 6), topologySpreadConstraints=spread("strict"))
    db = stateful_set("db", rng.randint(1, 4), cpu="600m")
    workloads += rng.sample([strict, db, budget("db", maxUnavailable=1)], 2)
    settings, machine = {"seed": seed}, {"cpu": rng.choice([4, 6]), "zones": ["a", "b", "c"]}
    rise, fall = (
        {"at": at, "scale": "deployment/a", "replicas": n} for at, n in [("9m", 7), ("12m", 1)]
    )

    found = plan(
        pool(rng.randint(0, 12), **machine),
        *workloads,
        scenario(rise, fall, **settings),
        pools=["general"],
        survive=survive,
    )

    def outcomes(count):
        machines = pool(count, **machine)
        return dict(after_each_outage(machines, workloads, settings, survive, rise, at=10))

    worst = {}
    for short in outcomes(found["count"]).values():
        worst |= {key: max(pods, worst.get(key, 0)) for key, pods in short.items()}
    assert worst == {each["object"]: each["pods"] for each in found["set_aside"]}
    assert worst.keys() <= {"default/deployment/strict", "default/statefulset/db"}
    if case := found["one_fewer"]["case"]:
        short = outcomes(found["count"] - 1)[case.removeprefix(f"{survive} ")]
        named = found["one_fewer"]["failures"][0].split()[0]
        assert short[named] >= worst.get(named, 1)
