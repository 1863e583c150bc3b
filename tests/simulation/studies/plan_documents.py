"""Short ways to write what the tests of plans share."""

from tests.support.documents import deployment, document

ZONE, HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
ZONES = ["a", "b", "c"]


def apart(app, key):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def spread(app, key=ZONE, **more):
    rule = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return [rule | {"labelSelector": {"matchLabels": {"app": app}}} | more]


def stateful_set(name, replicas, **options):
    spec = deployment(name, replicas, **options)["spec"] | {"serviceName": name}
    return document("apps/v1", "StatefulSet", name, spec=spec)


def on_zonal_volumes(name, replicas):
    made = stateful_set(name, replicas, cpu=1)
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim["storageClassName"] = "disk"
    made["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
    binding = {"provisioner": "ebs.csi.aws.com", "volumeBindingMode": "WaitForFirstConsumer"}
    return made, document("storage.k8s.io/v1", "StorageClass", "disk", **binding)


def daemon_set(name, **options):
    return document("apps/v1", "DaemonSet", name, spec=deployment(name, None, **options)["spec"])


def autoscaler(name, least, most):
    target = {"type": "Utilization", "averageUtilization": 100}
    spec = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
        "minReplicas": least,
        "maxReplicas": most,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}],
    }
    return document("autoscaling/v2", "HorizontalPodAutoscaler", name, spec=spec)


def failure(survive, place, at):
    """As the dashboard's What if writes it."""
    if survive == "node":
        return {"at": at, "fail": f"node/{place}"}
    return {"at": at, "fail": "nodes", "selector": f"{ZONE}={place}"}


def trials(found):
    return found["candidates"][0]["trials"]
