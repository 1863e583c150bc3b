import pytest

from simulation.cluster.controllers.workloads.deployment_sizes import (
    RollingLimits,
    SetSize,
    grown,
    proportional,
    shrunk,
)
from simulation.loading import read_object
from tests.support.workloads import rolling, workload


@pytest.mark.parametrize(
    ("replicas", "strategy", "surge", "unavailable"),
    [
        pytest.param(10, {}, 3, 2, id="the surge rounds up and unavailability down"),
        pytest.param(3, {}, 1, 0, id="three replicas may lose none"),
        pytest.param(3, rolling(maxSurge=0), 0, 1, id="without a surge one may always go"),
        pytest.param(2, rolling(maxUnavailable=5), 1, 2, id="no more can go than there are"),
        pytest.param(8, {"type": "Recreate"}, 0, 0, id="Recreate has no slack"),
    ],
)
def test_bounds(replicas, strategy, surge, unavailable):
    obj = read_object(workload("Deployment", "web", replicas=replicas, strategy=strategy))

    assert RollingLimits.of(obj) == RollingLimits(replicas, surge, unavailable)


@pytest.mark.parametrize(
    ("new", "old", "size"),
    [
        pytest.param(0, 10, 3, id="it starts with the surge"),
        pytest.param(3, 8, 5, id="it takes the room that old pods leave"),
        pytest.param(9, 0, 10, id="it stops at the replicas"),
        pytest.param(5, 12, 5, id="it does not shrink to make room"),
        pytest.param(12, 0, 10, id="it shrinks to the replicas"),
    ],
)
def test_the_new_set(new, old, size):
    assert grown(RollingLimits(10, 3, 2), new, old) == size


@pytest.mark.parametrize(
    ("new", "old", "sizes"),
    [
        pytest.param(SetSize(3, 0), [SetSize(10, 10)], [8], id="the allowance goes at once"),
        pytest.param(
            SetSize(5, 0), [SetSize(8, 8)], [8], id="no more goes until new pods are available"
        ),
        pytest.param(SetSize(5, 2), [SetSize(8, 8)], [6], id="one goes for each that is"),
        pytest.param(
            SetSize(0, 0), [SetSize(8, 8), SetSize(5, 0)], [8, 0], id="broken pods go first"
        ),
        pytest.param(
            SetSize(3, 3), [SetSize(4, 4), SetSize(4, 4)], [1, 4], id="then the oldest set's"
        ),
        pytest.param(SetSize(3, 0), [SetSize(10, 0)], [8], id="even broken ones go only so fast"),
    ],
)
def test_the_old_sets(new, old, sizes):
    assert shrunk(RollingLimits(10, 3, 2), new, old) == sizes


@pytest.mark.parametrize(
    ("bounds", "sets", "sizes"),
    [
        pytest.param(
            RollingLimits(15, 3, 2), [(8, 13), (5, 13)], [11, 7], id="each keeps its share"
        ),
        pytest.param(
            RollingLimits(4, 1, 0), [(2, 4), (2, 4)], [2, 3], id="the newer wins a tie to grow"
        ),
        pytest.param(RollingLimits(0, 3, 0), [(8, 13), (5, 13)], [0, 0], id="zero leaves no surge"),
    ],
)
def test_scaling_in_mid_rollout(bounds, sets, sizes):
    assert proportional(bounds, sets) == sizes
