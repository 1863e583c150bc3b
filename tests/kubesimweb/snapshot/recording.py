"""Makes each change to a real cluster, and records the snapshot before it and the pods after."""

import time
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from subprocess import CalledProcessError
from typing import NamedTuple

import pytest
import yaml
from click.testing import CliRunner

from kubesimweb.cli import main
from tests.kubesimweb.snapshot.changes import CHANGES, DRIFT, READY_AT_FIRST, Pods
from tests.support.real_cluster import kubectl, real_cluster, register_node
from tests.support.sidecar_injector import sidecar_injector

_PATIENCE_SECONDS = 120
_QUIET_SECONDS = 0.3
_WORKLOADS = ("deployments", "replicasets", "statefulsets", "daemonsets")
_SHORTHAND = {
    "pod": ["spec", "template", "spec"],
    "container": ["spec", "template", "spec", "containers", 0],
}


class Pod(NamedTuple):
    """A run gives pods other uids, so `identity` is the name, and the address if names recur."""

    workload: str
    identity: str
    node: str | None
    phase: str
    is_ready: bool


@dataclass(frozen=True)
class Case:
    """`change` is a file of manifests, or of a Scenario whose event is at time 0."""

    snapshot: Path
    change: Path
    real: dict[str, Pods]


@dataclass(frozen=True)
class Recording:
    """`snapshots` has one from before the first change, and one from after each."""

    snapshots: list[Path]
    cases: dict[str, Case]


def pods_of(objects):
    """Real or simulated Pod objects. A Deployment's ReplicaSets are named after it."""
    pods = []
    for obj in objects:
        metadata, status = obj["metadata"], obj["status"]
        [owner] = metadata["ownerReferences"]
        kind, name = owner["kind"].lower(), owner["name"]
        if kind == "replicaset":
            kind, name = "deployment", name.rpartition("-")[0]
        conditions = {each["type"]: each["status"] for each in status.get("conditions", ())}
        is_ready = conditions.get("Ready") == "True"
        key = f"{metadata['namespace']}/{kind}/{name}"
        identity = metadata["name"]
        if kind == "statefulset" and status["phase"] == "Running":
            identity += f" {status.get('podIP', '')}"
        pods.append(Pod(key, identity, obj["spec"].get("nodeName"), status["phase"], is_ready))
    return pods


def outcome(before, after):
    """For each workload that has something to count."""
    left = {pod.identity for pod in after}
    counts = (
        Counter(pod.workload for pod in after if pod.is_ready),
        Counter(pod.workload for pod in after if pod.phase == "Pending"),
        Counter(
            pod.workload for pod in before if pod.phase == "Running" and pod.identity not in left
        ),
    )
    return {key: Pods(*(each[key] for each in counts)) for key in sorted(set().union(*counts))}


def record(folder):
    text = Path(__file__).with_name("applications.yaml").read_text()
    manifests = {_key(each): each for each in yaml.safe_load_all(text)}
    snapshots, cases = [folder / "0.json"], {}
    with real_cluster() as plane, sidecar_injector(plane, "mesh"):
        _install(plane, manifests.values())
        at_first = {key: Pods(ready) for key, ready in READY_AT_FIRST.items()}
        before = _settle(plane, "the drift", [], at_first, snapshots[0])
        for number, change in enumerate(CHANGES, start=1):
            file = folder / f"change-{number}.yaml"
            file.write_text(yaml.safe_dump_all(_make(plane, change, manifests)))
            expected = change.expect(before) if callable(change.expect) else change.expect
            snapshots.append(folder / f"{number}.json")
            everything = outcome(before, before) | expected
            after = _settle(plane, change.name, before, everything, snapshots[-1])
            cases[change.name] = Case(snapshots[-2], file, outcome(before, after))
            before = after
    return Recording(snapshots, cases)


def _key(manifest):
    metadata = manifest["metadata"]
    return f"{metadata.get('namespace', '')}/{manifest['kind'].lower()}/{metadata['name']}"


