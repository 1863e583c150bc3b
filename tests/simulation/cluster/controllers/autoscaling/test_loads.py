import pytest

from tests.support.autoscaling import NODES, autoscaler, loaded, replicas
from tests.support.documents import deployment, pool, scenario, simulate, summary

WEB = "default/deployment/web"
ONE_CORE = {"resources": {"limits": {"cpu": 1}}}
ONE_PER_NODE = {"ports": [{"containerPort": 80, "hostPort": 80}]}


def overload(figures, key=WEB):
    own = figures["workloads"][key]
    return own["unserved_cpu_seconds"], own["saturated_seconds"]


def flat(**cores):
    curves = {name: [{"at": 0, "usage": {"cpu": cpu}}] for name, cpu in cores.items()}
    return [{"target": f"deployment/{name}", "curve": curve} for name, curve in curves.items()]


@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        pytest.param([], (None, None), id="no load"),
        pytest.param([loaded((0, {"memory": "1Gi"}))], (None, None), id="no load of CPU"),
        pytest.param([loaded((0, 2))], (0, 0), id="just served"),
        pytest.param([loaded((0, 3))], (600, 600), id="a core over the limits"),
        pytest.param([loaded((0, 0), ("10m", 4))], (300, 300), id="a slope that crosses them"),
        pytest.param(
            [loaded((0, 1), behaviors=[{"startup": "1m"}])], (60, 60), id="before any pod is ready"
        ),
        pytest.param(
            [
                loaded(
                    (0, 0), ("10m", 2), events=[{"at": "5m", "scale": "deploy/web", "replicas": 0}]
                )
            ],
            (450, 300),
            id="a slope with no pod",
        ),
        pytest.param(
            [loaded((0, 3), events=[{"at": "1m", "delete": "deploy/web"}])],
            (60, 60),
            id="the load goes with its workload",
        ),
    ],
)
def test_load_that_is_not_served(documents, expected):
    probed = ONE_CORE | {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}}

    figures = summary(NODES, deployment("web", 2, container=probed), *documents, until="10m")

    assert overload(figures) == expected


def test_pods_share_a_full_node_by_their_requests_and_leave_what_they_do_not_need():
    workloads = deployment("web", cpu=2), deployment("api", cpu=1), deployment("calm", cpu=1)
    leaves = {"at": "100s", "delete": "deployment/api"}
    loads = scenario(leaves, loads=flat(web=3, api=3, calm="250m"))

    figures = summary(pool(cpu=4), *workloads, loads, until="200s")

    assert overload(figures) == (50, 100)
    assert overload(figures, "default/deployment/api") == (175, 100)
    assert overload(figures, "default/deployment/calm") == (0, 0)


def test_an_autoscaler_sees_only_what_the_pods_get():
    figures = NODES, deployment("web", 2, container=ONE_CORE), loaded((0, 20))

    result = simulate(*figures, autoscaler(maxReplicas=100), until="20s")

    assert replicas(result, 15) == [4]


def test_pods_on_a_dead_node_use_and_serve_nothing_until_it_is_back():
    web = deployment("web", 2, container=ONE_CORE | ONE_PER_NODE)
    outage = [{"at": "100s", "fail": "node/general-0"}, {"at": "200s", "recover": "node/general-0"}]
    curve = loaded((0, "1500m"), events=outage, behaviors=[{"usage": {"memory": "1Gi"}}])

    result = simulate(pool(2), web, curve, until="300s")

    def used(at):
        return [result.node_metrics(f"general-{n}", at)["usage"] for n in (0, 1)]

    assert used(99) == used(200) == [{"cpu": "750m", "memory": "1Gi"}] * 2
    assert used(100) == [{"cpu": "0", "memory": "0"}, {"cpu": "1", "memory": "1Gi"}]
    assert overload(result.summary().to_dict()) == (50, 100)


def test_a_canary_that_the_selector_matches_takes_none_of_the_load():
    canary = deployment("canary", container=ONE_CORE)
    canary["spec"]["selector"]["matchLabels"] = {"app": "web", "track": "canary"}
    canary["spec"]["template"]["metadata"]["labels"] = {"app": "web", "track": "canary"}

    figures = summary(
        NODES, deployment("web", container=ONE_CORE), canary, loaded((0, 2)), until=10
    )

    assert overload(figures) == (10, 10)
