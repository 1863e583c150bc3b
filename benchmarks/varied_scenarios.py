"""Clusters of many different workloads. `python -m benchmarks.varied_scenarios NAME [SCALE]`
prints one as JSON.

dump        1,000 nodes as kubectl lists them: 500 Deployments, each with a shape, a placement rule,
            a budget and a Service of its own, a third with an autoscaler; 4 DaemonSets.
zone        That dump. After a minute, one of its three zones fails.
drain       That dump. After a minute, a third of its nodes are drained.
restart     That dump. Its Deployments are restarted, one every 10 s.
hpa         That dump, for a day, while the load on every autoscaler rises and falls.
change      A new image for one of its Deployments, to give to `kubesim check`.
preempt     1,000 nodes that 500 Deployments with budgets have filled. After five minutes, 100 of a
            higher priority ask for a third of the cluster.
daemons     A pool of 5,000 nodes and 10 DaemonSets: 50,000 pods that each name their node.
cron        100 hourly CronJobs on 50 nodes, for 30 days: 72,000 Jobs.
autoscale   A day on a pool of about 1,000 nodes, which grows and shrinks around 500 Deployments
            as batch pods come and go.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from random import Random

import click
import orjson

from simulation.model.objects import Json
from simulation.model.selectors import HOSTNAME_LABEL, POOL_LABEL, ZONE_LABEL

_NODES = 1000
_MACHINE = {"cpu": "8", "memory": "32Gi", "pods": "110"}
_READY = {"conditions": [{"type": "Ready", "status": "True"}]}
_SLOW = {"startup": "20s", "shutdown": "5s"}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


@dataclass
class _App:
    """A workload whose pods are like no other's. `rule` is a key of `_rules`."""

    name: str
    replicas: int
    millicores: int
    mebibytes: int
    rule: str = "none"
    namespace: str = "default"

    def template(self, **pod_fields: object) -> Json:
        requests = {"cpu": f"{self.millicores}m", "memory": f"{self.mebibytes}Mi"}
        container = {"name": "main", "image": f"{self.name}:1", "resources": {"requests": requests}}
        spec = {"containers": [container]} | self._rules()[self.rule] | pod_fields
        return {"metadata": {"labels": {"app": self.name}}, "spec": spec}

    def manifest(self, api_version: str, kind: str, **spec: object) -> Json:
        made = _object(api_version, kind, self.name, **spec)
        made["metadata"]["namespace"] = self.namespace
        return made

    def deployment(self, **pod_fields: object) -> Json:
        spec = {"selector": self._own(), "template": self.template(**pod_fields)}
        return self.manifest("apps/v1", "Deployment", replicas=self.replicas, **spec)

    def daemon_set(self) -> Json:
        template = self.template(tolerations=[{"operator": "Exists"}])
        return self.manifest("apps/v1", "DaemonSet", selector=self._own(), template=template)

    def budget(self) -> Json:
        kind = "PodDisruptionBudget"
        return self.manifest("policy/v1", kind, maxUnavailable=1, selector=self._own())

    def service(self) -> Json:
        return self.manifest("v1", "Service", selector={"app": self.name}, ports=[{"port": 80}])

    def autoscaler(self) -> Json:
        target = {"type": "Utilization", "averageUtilization": 60}
        return self.manifest(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            scaleTargetRef={"apiVersion": "apps/v1", "kind": "Deployment", "name": self.name},
            minReplicas=self.replicas,
            maxReplicas=3 * self.replicas,
            metrics=[{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
        )

    def load(self) -> Json:
        """At noon, twice what its fewest replicas carry at the autoscaler's target."""
        requested = self.replicas * self.millicores
        curve = [
            {"at": at, "usage": {"cpu": f"{int(requested * share)}m"}}
            for at, share in (("0h", 0.4), ("12h", 1.2), ("24h", 0.4))
        ]
        return {"target": f"deployment/{self.name}", "namespace": self.namespace, "curve": curve}

    def _own(self) -> Json:
        return {"matchLabels": {"app": self.name}}

    def _rules(self) -> dict[str, Json]:
        by_node = {"topologyKey": HOSTNAME_LABEL, "labelSelector": self._own()}
        by_zone = {"topologyKey": ZONE_LABEL, "labelSelector": self._own()}
        wish = {"weight": 100, "podAffinityTerm": by_node}
        strictly = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        return {
            "none": {},
            "apart": {"affinity": {"podAntiAffinity": {_REQUIRED: [by_node]}}},
            "rather apart": {"affinity": {"podAntiAffinity": {_PREFERRED: [wish]}}},
            "spread": {"topologySpreadConstraints": [by_zone | strictly]},
        }


class _Builder:
    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._nodes = round(_NODES * scale)
        self._rng = Random(0)
        self._live = [self._live_app(number) for number in range(self._nodes // 2)]
        self._autoscaled = self._live[1::3]

    def dump(self) -> list[Json]:
        names = [f"node{number}" for number in range(self._nodes)]
        objects = [_node(name, number) for number, name in enumerate(names)]
        for number in range(4):
            agents = _App(f"agent{number}", 0, 50, 64, namespace="kube-system").daemon_set()
            objects += agents, *(_daemon_pod(agents, name) for name in names)
        places = cycle(names)
        for app in self._live:
            objects += *_running(app, places), app.budget(), app.service()
        return objects + [app.autoscaler() for app in self._autoscaled]

    def zone(self) -> list[Json]:
        outage = {"at": "1m", "fail": "nodes", "selector": f"{ZONE_LABEL}=a"}
        return [*self.dump(), _scenario(until="2h", behaviors=[_SLOW], events=[outage])]

    def drain(self) -> list[Json]:
        drain = {"at": "1m", "drain": "nodes", "selector": "colour=blue"}
        return [*self.dump(), _scenario(until="12h", behaviors=[_SLOW], events=[drain])]

    def restart(self) -> list[Json]:
        events = [
            {"at": 60 + 10 * turn, "restart": f"deployment/{app.name}", "namespace": app.namespace}
            for turn, app in enumerate(self._live)
        ]
        return [*self.dump(), _scenario(until="4h", behaviors=[_SLOW], events=events)]

    def hpa(self) -> list[Json]:
        loads = [app.load() for app in self._autoscaled]
        return [*self.dump(), _scenario(until="24h", loads=loads)]

    def change(self) -> list[Json]:
        """A new image for one of the dump's Deployments."""
        deployment = self._live[0].deployment()
        deployment["spec"]["template"]["spec"]["containers"][0]["image"] += ".1"
        return [deployment]

    def preempt(self) -> list[Json]:
        urgent = _object("scheduling.k8s.io/v1", "PriorityClass", "urgent") | {"value": 1000}
        objects = [_pool(self._nodes), urgent]
        for number in range(self._nodes // 2):
            app = self._app(f"app{number}", 20, range(500, 950), "apart")
            objects += app.deployment(), app.budget()
        for number in range(self._nodes // 10):
            app = self._app(f"urgent{number}", 13, range(1800, 2200), "apart")
            late = app.deployment(priorityClassName="urgent")
            late["metadata"]["annotations"] = {"kubesim/at": "5m"}
            objects += late, app.budget()
        return [*objects, _scenario(until="1h", behaviors=[{"shutdown": "5s"}])]

    def daemons(self) -> list[Json]:
        agents = (_App(f"agent{number}", 0, 50, 64).daemon_set() for number in range(10))
        return [_pool(5 * self._nodes), *agents]

    def cron(self) -> list[Json]:
        count = round(100 * self._scale)
        objects = [_pool(max(3, count // 2))]
        for number in range(count):
            app = _App(f"hourly{number}", 1, 100 + number, 128)
            template = app.template(restartPolicy="Never")
            template["metadata"] = {"annotations": {"kubesim/runtime": "2m"}}
            schedule, job = f"{number % 60} * * * *", {"spec": {"template": template}}
            objects.append(app.manifest("batch/v1", "CronJob", schedule=schedule, jobTemplate=job))
        return [*objects, _scenario(until="30d")]

    def autoscale(self) -> list[Json]:
        limits = {"min": 3, "max": 2 * self._nodes}
        objects = [_pool(self._nodes * 2 // 3, autoscale=limits, bootTime="90s")]
        objects += (_App(f"agent{number}", 0, 50, 64).daemon_set() for number in range(2))
        for number in range(self._nodes // 2):
            replicas, rule = self._rng.choice((3, 6, 12, 24)), ("spread", "apart")[number % 2]
            app = self._app(f"app{number}", replicas, range(200, 900), rule)
            objects += app.deployment(), app.budget()
        # At noon, one pod an hour for each node.
        day = (("0h", 0.1), ("12h", 1), ("24h", 0.1))
        curve = [{"at": at, "perMinute": share * self._nodes / 60} for at, share in day]
        batch = _App("batch", 0, 3000, 6000)
        stream = batch.manifest(
            "kubesim/v1",
            "PodStream",
            arrivals={"curve": curve},
            runtime={"lognormal": {"median": "40m", "p95": "3h"}},
            resubmit=True,
            template=batch.template(),
        )
        return [*objects, stream, _scenario(until="24h")]

    def _app(self, name: str, replicas: int, millicores: range, rule: str) -> _App:
        cpu, memory = self._rng.choice(millicores), self._rng.randrange(128, 2000)
        return _App(name, replicas, cpu, memory, rule)

    def _live_app(self, number: int) -> _App:
        rule = ("apart", "rather apart", "spread")[number % 3]
        replicas = self._rng.choice((3, 6, 12, 24, 27, 48))
        replicas = min(replicas, 24) if rule == "apart" else replicas
        app = self._app(f"app{number}", replicas, range(100, 600), rule)
        app.namespace = f"team{number // 10}"
        return app


def _object(api_version: str, kind: str, name: str, **spec: object) -> Json:
    head = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}}
    return head | {"spec": spec} if spec else head


def _scenario(**spec: object) -> Json:
    return _object("kubesim/v1", "Scenario", "benchmark", **spec)


def _pool(count: int, **spec: object) -> Json:
    spec |= {"count": count, "zones": list("abc"), "allocatable": _MACHINE}
    return _object("kubesim/v1", "NodePool", "general", **spec)


def _node(name: str, number: int) -> Json:
    node = _object("v1", "Node", name) | {"status": _READY | {"allocatable": _MACHINE}}
    labels = {HOSTNAME_LABEL: name, ZONE_LABEL: "abc"[number % 3], POOL_LABEL: "general"}
    if number // 3 % 3 == 0:
        labels["colour"] = "blue"
    node["metadata"] |= {"labels": labels, "uid": f"Node-{name}"}
    return node


def _owned(owner: Json, name: str, labels: Json) -> Json:
    """The metadata of an object that `owner` made. The owner gets its uid here."""
    meta = owner["metadata"]
    meta["uid"] = f"{owner['kind']}-{meta['name']}"
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
    references = [reference | {"name": meta["name"], "uid": meta["uid"]}]
    place = {"name": name, "namespace": meta["namespace"]}
    return place | {"labels": labels, "ownerReferences": references}


def _pod(owner: Json, suffix: object, node: str, **pod_fields: object) -> Json:
    template, name = owner["spec"]["template"], f"{owner['metadata']['name']}-{suffix}"
    return _object("v1", "Pod", name, nodeName=node, **template["spec"], **pod_fields) | {
        "metadata": _owned(owner, name, template["metadata"]["labels"]) | {"uid": f"Pod-{name}"},
        "status": _READY | {"phase": "Running"},
    }


def _daemon_pod(daemon_set: Json, node: str) -> Json:
    named = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    affinity = {"nodeAffinity": {_REQUIRED: {"nodeSelectorTerms": [named]}}}
    return _pod(daemon_set, node, node, affinity=affinity)


def _running(app: _App, nodes: Iterator[str]) -> list[Json]:
    """A Deployment with its ReplicaSet and pods.

    All share one hash, as a label that many selectors have must not slow a run down.
    """
    deployment, labels = app.deployment(), {"app": app.name, "pod-template-hash": "first"}
    template = app.template() | {"metadata": {"labels": labels}}
    spec = {"replicas": app.replicas, "selector": {"matchLabels": labels}, "template": template}
    replica_set = app.manifest("apps/v1", "ReplicaSet", **spec)
    replica_set["metadata"] = _owned(deployment, f"{app.name}-first", labels)
    pods = [_pod(replica_set, number, next(nodes)) for number in range(app.replicas)]
    return [deployment, replica_set, *pods]


_NAMES = [name for name in vars(_Builder) if not name.startswith("_")]


def as_json(name: str, scale: float = 1) -> bytes:
    items = getattr(_Builder(scale), name)()
    return orjson.dumps({"apiVersion": "v1", "kind": "List", "items": items})


@click.command(help=__doc__)
@click.argument("name", type=click.Choice(_NAMES))
@click.argument("scale", type=float, default=1)
def main(name: str, scale: float) -> None:
    click.echo(as_json(name, scale))


if __name__ == "__main__":
    main()
