"""The baseline: how many pods kube-scheduler places per second of its own CPU time.

It meets the scenario's nodes and a sample of its pods. The sample flatters it, since its work
for spreading and affinity grows with the pods that are placed already. Its start-up, the API
server and etcd are not counted.
"""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import httpx
import psutil

import simulation
from benchmarks.control_plane import control_plane, wait_until
from simulation.model.nodes import NodePool
from simulation.model.objects import Json, merge_patch

_PODS = "/api/v1/namespaces/default/pods"
_REPLICA_SETS = "/apis/apps/v1/namespaces/default/replicasets"


def pods_per_cpu_second(binaries: Path, documents: list[Json], sample: int) -> float:
    pools = [each for each in simulation.load(documents).objects if isinstance(each, NodePool)]
    nodes = (pool.node(number).manifest for pool in pools for number in range(pool.count))
    with control_plane(binaries) as plane:
        _create_all(plane.api, "/api/v1/nodes", nodes)
        pods = list(islice(_pods(plane.api, documents), sample))
        scheduler = psutil.Process(plane.start_scheduler())
        time.sleep(2)
        wait_until("the scheduler to settle", lambda: scheduler.cpu_percent(interval=2) < 5)
        before = sum(scheduler.cpu_times()[:2])
        _create_all(plane.api, _PODS, pods)
        wait_until("every pod to be bound", lambda: not _any_pending(plane.api))
        return len(pods) / (sum(scheduler.cpu_times()[:2]) - before)


def _pods(api: httpx.Client, documents: list[Json]) -> Iterator[Json]:
    """Streams take turns, as their arrivals do. Deployments come one after another."""
    streams = [each for each in documents if each["kind"] == "PodStream"]
    for number, stream in enumerate(cycle(streams)):
        yield _pod(stream, number, [])
    for deployment in (each for each in documents if each["kind"] == "Deployment"):
        # Default spreading applies only to pods whose controller exists.
        replica_set = deployment | {"kind": "ReplicaSet"}
        made = api.post(_REPLICA_SETS, json=replica_set).raise_for_status().json()["metadata"]
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "controller": True}
        for number in range(deployment["spec"]["replicas"]):
            yield _pod(deployment, number, [owner | {"name": made["name"], "uid": made["uid"]}])


def _pod(workload: Json, number: int, owners: list[Json]) -> Json:
    metadata = {"name": f"{workload['metadata']['name']}-{number}", "ownerReferences": owners}
    own = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata}
    return merge_patch(workload["spec"]["template"], own)


def _create_all(api: httpx.Client, path: str, manifests: Iterable[Json]) -> None:
    with ThreadPoolExecutor(4) as threads:
        for reply in threads.map(lambda manifest: api.post(path, json=manifest), manifests):
            reply.raise_for_status()


def _any_pending(api: httpx.Client) -> bool:
    reply = api.get(_PODS, params={"fieldSelector": "spec.nodeName=", "limit": 1})
    return bool(reply.raise_for_status().json()["items"])
