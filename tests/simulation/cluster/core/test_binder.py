import pytest

from simulation import Limits, SimulationError, load, run
from tests.support.documents import document, pod, pool, scenario, simulate, stream, summary


@pytest.mark.parametrize(("rate", "last_wait"), [(2, 49.5), (3000, 0.033)])
def test_a_scheduling_rate_spaces_the_decisions(rate, last_wait):
    figures = summary(pool(), stream("ci", count=100, cpu="1m"), scenario(podsPerSecond=rate))

    assert figures["wait_seconds"]["max"] == pytest.approx(last_wait, abs=0.001)


def test_an_assumed_pod_holds_its_place_while_it_is_being_bound():
    figures = summary(pool(), stream("ci", count=2, cpu=3), scenario(bindingDelay="10s"))

    assert (figures["pods"]["running"], figures["pods"]["pending"]) == (1, 1)


def test_a_node_lost_during_binding_sends_the_pod_back_to_the_queue():
    plan = scenario({"at": "5s", "delete": "node/general-0"}, bindingDelay="10s")

    result = simulate(pool(), pool(name="spare", at="1s"), pod("p"), plan)

    assert result.get("pods", at="15s")[0]["status"]["phase"] == "Pending"
    assert result.get("pods")[0]["spec"]["nodeName"] == "spare-0"


def test_a_pod_deleted_during_binding_frees_its_place():
    plan = scenario({"at": "5s", "delete": "pod/ci-0"}, bindingDelay="10s")

    assert summary(pool(), stream("ci", count=2, cpu=3), plan)["pods"]["running"] == 1


def test_a_pod_waits_for_the_node_that_it_names():
    figures = summary(pod("p", nodeName="general-0"), pool(at="30s"))

    assert (figures["pods"]["running"], figures["wait_seconds"]["max"]) == (1, 30)


def test_a_pod_whose_node_never_comes_is_collected_with_a_warning():
    figures = summary(pod("p", nodeName="general-0"), pool(at="5m"))

    assert figures["pods"]["deleted"] == 1
    assert any("node/general-0 does not exist" in each for each in figures["warnings"])


def test_a_binding_takes_a_pod_past_the_scheduler():
    binding = document("v1", "Binding", "p", at="1m", target={"kind": "Node", "name": "general-1"})

    (bound,) = simulate(pool(2), pod("p", schedulerName="nobody"), binding).get("pods")

    assert (bound["spec"]["nodeName"], bound["status"]["phase"]) == ("general-1", "Running")


def test_the_limit_on_pods_names_the_workload_that_passes_it():
    endless = stream("ci", arrivals={"every": "1s"}, runtime="1s")

    with pytest.raises(SimulationError, match=r"default/podstream/ci .* 50 pods"):
        run(load([pool(), endless], limits=Limits(pods=50)))
