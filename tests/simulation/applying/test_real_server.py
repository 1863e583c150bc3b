"""A manifest over a dump, beside what kubectl and a real API server make of it."""

import json
from copy import deepcopy
from subprocess import CalledProcessError

import pytest

import simulation
from benchmarks.control_plane import control_plane
from simulation.loading import read_object
from simulation.loading.applying.defaults import without_defaults
from simulation.model.objects import merge_patch
from tests.support.documents import deployment, document, pool, scenario, template
from tests.support.real_cluster import binaries, kubectl

FULL = {
    "env": [{"name": "A", "value": "1"}, {"name": "B", "value": "hunter2"}],
    "args": ["--fast"],
    "ports": [{"containerPort": 53}, {"containerPort": 9000, "name": "admin"}],
    "resources": {"requests": {"cpu": 0.5, "memory": "0.5Gi"}, "limits": {"memory": "1024Mi"}},
    "readinessProbe": {"httpGet": {"port": 9000}},
    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    "stdin": False,
}
VOLUMES = [
    {"name": "data", "emptyDir": {"sizeLimit": "1024Mi"}},
    {"name": "token", "projected": {"sources": [{"serviceAccountToken": {"path": "t"}}]}},
]
FROM_NODE = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}


def web(replicas=None, spec=None, volumes=VOLUMES, **container):
    made = deployment(
        "web",
        replicas,
        container=merge_patch(FULL, container),
        volumes=volumes,
        tolerations=[{"key": "spot", "operator": "Exists"}],
    )
    return made | {"spec": merge_patch(made["spec"], spec or {})}


def database(size="1Gi", labels=None, **spec):
    storage = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    claim = {"metadata": {"name": "data", "labels": labels or {}}, "spec": storage}
    made = web(spec={"serviceName": "web", "volumeClaimTemplates": [claim]})
    return made | {"kind": "StatefulSet", "spec": made["spec"] | spec}


def job(image="job:1"):
    pod = template("job", container={"image": image}, restartPolicy="Never")
    return document("batch/v1", "Job", "web", spec={"template": pod})


def service(**spec):
    return document("v1", "Service", "web", spec={"ports": [{"port": 80}], **spec})


def claim(**spec):
    storage = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    return document("v1", "PersistentVolumeClaim", "web", spec=storage | spec)


