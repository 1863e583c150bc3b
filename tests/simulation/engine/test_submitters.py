import pytest

from simulation import SimulationError
from tests.support.documents import names, pod, pool, simulate


class Script:
    """Takes one step a minute."""

    def __init__(self, *steps):
        self.steps = list(steps)

    def submit(self, cluster):
        self.steps.pop(0)(cluster)
        return "1m" if self.steps else None


def test_a_submitter_sees_the_clock_and_the_cluster():
    seen = []

    def look(cluster):
        (found,), (node,) = cluster.pods("app=p"), cluster.nodes()
        seen.extend([cluster.now_seconds, found.phase, found.node, node.requested["cpu"]])

    simulate(pool(), submitters=[Script(lambda cluster: cluster.submit(pod("p", cpu=1)), look)])

    assert seen == [60, "Running", "general-0", 1000]


def test_a_pending_pod_can_be_updated_until_it_fits_and_then_deleted():
    script = Script(
        lambda cluster: cluster.submit(pod("p", cpu=9)),
        lambda cluster: cluster.update(pod("p", cpu=1)),
        lambda cluster: cluster.delete("p"),
    )

    result = simulate(pool(), submitters=[script])

    phases = [result.get("pods", at=at)[0]["status"]["phase"] for at in (0, "1m")]
    assert phases == ["Pending", "Running"]
    assert names(result.get("pods")) == []


def test_a_submitter_that_raises_is_named():
    with pytest.raises(SimulationError, match=r"submitter Script raised at 0s.*not found"):
        simulate(pool(), submitters=[Script(lambda cluster: cluster.delete("nobody"))])


def test_a_submitter_that_never_stops_is_named():
    class Idler:
        def submit(self, cluster):
            return 0

    with pytest.raises(SimulationError, match="Idler never stops"):
        simulate(pool(), submitters=[Idler()], until="1h")
