"""Short ways to write what bears on scheduling, and to read where pods went."""

from tests.support.documents import condition, document

HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def scheduler_config(*profiles, **fields):
    head = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    return {**head, "profiles": list(profiles), **fields}


def priority_class(name, value, **fields):
    return document("scheduling.k8s.io/v1", "PriorityClass", name, value=value, **fields)


def term(app, key=HOSTNAME):
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}


def spread(app, key=ZONE, *, hard=True):
    action = "DoNotSchedule" if hard else "ScheduleAnyway"
    return [{"maxSkew": 1, "whenUnsatisfiable": action, **term(app, key)}]


def placements(result, at=None):
    pods = result.get("pods", at=at)
    return {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in pods}


def pod_named(result, name, at=None):
    return next(pod for pod in result.get("pods", at=at) if pod["metadata"]["name"] == name)


def scheduled_condition(result, name, at=None):
    return condition(pod_named(result, name, at), "PodScheduled")


def bound_seconds(result, name):
    return result.explain(name).to_dict()["at_ms"] / 1000
