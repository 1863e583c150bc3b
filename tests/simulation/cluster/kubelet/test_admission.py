import pytest

from simulation.model.errors import SimulationError
from tests.support.documents import deployment, document, pod, pool, scenario, simulate
from tests.support.pod_status import events, glance, pod_at

NODE = "general-0"
GPU = "nvidia.com/gpu"
ROOM = {"cpu": 2, "memory": "2Gi", "pods": 3, "ephemeral-storage": "1Gi", GPU: 1}


def asking(**amounts):
    return {"container": {"resources": {"requests": amounts, "limits": amounts}}}


def on_port(**port):
    return {"container": {"ports": [{"containerPort": 80, "hostPort": 80, **port}]}}


def sharing(name, milli):
    made = pod(name, nodeName=NODE)
    made["metadata"]["annotations"] = {"kubesim/gpu-milli": str(milli)}
    return made


@pytest.mark.parametrize(
    ("there", "coming", "outcome"),
    [
        pytest.param([asking(cpu=1)], asking(cpu=1), "Running ready", id="an exact fit"),
        pytest.param(
            [asking(cpu=1)], asking(cpu="1001m"), "Failed OutOfcpu", id="a millicore over"
        ),
        pytest.param([], asking(memory="3Gi"), "Failed OutOfmemory", id="memory"),
        pytest.param([], asking(memory="3Gi", cpu=3), "Failed OutOfcpu", id="CPU is named first"),
        pytest.param([{}] * 3, asking(cpu=3), "Failed OutOfpods", id="and pods before that"),
        pytest.param(
            [], asking(**{"ephemeral-storage": "2Gi"}), "Failed OutOfephemeral-storage", id="disk"
        ),
        pytest.param([asking(**{GPU: 1})], asking(**{GPU: 1}), f"Failed OutOf{GPU}", id="a GPU"),
        pytest.param([on_port()], on_port(), "Failed NodePorts", id="a port that is taken"),
        pytest.param([on_port()], on_port(protocol="UDP"), "Running ready", id="another protocol"),
        pytest.param([], {"nodeSelector": {"a": "b"}}, "Failed NodeAffinity", id="its selector"),
    ],
)
def test_a_node_admits_only_what_fits(there, coming, outcome):
    others = [pod(f"other-{n}", nodeName=NODE, **options) for n, options in enumerate(there)]

    result = simulate(pool(allocatable=ROOM), *others, pod("p", at=1, nodeName=NODE, **coming))

    assert glance(result, "p", 1000) == outcome


@pytest.mark.parametrize(
    ("effect", "tolerations", "outcome"),
    [
        pytest.param("NoSchedule", [], "Running ready", id="NoSchedule is the scheduler's"),
        pytest.param("NoExecute", [], "Failed TaintToleration", id="NoExecute is the node's too"),
        pytest.param("NoExecute", [{"operator": "Exists"}], "Running ready", id="if not tolerated"),
    ],
)
def test_taints(effect, tolerations, outcome):
    nodes = pool(taints=[{"key": "special", "effect": effect}])

    assert glance(simulate(nodes, pod("p", nodeName=NODE, tolerations=tolerations)), "p") == outcome


def test_shares_of_a_gpu_must_fit_on_one_device():
    whole = pod("whole", nodeName=NODE, **asking(**{GPU: 1}))
    pods = sharing("a", 600), sharing("b", 600), whole, sharing("c", 400)

    result = simulate(pool(allocatable=ROOM), *pods)

    full = f"Failed OutOf{GPU}"
    outcomes = [glance(result, name) for name in ("a", "b", "whole", "c")]
    assert outcomes == ["Running ready", full, full, "Running ready"]


def test_a_refused_pod_says_why_and_never_holds_anything():
    pods = pod("big", cpu=3, nodeName=NODE), pod("fits", cpu=2)

    result = simulate(pool(cpu=2), *pods)

    why = "Node didn't have enough resource: cpu, requested: 3000, used: 0, capacity: 2000"
    assert pod_at(result, "big")["status"]["message"] == f"Pod was rejected: {why}"
    assert events(result, "big") == [("OutOfcpu", why)]
    assert result.pod("big").failed_to_start
    assert result.pod_metrics("big")["status"] == "OverCapacity"
    assert glance(result, "fits", 0) == "Running ready"


def test_a_binding_is_admitted_like_any_other():
    binding = document("v1", "Binding", "p", at=5, target={"kind": "Node", "name": NODE})

    result = simulate(pool(cpu=2), pod("p", cpu=3), binding)

    assert [glance(result, "p", at_ms) for at_ms in (4999, 5000)] == ["Pending", "Failed OutOfcpu"]


def test_so_is_the_choice_of_a_scheduler_that_checks_nothing():
    result = simulate(pool(cpu=2), pod("p", cpu=3), scheduler="round-robin")

    assert glance(result, "p") == "Failed OutOfcpu"


def test_a_pod_that_is_running_already_is_taken_as_it_stands():
    probe = {"readinessProbe": {"tcpSocket": {"port": 80}, "initialDelaySeconds": 60}}
    dumped = pod("p", cpu=3, nodeName=NODE, container=probe) | {"status": {"phase": "Running"}}
    trouble = scenario(images=[{"name": "p:1", "missing": True}], behaviors=[{"startup": "never"}])

    assert glance(simulate(pool(cpu=2), dumped, trouble), "p", 0) == "Running ready"


@pytest.mark.parametrize(
    ("options", "behaviors", "advice"),
    [
        pytest.param({"cpu": 3}, [], "its node refuses each one", id="refused"),
        pytest.param({}, [{"usage": {"memory": "17Gi"}}], "for want of memory", id="evicted"),
    ],
)
def test_a_scenario_that_would_spin_stops_and_names_the_object(options, behaviors, advice):
    pinned = deployment("web", nodeName=NODE, **options)

    with pytest.raises(
        SimulationError, match=f"default/deployment/web .* no time passes.*{advice}"
    ):
        simulate(pool(cpu=2), pinned, scenario(behaviors=behaviors))
