from tests.support.documents import deployment, document, pool, scenario, simulate

PORTS = [
    {"name": "http", "containerPort": 8080},
    {"name": "dns", "containerPort": 5353, "protocol": "UDP"},
]
WEB = deployment("web", 2, container={"ports": PORTS})


def service(name="web", at=None, **spec):
    spec = {"selector": {"app": "web"}, "ports": [{"port": 80}], **spec}
    return document("v1", "Service", name, at=at, spec=spec)


def endpoints(result, at=None):
    return sorted(
        f"{address['ip']}:{port['port']}/{port.get('protocol', 'TCP')}"
        for each in result.get("endpoints", at=at)
        for subset in each.get("subsets") or ()
        for address in subset.get("addresses") or ()
        for port in subset["ports"]
    )


def cluster_ips(result, at=None):
    found = result.get("services", at=at)
    return {each["metadata"]["name"]: each["spec"].get("clusterIP") for each in found}


def test_endpoints_are_the_ready_pods_at_their_named_ports():
    ports = [
        {"name": "web", "port": 80, "targetPort": "http"},
        {"name": "dns", "port": 53, "targetPort": "dns", "protocol": "UDP"},
    ]

    result = simulate(pool(), WEB, service(ports=ports))

    ips = [each["status"]["podIP"] for each in result.get("pods")]
    assert endpoints(result) == sorted(f"{ip}:{p}" for ip in ips for p in ("8080/TCP", "5353/UDP"))


def test_a_pod_without_the_named_port_is_no_endpoint():
    result = simulate(pool(), WEB, service(ports=[{"port": 80, "targetPort": "grpc"}]))

    assert endpoints(result) == []


def test_a_pod_joins_when_ready_and_leaves_as_soon_as_it_is_deleted():
    plan = scenario(
        {"at": "5m", "scale": "deployment/web", "replicas": 0},
        until="6m",
        behaviors=[{"selector": "app=web", "startup": "20s"}],
    )

    result = simulate(pool(), WEB, service(), plan)

    counts = [len(endpoints(result, at)) for at in ("19999ms", "20s", "299999ms", "5m")]
    assert counts == [0, 2, 2, 0]
    figures = result.summary().to_dict()["services"]["default/service/web"]
    assert figures["no_endpoints_seconds"] == 20 + 60


def test_a_changed_selector_is_followed():
    other = service(at="1m", selector={"app": "other"})

    result = simulate(pool(), WEB, deployment("other", 3), service(), other)

    assert [len(endpoints(result, at)) for at in (0, "1m")] == [2, 3]


def test_a_service_without_a_selector_keeps_the_endpoints_that_it_was_given():
    subsets = [{"addresses": [{"ip": "192.0.2.7"}], "ports": [{"port": 5432}]}]
    given = document("v1", "Endpoints", "web", subsets=subsets)

    assert endpoints(simulate(pool(), WEB, service(selector=None), given)) == ["192.0.2.7:5432/TCP"]


def test_a_given_address_is_kept_for_its_service_wherever_that_stands():
    services = service("a"), service("b", clusterIP="10.96.0.1"), service("c", clusterIP="None")

    result = simulate(pool(), *services, scenario(serviceSubnet="10.96.0.0/24"))

    assert cluster_ips(result) == {"a": "10.96.0.2", "b": "10.96.0.1", "c": "None"}


def test_an_exhausted_subnet_is_an_event_and_a_released_address_is_used_again():
    plan = scenario({"at": "1m", "delete": "service/a"}, serviceSubnet="10.96.0.0/30")

    result = simulate(pool(), service("a"), service("b"), service("c"), plan)

    assert cluster_ips(result, at=0)["c"] is None
    assert any("range is full" in each["message"] for each in result.get("events"))
    assert cluster_ips(result) == {"b": "10.96.0.2", "c": "10.96.0.1"}
