import pytest

import simulation
from tests.support.documents import deployment, document, pool, scenario, stream
from tests.support.studies import headroom

WEB = deployment("web", 2, cpu=1)
QUOTA = document("v1", "ResourceQuota", "team", spec={"hard": {"pods": 5}})
URGENT = document("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000)
AUTOSCALER = document(
    "autoscaling/v1",
    "HorizontalPodAutoscaler",
    "web",
    spec={"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 3},
)


@pytest.mark.parametrize(
    ("documents", "more", "limit"),
    [
        pytest.param([WEB], 6, "cpu", id="what is left of the nodes"),
        pytest.param([deployment("web", 0, cpu=3)], 2, "cpu", id="from no replicas"),
        pytest.param([deployment("web", 8, cpu=1)], 0, "cpu", id="a full cluster"),
        pytest.param([deployment("web", 9, cpu=1)], 0, "cpu", id="one that is short already"),
        pytest.param([QUOTA, WEB], 3, "a quota", id="a quota"),
        pytest.param([WEB, AUTOSCALER], 6, "cpu", id="its autoscaler does not scale it back"),
        pytest.param(
            [deployment("web", cpu="1m")], 219, "the number of pods on a node", id="pod slots"
        ),
        pytest.param(
            [
                URGENT,
                deployment("low", 4, cpu=1),
                deployment("web", cpu=1, priorityClassName="urgent"),
            ],
            3,
            "cpu",
            id="room that preemption would take is no headroom",
        ),
    ],
)
def test_it_counts_what_fits_and_names_what_stops_the_next(documents, more, limit):
    found = headroom(pool(2), *documents)

    assert (found["more"], found["limit"]) == (more, limit)
    assert limit in found["sentence"]


def test_it_tries_more_until_one_does_not_fit():
    assert headroom(pool(10, cpu=30), deployment("web", cpu="300m"))["more"] == 999


def test_a_stateful_set_is_given_time_to_start_one_by_one():
    db = WEB | {"kind": "StatefulSet"}
    slow = scenario(behaviors=[{"selector": "app=web", "startup": "1m"}])

    assert headroom(pool(2), db, slow, target="sts/web")["more"] == 6


def test_it_is_asked_at_the_peak_unless_a_time_is_given():
    documents = pool(2), WEB, stream("job", cpu=1, count=4, runtime="10m", at="1h")

    at_peak, later = headroom(*documents), headroom(*documents, at="2h")

    assert (at_peak["more"], at_peak["at_seconds"], later["more"]) == (2, 3600, 6)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("web", "write KIND/NAME"),
        ("deployment/wbe", "Did you mean deployment/web"),
        ("nodepool/general", "has no replicas"),
        ("deployment/api", "write a/deployment/api or b/deployment/api"),
    ],
)
def test_a_target_that_cannot_be_scaled_is_refused(target, message):
    namesakes = (deployment("api", namespace=each) for each in "ab")

    with pytest.raises(simulation.InvalidInput, match=message):
        headroom(pool(), WEB, *namesakes, target=target)