def _install(plane, manifests):
    for number in range(4):
        zone = {"topology.kubernetes.io/zone": "ab"[number % 2]}
        register_node(plane, f"general-{number}", zone)
        spec = {
            "storageClassName": "shared",
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1Gi"},
            "nfs": {"server": "files.invalid", "path": f"/{number}"},
        }
        volume = {"metadata": {"name": f"volume-{number}"}, "spec": spec}
        plane.api.post("/api/v1/persistentvolumes", json=volume).raise_for_status()
    for pool, cpu in (("batch", "4500m"), ("mesh", "3500m")):
        taint = {"key": pool, "effect": "NoSchedule"}
        register_node(plane, f"{pool}-0", {"pool": pool}, [taint], cpu=cpu)
    for name in ("shop", "data", "ops", "team"):
        plane.api.post("/api/v1/namespaces", json={"metadata": {"name": name}}).raise_for_status()
    created = [each for each in manifests if _installed(each) == "create"]
    _apply(plane, [each for each in manifests if each not in created])
    kubectl(plane, "create", "-f", "-", documents=created)
    # So that the drift replaces pods that ran, as it does in a cluster that has been up for long.
    kubectl(plane, "-n", "shop", "rollout", "status", "deployment")
    for command in DRIFT:
        kubectl(plane, *command.split())


def _installed(manifest):
    return manifest["metadata"].get("labels", {}).get("installed")


def _apply(plane, manifests):
    for server_side in (False, True):
        if some := [
            each for each in manifests if (_installed(each) == "server-side") == server_side
        ]:
            kubectl(plane, "apply", f"--server-side={server_side}", "-f", "-", documents=some)


def _make(plane, change, manifests):
    """Makes the change for real, and gives the documents that tell kubesim of it."""
    if change.command:
        kubectl(plane, *change.command.split())
        spec = {"events": [{"at": 0} | change.event]}
        return [{"apiVersion": "kubesim/v1", "kind": "Scenario", "spec": spec}]
    edited = {key: _edited(manifests.get(key, {}), edits) for key, edits in change.edits.items()}
    if change.refusal:
        with pytest.raises(CalledProcessError) as failure:
            _apply(plane, edited.values())
        assert change.refusal in failure.value.stderr
    else:
        _apply(plane, edited.values())
        manifests |= edited
    return list(edited.values())


def _edited(manifest, edits):
    manifest = deepcopy(manifest)
    for path, value in edits.items():
        first, *rest = path.split(".")
        *steps, last = [*_SHORTHAND.get(first, [first]), *rest]
        parent = manifest
        for step in steps:
            parent = parent[step] if isinstance(parent, list) else parent.setdefault(step, {})
        if value is None:
            del parent[last]
        else:
            parent[last] = deepcopy(value)
    return manifest


def _settle(plane, what, before, expected, snapshot):
    """Waits until the cluster is as expected and stays so while a snapshot is taken.

    On a busy machine no pause is long enough to prove that the controllers are done. So the wait is
    for the expected outcome, which was worked out without the simulator.
    """
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        objects = _list(plane, "/api/v1/pods")
        pods = pods_of(objects)
        if outcome(before, pods) == expected and (versions := _versions_if_idle(plane, objects)):
            time.sleep(_QUIET_SECONDS)
            arguments = ["snapshot", f"--kubeconfig={plane.kubeconfig}", f"--out={snapshot}"]
            done = CliRunner().invoke(main, arguments, catch_exceptions=False)
            assert done.exit_code == 0, done.output
            if _versions_if_idle(plane, _list(plane, "/api/v1/pods")) == versions:
                return pods
        if time.monotonic() > deadline:
            pytest.fail(f"after {what}, expected\n{expected}\nand found\n{outcome(before, pods)}")
        time.sleep(0.2)


def _versions_if_idle(plane, objects):
    """The version of each pod and workload, if the controllers have caught up with these pods."""
    workloads = [each for name in _WORKLOADS for each in _list(plane, f"/apis/apps/v1/{name}")]
    budgets = _list(plane, "/apis/policy/v1/poddisruptionbudgets")
    ready = sum(pod.is_ready for pod in pods_of(objects) if "/job/" not in pod.workload)
    statuses = [each["status"] for each in workloads if "ownerReferences" not in each["metadata"]]
    is_idle = (
        all(map(_is_observed, workloads + budgets))
        and all(map(_is_at_rest, objects))
        and sum(each.get("readyReplicas", each.get("numberReady", 0)) for each in statuses) == ready
    )
    return is_idle and [each["metadata"]["resourceVersion"] for each in workloads + objects]


def _list(plane, path):
    return plane.api.get(path).raise_for_status().json()["items"]


def _is_observed(obj):
    return obj["status"].get("observedGeneration") == obj["metadata"]["generation"]


def _is_at_rest(pod):
    """It has started, or the scheduler has found no node for it."""
    status = pod["status"]
    if "deletionTimestamp" in pod["metadata"]:
        return False
    if "nodeName" in pod["spec"]:
        return "startTime" in status
    return bool(status.get("conditions")) and "nominatedNodeName" not in status
