"""Short ways to write workloads of every kind, and to see what became of their pods."""

from collections import Counter
from datetime import datetime

from simulation.model.objects import merge_patch
from simulation.model.times import DEFAULT_START
from tests.support.documents import document, template
from tests.support.pod_status import is_ready

_API_VERSIONS = {"ReplicationController": "v1", "Job": "batch/v1", "CronJob": "batch/v1"}


def workload(kind, name, *, tag="1", at=None, pod=None, container=None, cpu="100m", **spec):
    """`pod` and `container` add to the template, whose image is NAME:TAG."""
    container = {"image": f"{name}:{tag}"} | (container or {})
    pod = ({"restartPolicy": "Never"} if kind == "Job" else {}) | (pod or {})
    spec["template"] = template(name, cpu=cpu, container=container, **pod)
    if kind == "ReplicationController":
        spec["selector"] = {"app": name}
    elif kind != "Job":
        spec["selector"] = {"matchLabels": {"app": name}}
    return document(_API_VERSIONS.get(kind, "apps/v1"), kind, name, at=at, spec=spec)


def cron_job(name, schedule, *, at=None, job=None, **spec):
    job_spec = workload("Job", name, **(job or {}))["spec"]
    spec |= {"schedule": schedule, "jobTemplate": {"spec": job_spec}}
    return document("batch/v1", "CronJob", name, at=at, spec=spec)


def rolling(**fields):
    return {"type": "RollingUpdate", "rollingUpdate": fields}


def quota(hard, *, name="limits", at=None, **spec):
    return document("v1", "ResourceQuota", name, at=at, spec={"hard": hard, **spec})


def claim_spec(size="1Gi", **spec):
    return {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **spec}


def claim_template(name="data", **spec):
    return {"metadata": {"name": name}, "spec": claim_spec(**spec)}


def state_of(pod):
    if "deletionTimestamp" in pod["metadata"]:
        return "terminating"
    phase = pod["status"]["phase"].lower()
    return "unready" if phase == "running" and not is_ready(pod) else phase


def census(pods):
    """Counts such as {"web:1 running": 3}. A StatefulSet's pod is named first."""

    def describe(pod):
        name = pod["metadata"]["labels"].get("statefulset.kubernetes.io/pod-name")
        return " ".join(filter(None, (name, pod["spec"]["containers"][0]["image"], state_of(pod))))

    return dict(sorted(Counter(map(describe, pods)).items()))


def pods_at(result, at=None, app=None):
    return census(result.get("pods", at=at, selector=app and f"app={app}"))


def stuck(result):
    """The summary's messages, by reason."""
    return {each["reason"]: each["message"] for each in result.summary().to_dict()["stuck"]}


def seconds(timestamp):
    return int((datetime.fromisoformat(timestamp) - DEFAULT_START).total_seconds())


def creation_seconds(objects):
    return sorted(seconds(each["metadata"]["creationTimestamp"]) for each in objects)


def as_dumped(obj, **status):
    """The object with the marks that an API server leaves on it."""
    metadata = {
        "uid": f"uid-{obj['metadata']['name']}",
        "creationTimestamp": "2024-12-01T00:00:00Z",
    }
    return merge_patch(obj, {"metadata": metadata, "status": status})


def dumped_pod(owner, name, node, *, labels=None, phase="Running", **spec):
    """A pod of `owner`'s template, with what defaulting and admission add."""
    made = owner["spec"]["template"]
    defaults = {"imagePullPolicy": "IfNotPresent", "terminationMessagePolicy": "File"}
    containers = [each | defaults for each in made["spec"]["containers"]]
    added = {"nodeName": node, "priority": 0, "enableServiceLinks": True, "containers": containers}
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {"name": owner["metadata"]["name"], "controller": True}
    labels = made["metadata"]["labels"] | (labels or {})
    pod = document("v1", "Pod", name, labels=labels, spec=made["spec"] | added | spec)
    pod["metadata"]["ownerReferences"] = [reference]
    return as_dumped(pod, phase=phase, startTime="2024-12-01T00:00:00Z")
