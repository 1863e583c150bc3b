"""Short ways to write autoscalers and loads for a Deployment called `web`."""

from tests.support.documents import document, pool, scenario

NODES = pool(4, cpu=64, memory="256Gi")
TARGET = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


def metric(resource="cpu", **target):
    target = target or {"averageUtilization": 50}
    kind = "Utilization" if "averageUtilization" in target else "AverageValue"
    return {"type": "Resource", "resource": {"name": resource, "target": {"type": kind, **target}}}


def autoscaler(*metrics, **spec):
    spec = {
        "scaleTargetRef": TARGET,
        "maxReplicas": 100,
        "metrics": [*metrics] or [metric()],
        **spec,
    }
    return document("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)


def loaded(*points, **spec):
    curve = [{"at": at, "usage": u if isinstance(u, dict) else {"cpu": u}} for at, u in points]
    events = spec.pop("events", ())
    return scenario(*events, loads=[{"target": "deployment/web", "curve": curve}], **spec)


def replicas(result, *times):
    return [result.get("deployments", at=at)[0]["spec"]["replicas"] for at in times]
