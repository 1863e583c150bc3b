"""Time and memory to load a JSON dump of 5,000 nodes and 150,000 pods.

    python -m benchmarks.load_dump [SCALE]

Each step runs in a process of its own. The baseline is `json.load` of the same file.
"""

import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Json = dict[str, Any]

NODES = 5000
DAEMON_SETS = 3
DEPLOYMENTS, REPLICAS = 2500, 50
STATEFUL_SETS, MEMBERS = 2000, 5
CREATED = "2025-06-01T08:00:00Z"
LETTERS = "bcdfghjklmnpqrstvwxz2456789"

rng = random.Random(0)


def suffix(length: int = 5) -> str:
    return "".join(rng.choices(LETTERS, k=length))


def manifest(kind: str, name: str, spec: Json, status: Json, **metadata: Any) -> Json:
    written = {
        "name": name,
        "uid": str(uuid.UUID(int=rng.getrandbits(128))),
        "resourceVersion": str(rng.randrange(10**8)),
        "creationTimestamp": CREATED,
    }
    return {
        "apiVersion": "v1" if kind in ("Node", "Pod") else "apps/v1",
        "kind": kind,
        "metadata": written | metadata,
        "spec": spec,
        "status": status,
    }


def conditions(*types: str) -> list[Json]:
    shared = {"status": "True", "lastProbeTime": None, "lastTransitionTime": CREATED}
    return [{"type": each, **shared} for each in types]


def owned_by(kind: str, name: str) -> list[Json]:
    uid = str(uuid.uuid5(uuid.NAMESPACE_DNS, name))
    return [{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": uid, "controller": True}]


def node(index: int) -> Json:
    room = {"cpu": "31850m", "memory": f"{127_000_000 + index % 3 * 4}Ki", "pods": "110"}
    images = [{"names": [f"example.com/app{n}:1"], "sizeBytes": 10**8 + n} for n in range(20)]
    status = {"allocatable": room, "capacity": room, "images": images}
    labels = {
        "kubernetes.io/hostname": f"node-{index}",
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": "large",
        "topology.kubernetes.io/zone": "abc"[index % 3],
    }
    status["conditions"] = conditions("Ready")
    return manifest("Node", f"node-{index}", {}, status, labels=labels)


def pod_spec(app: str) -> Json:
    probe = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10}
    requests = {"cpu": f"{rng.randrange(100, 900)}m", "memory": f"{rng.randrange(1, 9) * 256}Mi"}
    container = {
        "name": "main",
        "image": f"example.com/{app}:1",
        "imagePullPolicy": "IfNotPresent",
        "env": [{"name": f"SETTING_{n}", "value": suffix(10)} for n in range(4)],
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "resources": {"requests": requests, "limits": {"memory": requests["memory"]}},
        "readinessProbe": probe,
        "livenessProbe": probe,
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
    }
    return {
        "containers": [container],
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    }


def pod(name: str, spec: Json, node_index: int, **metadata: Any) -> Json:
    """As the API server returns it, with a token volume, an address and a status of its own."""
    token = f"kube-api-access-{suffix()}"
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    ]
    mount = {"name": token, "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}
    tolerated = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 300}
    admitted = spec | {
        "containers": [each | {"volumeMounts": [mount]} for each in spec["containers"]],
        "volumes": [{"name": token, "projected": {"defaultMode": 420, "sources": sources}}],
        "tolerations": [
            {"key": f"node.kubernetes.io/{key}", **tolerated}
            for key in ("not-ready", "unreachable")
        ],
        "nodeName": f"node-{node_index}",
        "priority": 0,
        "preemptionPolicy": "PreemptLowerPriority",
        "enableServiceLinks": True,
        "serviceAccountName": "default",
    }
    address = ".".join(["10", *(str(rng.randrange(256)) for _ in range(3))])
    container = {
        "name": "main",
        "containerID": f"containerd://{rng.getrandbits(256):064x}",
        "image": spec["containers"][0]["image"],
        "imageID": f"example.com/app@sha256:{rng.getrandbits(256):064x}",
        "ready": True,
        "restartCount": 0,
        "state": {"running": {"startedAt": CREATED}},
    }
    status = {
        "phase": "Running",
        "conditions": conditions("Initialized", "Ready", "ContainersReady", "PodScheduled"),
        "containerStatuses": [container],
        "podIP": address,
        "podIPs": [{"ip": address}],
        "qosClass": "Burstable",
        "startTime": CREATED,
    }
    annotations = {"cni.projectcalico.org/podIP": f"{address}/32"}
    return manifest("Pod", name, admitted, status, annotations=annotations, **metadata)


def controller(kind: str, name: str, labels: Json, spec: Json, fields: Json, **meta: Any) -> Json:
    template = {"metadata": {"labels": labels}, "spec": spec}
    whole = {"selector": {"matchLabels": labels}, "template": template, **fields}
    return manifest(kind, name, whole, {}, **meta)


