"""A plan gives the same count as trying every one, and every outage, with `simulation.run`."""

from random import Random

import pytest

from tests.support.documents import deployment, document, pod, pool, scenario, stream, summary
from tests.support.studies import plan

MOST_NODES = 30
ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"


def placement_rule(rng, name):
    own = {"labelSelector": {"matchLabels": {"app": name}}}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [own | {"topologyKey": HOST}]}
    spread = own | {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return rng.choice(
        [{}, {}, {"affinity": {"podAntiAffinity": apart}}, {"topologySpreadConstraints": [spread]}]
    )


def random_workloads(rng, *, steady):
    documents = []
    for name in ("a", "b", "c")[: rng.randint(1, 3)]:
        cpu = rng.choice(["300m", "700m", "1100m", "1900m", "2600m"])
        documents.append(deployment(name, rng.randint(1, 5), cpu=cpu, **placement_rule(rng, name)))
    if rng.random() < 0.4:
        spec = deployment("agent", None, cpu="400m")["spec"]
        documents.insert(0, document("apps/v1", "DaemonSet", "agent", spec=spec))
    if rng.random() < 0.3:
        documents.append(pool(1, name="other", cpu=2, zones=["a"]))
    if not steady and rng.random() < 0.5:
        arrivals, runtime = {"poisson": {"perMinute": 2}}, {"exponential": {"mean": "3m"}}
        documents.append(stream("job", cpu=1, count=12, arrivals=arrivals, runtime=runtime))
    if not steady and rng.random() < 0.3:
        documents.append(pod("lone", cpu=2, at="5m"))
    return documents


def all_ready(figures):
    return all(each["ready_final"] >= each["desired"] for each in figures["workloads"].values())


def works(machines, workloads, settings, survive):
    figures = summary(machines, *workloads, scenario(**settings))
    if not all_ready(figures) or figures["pods"]["pending"] or figures["disruptions"]["lost"]:
        return False
    if figures["wait_seconds"]["p95"] > 60:
        return False
    names = [f"general-{number}" for number in range(machines["spec"]["count"])]
    names += ["other-0" for each in workloads if each["kind"] == "NodePool"]
    outages = {
        None: [],
        "node": [{"delete": f"node/{name}"} for name in names],
        "zone": [{"delete": "nodes", "selector": f"{ZONE}={zone}"} for zone in "abc"],
    }
    return all(
        all_ready(
            summary(machines, *workloads, scenario(each | {"at": "1m"}, **settings), until="16m")
        )
        for each in outages[survive]
    )


@pytest.mark.parametrize("seed", range(24))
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
