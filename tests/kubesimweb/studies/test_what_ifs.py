"""A what-if is compared with its parent over the same time."""

import random

import pytest

from simulation.loading import dump
from tests.support.documents import deployment, pool, scenario, stream

SHOP = dump([pool(3, pricePerHour=0.2), deployment("web", 6)])


def what_if(server, parent, **change):
    """The new run, and its comparison with the parent."""
    started = server.api.post(f"/runs/{parent['id']}/what-if", json=change).raise_for_status()
    run, _ = server.wait(started.json()), server.wait(parent)
    ids = f"{parent['id']},{run['id']}"
    return run, server.api.get("/studies/runs", params={"ids": ids}).raise_for_status().json()


def costs(found):
    return [each["metrics"]["cost"]["mean"] for each in found["comparison"]["variants"]]


@pytest.mark.parametrize("parent_has_ended", [True, False])
def test_a_what_if_ends_when_its_parent_did(server, parent_has_ended):
    parent = server.launch(SHOP)
    if parent_has_ended:
        server.wait(parent)

    run, found = what_if(server, parent, events=[{"at": "50m", "fail": "node/general-0"}])

    assert (run["until"], run["summary"]["simulated_seconds"]) == ("1h", 3600)
    assert costs(found) == pytest.approx([0.6, 0.6])
    assert [each["field"] for each in found["differences"]] == ["spec.events[0]"]
    assert "It costs the same" in found["comparison"]["sentence"]


@pytest.mark.parametrize(
    ("change", "hours"),
    [
        ({"events": [{"at": "2h", "scale": "deployment/web", "replicas": 7}]}, 3),
        ({"until": "4h"}, 4),
        ({"until": "30m"}, 0.5),
    ],
    ids=["a change after the parent's end", "a later until", "an earlier until"],
)
def test_the_parent_is_run_as_long_as_a_what_if_that_lasts_another_time(server, change, hours):
    _, found = what_if(server, server.wait(server.launch(SHOP)), **change)

    assert found["comparison"]["horizon_seconds"] == hours * 3600
    assert costs(found) == pytest.approx([0.6 * hours] * 2)
    assert "from its input run again" in found["comparison"]["warnings"][0]


def test_a_what_if_that_the_scenario_overrides_says_so(server):
    parent = server.api.post("/runs", json={"example": "release-day"}).json()

    _, found = what_if(server, parent, pools={"general": 12})

    text = "At 14m the Scenario overrides the change: it scales nodepool/general to 7."
    assert text in found["comparison"]["sentence"]


@pytest.mark.parametrize("seed", range(8))
def test_a_what_if_that_changes_nothing_reports_no_difference(server, seed):
    draw = random.Random(seed)
    count, minute = draw.randint(2, 4), draw.randint(1, 90)
    autoscale = draw.choice([{}, {"autoscale": {"min": 1, "max": 6}}])
    web = deployment("web", draw.randint(1, 9), cpu=1)
    jobs = stream(
        "job",
        cpu=draw.randint(1, 3),
        count=draw.randint(5, 30),
        arrivals={"poisson": {"perMinute": 2}},
        runtime={"exponential": {"mean": "3m"}},
    )
    events = [
        {"at": f"{minute}m", "fail": "node/general-0"},
        {"at": f"{minute + 2}m", "drain": "node/general-1"},
        {"at": f"{minute + 5}m", "scale": "deployment/web", "replicas": 4},
    ]
    until = draw.choice([{}, {}, {"until": "2h"}])
    documents = [
        pool(count, pricePerHour=1, **autoscale),
        *draw.sample([web, jobs], 2),
        scenario(*draw.sample(events, draw.randint(0, 3)), **until),
    ]
    parent = server.launch(dump(documents), seed=seed)
    nothing = [{}, {"pools": {"general": count}}, {"manifests": dump([web])}, {"seed": seed}]

    _, found = what_if(server, parent, **nothing[seed % len(nothing)])

    other = found["comparison"]["variants"][1]
    differences = filter(None, (each["difference"] for each in other["metrics"].values()))
    assert {each["verdict"] for each in differences} == {"same"}
    assert "gives the same figures" in other["sentence"]
    assert (found["differences"], other["overridden"]) == ([], [])