def objects(scale: float) -> Iterator[Json]:
    nodes = round(NODES * scale)
    yield from map(node, range(nodes))
    placed = 0
    for index in range(DAEMON_SETS):
        app, spec = f"agent{index}", pod_spec("agent")
        yield controller("DaemonSet", app, {"app": app}, spec, {})
        for host in range(nodes):
            field = {"key": "metadata.name", "operator": "In", "values": [f"node-{host}"]}
            terms = {"nodeSelectorTerms": [{"matchFields": [field]}]}
            pinned = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
            meta = {"labels": {"app": app}, "ownerReferences": owned_by("DaemonSet", app)}
            yield pod(f"{app}-{suffix()}{host}", spec | {"affinity": pinned}, host, **meta)
    for index in range(round(DEPLOYMENTS * scale)):
        app, revision = f"app{index}", suffix(9)
        name, spec, size = f"{app}-{revision}", pod_spec(app), {"replicas": REPLICAS}
        labels = {"app": app, "pod-template-hash": revision}
        yield controller("Deployment", app, {"app": app}, spec, size)
        owner = owned_by("Deployment", app)
        yield controller("ReplicaSet", name, labels, spec, size, ownerReferences=owner)
        for number in range(REPLICAS):
            placed += 1
            meta = {"labels": labels, "ownerReferences": owned_by("ReplicaSet", name)}
            yield pod(f"{name}-{suffix(3)}{number}", spec, placed % nodes, **meta)
    for index in range(round(STATEFUL_SETS * scale)):
        app, spec = f"db{index}", pod_spec("db")
        yield controller("StatefulSet", app, {"app": app}, spec, {"replicas": MEMBERS})
        for name in (f"{app}-{ordinal}" for ordinal in range(MEMBERS)):
            placed += 1
            labels = {"app": app, "statefulset.kubernetes.io/pod-name": name}
            meta = {"labels": labels, "ownerReferences": owned_by("StatefulSet", app)}
            yield pod(name, spec | {"hostname": name}, placed % nodes, **meta)


def write_dump(path: Path, scale: float) -> None:
    with path.open("w") as file:
        file.write('{"apiVersion":"v1","items":[')
        for index, item in enumerate(objects(scale)):
            file.write("," * bool(index) + json.dumps(item, separators=(",", ":")))
        file.write('],"kind":"List"}')


def report(step: str, cpu_seconds: float, note: str = "") -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024
    print(f"{step:<10} {cpu_seconds:6.1f} s of CPU  {peak_bytes / 1e9:5.2f} GB at peak  {note}")


def measure(step: str, path: Path) -> None:
    from simulation.loading import freeze, load, thaw
    from simulation.model.pods import PodObject

    frozen = path.with_suffix(".frozen")
    before = time.process_time()
    if step == "json.load":
        with path.open() as file:
            json.load(file)
        report(step, time.process_time() - before)
    elif step == "load":
        scenario = load(path)
        loaded = time.process_time()
        templates = [obj.template for obj in scenario.objects if isinstance(obj, PodObject)]
        note = f"{len(templates):,} pods share {len(set(templates)):,} templates"
        report(step, loaded - before, note)
        size = frozen.write_bytes(freeze(scenario))
        report("freeze", time.process_time() - loaded, f"{size / 1e6:.0f} MB")
    else:
        thaw(frozen.read_bytes())
        report(step, time.process_time() - before)


def through_the_server(path: Path) -> None:
    """Upload and run the dump, while another client keeps asking for the list of runs."""
    from benchmarks.processes import serving

    with serving(workers=1) as server, ThreadPoolExecutor(1) as thread, path.open("rb") as file:

        def upload_and_run() -> None:
            run = server.api.post("/runs", files={"files": file}).raise_for_status().json()
            server.finished(f"/runs/{run['id']}")

        began, waits = time.perf_counter(), []
        work = thread.submit(upload_and_run)
        while not work.done():
            waits.append(server.api.get("/runs").raise_for_status().elapsed.total_seconds())
            time.sleep(0.1)
        work.result()
        p95 = statistics.quantiles(waits, n=20)[-1]
        print(
            f"server     {time.perf_counter() - began:6.1f} s to upload, load and run. "
            f"Other requests: {p95:.2f} s at p95, {max(waits):.2f} s at worst"
        )


def main(scale: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "dump.json")
        write_dump(path, scale)
        print(f"{path.stat().st_size / 1e6:.0f} MB of JSON", flush=True)
        for step in ("json.load", "load", "thaw"):
            subprocess.run(
                [sys.executable, "-m", "benchmarks.load_dump", step, str(path)], check=True
            )
        through_the_server(path)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        measure(sys.argv[1], Path(sys.argv[2]))
    else:
        main(float(sys.argv[1]) if len(sys.argv) > 1 else 1)
