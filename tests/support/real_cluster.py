"""A real control plane with a stand-in for the kubelets, and kubectl for it."""

import json
import os
import subprocess
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from threading import Event, Thread

import httpx

from benchmarks.control_plane import control_plane
from tests.support.programs import require

# Every pull of an image with this tag fails, and a container with that one never gets ready.
MISSING_TAG, UNREADY_TAG = "missing", "unready"


def binaries():
    require("kubectl", install="kubectl 1.34")
    install = "conda-forge's kubernetes-server 1.34 and etcd, as .ci/run does"
    return Path(require("kube-apiserver", install=install)).parent


@contextmanager
def real_cluster():
    with control_plane(binaries(), for_controllers=True) as plane:
        plane.start_controller_manager()
        plane.start_scheduler()
        with Kubelets(plane.api).running():
            yield plane


def kubectl(plane, *arguments, documents=None):
    """Runs kubectl as the administrator. `documents` are its standard input."""
    done = subprocess.run(
        ["kubectl", f"--kubeconfig={plane.kubeconfig}", *arguments],
        input=json.dumps({"apiVersion": "v1", "kind": "List", "items": documents}),
        env={"PATH": os.environ["PATH"], "HOME": str(plane.folder)},
        capture_output=True,
        text=True,
        timeout=120,
    )
    print(done.stderr, end="")  # For the report of a test that fails.
    done.check_returncode()
    return done.stdout


def register_node(plane, name, labels=(), taints=(), **resources):
    """What a kubelet does when it starts."""
    resources = {"cpu": "4", "memory": "16Gi", "pods": "110"} | resources
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **dict(labels)}
    node = {
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": list(taints)},
        "status": {"capacity": resources, "conditions": [_condition("Ready", True)]},
    }
    plane.api.post("/api/v1/nodes", json=node).raise_for_status()


class Kubelets:
    """Starts each bound pod at once, and stops each deleted one at once.

    A pod with the annotation `kubesim/runtime` succeeds at once.
    """

    def __init__(self, api):
        self._api = api
        self._addresses = (f"10.1.{number // 250}.{number % 250 + 1}" for number in count())
        self._stopping = Event()

    @contextmanager
    def running(self):
        thread = Thread(target=self._watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            self._stopping.set()
            thread.join()

    def _watch(self):
        # Each watch begins with every pod as it is, so nothing that was missed stays missed.
        query = {"watch": "true", "fieldSelector": "spec.nodeName!=", "timeoutSeconds": 3}
        # Any other start waits for a report of progress, which older releases of etcd never send.
        query["resourceVersion"] = 0
        while not self._stopping.is_set():
            with (
                suppress(httpx.TransportError),
                self._api.stream("GET", "/api/v1/pods", params=query) as events,
            ):
                for event in map(json.loads, events.iter_lines()):
                    if event.get("type") in ("ADDED", "MODIFIED"):
                        self._sync(event["object"])

    def _sync(self, pod):
        metadata, status = pod["metadata"], pod["status"]
        path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
        has_ended = status["phase"] in ("Succeeded", "Failed")
        if "deletionTimestamp" not in metadata:
            if "startTime" not in status:
                self._report(path, pod, self._started(pod))
        elif not has_ended:
            ended = {"phase": "Failed", "conditions": [_condition("Ready", False)]}
            self._report(path, pod, ended)
        elif metadata["deletionGracePeriodSeconds"]:
            options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
            self._api.request("DELETE", path, json=options)

    def _report(self, path, pod, status):
        """With the uid, a late report cannot reach a StatefulSet's next pod of the same name."""
        self._api.patch(
            f"{path}/status",
            content=json.dumps({"metadata": {"uid": pod["metadata"]["uid"]}, "status": status}),
            headers={"Content-Type": "application/strategic-merge-patch+json"},
        )

    def _started(self, pod):
        succeeds = "kubesim/runtime" in pod["metadata"].get("annotations", {})
        containers = [_container_status(each, succeeds) for each in pod["spec"]["containers"]]
        is_ready = all(each["ready"] for each in containers)
        is_waiting = any("waiting" in each["state"] for each in containers)
        return {
            "phase": "Pending" if is_waiting else "Succeeded" if succeeds else "Running",
            "startTime": _now(),
            "podIP": next(self._addresses),
            "containerStatuses": containers,
            "conditions": [
                _condition("Initialized", True),
                _condition("ContainersReady", is_ready),
                _condition("Ready", is_ready),
            ],
        }


def _container_status(container, succeeds):
    tag = container["image"].rpartition(":")[2]
    if tag == MISSING_TAG:
        state = {"waiting": {"reason": "ImagePullBackOff"}}
    elif succeeds:
        times = {"startedAt": _now(), "finishedAt": _now()}
        state = {"terminated": {"exitCode": 0, "reason": "Completed", **times}}
    else:
        state = {"running": {"startedAt": _now()}}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "state": state,
        "started": "running" in state,
        "ready": "running" in state and tag != UNREADY_TAG,
        "restartCount": 0,
    }


def _condition(name, holds):
    return {"type": name, "status": str(holds), "lastTransitionTime": _now()}


def _now():
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
