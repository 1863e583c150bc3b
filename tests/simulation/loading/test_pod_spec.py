import pytest

from simulation.loading import read_pod_spec

MI = 2**20


def asks(name="c", sidecar=False, **requests):
    policy = {"restartPolicy": "Always"} if sidecar else {}
    return {"name": name, "image": "i", "resources": {"requests": requests}, **policy}


def spec_of(*containers, annotations=None, **spec):
    metadata = {"labels": {"app": "web", "rev": "7"}, "annotations": annotations}
    return read_pod_spec({"metadata": metadata, "spec": {"containers": list(containers), **spec}})


@pytest.mark.parametrize(
    ("containers", "spec", "requests"),
    [
        pytest.param(
            [asks("a", cpu="0.0005"), asks("b", cpu="0.0005")],
            {},
            {"cpu": 2},
            id="each quantity rounds up",
        ),
        pytest.param(
            [asks("a", memory="0.5"), asks("b", memory="0.5")],
            {},
            {"memory": 1},
            id="only the total of bytes rounds",
        ),
        pytest.param(
            [asks(cpu=1)],
            {"initContainers": [asks("i", cpu=3)]},
            {"cpu": 3000},
            id="a larger init container counts",
        ),
        pytest.param(
            [asks(cpu=1)],
            {"initContainers": [asks("s", True, cpu=1), asks("i", cpu=3)]},
            {"cpu": 4000},
            id="with the sidecars before it",
        ),
        pytest.param(
            [asks(cpu=1)],
            {"initContainers": [asks("i", cpu=3), asks("s", True, cpu=1)]},
            {"cpu": 3000},
            id="and not those after it",
        ),
        pytest.param(
            [asks(cpu=1)],
            {"resources": {"requests": {"cpu": 2}}, "overhead": {"cpu": "250m"}},
            {"cpu": 2250},
            id="pod level replaces and overhead adds",
        ),
        pytest.param([asks(cpu=0)], {}, {}, id="zeros are left out"),
    ],
)
def test_a_pods_request(containers, spec, requests):
    assert spec_of(*containers, **spec).shape.requests == requests


@pytest.mark.parametrize(
    ("container", "spec", "incoming", "bound"),
    [
        pytest.param(
            asks(), {}, (100, 200 * MI), (100, 200 * MI), id="omitted requests get stand-ins"
        ),
        pytest.param(
            asks(cpu=0), {}, (None, 200 * MI), (None, 200 * MI), id="an explicit zero stays"
        ),
        pytest.param(
            asks(),
            {"resources": {"requests": {"cpu": 2}}},
            (100, 200 * MI),
            (2000, 200 * MI),
            id="pod level counts only once bound",
        ),
    ],
)
def test_scoring_requests(container, spec, incoming, bound):
    shape = spec_of(container, **spec).shape

    assert tuple(map(shape.incoming_scoring_requests.get, ("cpu", "memory"))) == incoming
    assert tuple(map(shape.bound_scoring_requests.get, ("cpu", "memory"))) == bound


@pytest.mark.parametrize(("milli", "share", "whole"), [("250", 250, None), ("1000", 0, 1)])
def test_a_gpu_share_replaces_the_request(milli, share, whole):
    shape = spec_of(asks(**{"nvidia.com/gpu": 1}), annotations={"kubesim/gpu-milli": milli}).shape

    assert (shape.gpu_milli, shape.requests.get("nvidia.com/gpu")) == (share, whole)


def test_label_keys_join_the_selector():
    term = {"topologyKey": "z", "labelSelector": {}, "mismatchLabelKeys": ["rev", "absent"]}
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}

    (read_term,) = spec_of(asks(), affinity=affinity).shape.required_affinity

    assert (str(read_term.selector), read_term.namespaces) == ("rev!=7", ("default",))


def test_usage_phases_come_from_sim_spec():
    phases = "- {seconds: 5, resourceUsage: {cpu: 1}}\n- {seconds: 2, resourceUsage: {memory: 1Mi}}"

    found = spec_of(asks(), annotations={"simSpec": phases}).phases

    assert [(each.duration_ms, each.usage) for each in found] == [
        (5000, {"cpu": 1000}),
        (2000, {"memory": MI}),
    ]


@pytest.mark.parametrize(
    ("hook", "ms"),
    [
        pytest.param({"sleep": {"seconds": 5}}, 5000, id="the sleep action"),
        pytest.param({"exec": {"command": ["/bin/sh", "-c", "sleep 10"]}}, 10_000, id="a shell"),
        pytest.param({"exec": {"command": ["nginx", "-s", "quit"]}}, 0, id="another command"),
    ],
)
def test_a_pre_stop_sleep(hook, ms):
    assert spec_of(asks() | {"lifecycle": {"preStop": hook}}).containers[0].pre_stop_ms == ms