SCALE, RESTART = ("scale", "--replicas=4"), ("rollout", "restart")
SET_ENV = ("set", "env", "DEBUG=1")
PICKY = {"template": {"spec": {"nodeSelector": {"disk": "ssd"}}}}
RELABELLED = {
    "selector": {"matchLabels": {"v": "2"}},
    "template": {"metadata": {"labels": {"v": "2"}}},
}
ON_DELETE = {"type": "OnDelete"}
# What is installed, how it drifts, and what is applied then.
CASES = {
    "unchanged": (web(2), [], web(2)),
    "drift survives": (web(), [SCALE, RESTART, SET_ENV], web()),
    "a new image keeps drift": (web(), [SCALE, RESTART, SET_ENV], web(image="web:2")),
    "written replicas undo a scale": (web(2), [SCALE], web(2)),
    "replicas are no longer written": (web(2), [], web()),
    "a written variable is set back": (web(), [("set", "env", "A=2")], web()),
    "a variable goes": (web(), [SET_ENV], web(env=FULL["env"][:1])),
    "a variable changes its source": (web(), [], web(env=[FROM_NODE])),
    "a field goes": (web(spec=PICKY), [RESTART], web(args=None)),
    "a limit goes": (web(), [], web(resources={"limits": None})),
    "a limit was added": (web(), [("set", "resources", "--limits=cpu=2")], web()),
    "a volume changes its sort": (
        web(),
        [],
        web(volumes=[{"name": "data", "secret": {"secretName": "s"}}]),
    ),
    "a probe changes its sort": (
        web(),
        [],
        web(readinessProbe={"httpGet": None, "tcpSocket": {"port": 53}}),
    ),
    "the strategy changes": (web(), [], web(spec={"strategy": {"type": "Recreate"}})),
    "a written strategy changes": (
        web(spec={"strategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}),
        [],
        web(spec={"strategy": {"type": "Recreate"}}),
    ),
    "an unchanged StatefulSet": (database(), [SCALE, RESTART], database(size="1024Mi")),
    "an unchanged Job": (job(), [], job()),
    "an unchanged Service": (service(), [], service(clusterIP="")),
}
# These do not depend on the tool, or are those in which each tool has rules of its own.
CLIENT_SIDE_CASES = {
    "a variable comes": (web(), [SET_ENV], web(env=[*FULL["env"], {"name": "C", "value": "3"}])),
    "a selector changes": (web(), [], web(spec=RELABELLED)),
    "a claim template grows": (database(), [], database(size="2Gi")),
    "a claim template is relabelled": (
        database(labels={"v": "1"}),
        [],
        database(labels={"v": "2"}),
    ),
    "a Job's image changes": (job(), [], job("job:2")),
    "a Service becomes headless": (service(), [], service(clusterIP="None")),
    "a claim's mode changes": (claim(), [], claim(accessModes=["ReadWriteMany"])),
    "scaled replicas are no longer written": (web(2), [SCALE], web()),
    "a default is in the way": (database(), [], database(updateStrategy=ON_DELETE)),
    "a null clears the way": (
        database(),
        [],
        database(updateStrategy=ON_DELETE | {"rollingUpdate": None}),
    ),
    "drift is in the way": (web(env=None), [("set", "env", "A=2")], web(env=[FROM_NODE])),
    "the last annotation goes": (
        web(spec={"template": {"metadata": {"annotations": {"a": "b"}}}}),
        [RESTART],
        web(),
    ),
}
INSTALL = {
    "kubectl": ("apply",),
    "server-side": ("apply", "--server-side", "--force-conflicts"),
    "helm": ("create", "--field-manager=helm"),
}


@pytest.fixture(scope="module")
def plane():
    with control_plane(binaries()) as plane:
        yield plane


def named(manifest, name):
    return deepcopy(manifest) | {"metadata": {"name": name, "namespace": "default"}}


def outcome(manifest, before):
    """What decides which pods there are, and whether they are replaced."""
    if "template" not in manifest["spec"]:
        return None
    after, before = (
        without_defaults(read_object(each).template.manifest) for each in (manifest, before)
    )
    return after, after == before, manifest["spec"].get("replicas", 1)


@pytest.mark.parametrize(
    ("tool", "case"),
    [
        *((tool, case) for tool in INSTALL for case in CASES),
        *(("kubectl", case) for case in CLIENT_SIDE_CASES),
    ],
)
def test_a_run_makes_of_a_manifest_what_the_server_does(plane, tool, case):
    first, drift, second = (CASES | CLIENT_SIDE_CASES)[case]
    name = "".join(filter(str.isalpha, f"{tool}{case}".lower()))
    first, second, target = named(first, name), named(second, name), f"{first['kind']}/{name}"

    def send(manifest, *command):
        printed = kubectl(plane, *command, "-f-", "-ojson", documents=[manifest])
        return json.loads(printed)

    send(first, *INSTALL[tool], "--validate=false")
    for command in drift:
        words = 1 if command is SCALE else 2
        kubectl(plane, *command[:words], target, *command[words:])
    dump = send(first, "get", f"--show-managed-fields={tool != 'kubectl'}")["items"][0]

    result = simulation.run(simulation.load([pool(), second, dump, scenario(until="1s")]))

    refusals = [each for each in result.summary().to_dict()["warnings"] if "was refused" in each]
    if tool == "helm":  # It merges as kubectl does, with the manifest of its last release.
        send(first, "apply", "set-last-applied", "--create-annotation")
    try:
        real = send(second, *INSTALL["kubectl" if tool == "helm" else tool], "--validate=false")
    except CalledProcessError:
        assert len(refusals) == 1
        return
    assert refusals == []
    (ours,) = (each for each in result.get(first["kind"]) if each["metadata"]["name"] == name)
    assert outcome(ours, dump) == outcome(real, dump)
