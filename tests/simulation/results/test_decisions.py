import pytest

from tests.support.documents import document, pod, pool, scenario, simulate


@pytest.fixture(scope="module")
def result():
    return simulate(
        pool(),
        pool(name="late", cpu=1, at=100),
        document("scheduling.k8s.io/v1", "PriorityClass", "high", value=100),
        pod("first", cpu=2),
        pod("second", cpu=2),
        pod("pinned", cpu=0, nodeName="general-0"),
        pod("urgent", at=10, cpu=4, priorityClassName="high"),
        scenario(until=200),
    )


def test_the_cluster_before_a_decision_has_the_earlier_ones_of_that_instant(result):
    decision = result.decision("second")
    before = result.cluster_before(decision.row)

    assert (decision.node, decision.by_scheduler, decision.pod.node) == ("general-0", True, None)
    assert sorted(each.name for each in before.pods) == ["first", "pinned"]
    assert [node.manifest["metadata"]["name"] for node in before.nodes] == ["general-0"]


def test_a_pod_that_names_its_node_was_not_scheduled(result):
    assert not result.decision("pinned").by_scheduler


def test_a_preemptor_waits_for_its_victims(result):
    decision = result.decision("urgent", 20)
    before = result.cluster_before(decision.row)

    assert (decision.node, decision.nominated) == (None, "general-0")
    assert "Insufficient cpu" in decision.message
    assert [each.name for each in before.nominated] == ["urgent"]
    assert [each.name for each in before.pods if each.terminating] == ["first", "second"]
    assert result.decision("urgent").preempted == ("general-0", ["default/first", "default/second"])
