"""Workloads and their pods as a cluster dumps them, at noon on a day when they started at ten."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

from tests.support.documents import document, template
from tests.support.inputs import node

NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)
SINCE_TEN = 7200


def ago(seconds):
    return (NOON - timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def live_node(name, ready="True", **options):
    made = node(name, **options)
    made["status"]["conditions"] = [{"type": "Ready", "status": ready, "lastHeartbeatTime": ago(0)}]
    return made


def status(phase, is_ready, *, age=SINCE_TEN, took=0, main=None, init=None):
    conditions = [
        {"type": "PodScheduled", "status": "True", "lastTransitionTime": ago(age)},
        {"type": "Ready", "status": str(is_ready), "lastTransitionTime": ago(age - took)},
    ]
    main = {"state": {"running": {"startedAt": ago(age)}}} | (main or {})
    return {
        "phase": phase,
        "startTime": ago(age),
        "conditions": conditions,
        "containerStatuses": [{"name": "main", "ready": is_ready, "restartCount": 0, **main}],
        "initContainerStatuses": [{"name": "init", "ready": False, **init}] if init else [],
    }


def waiting(reason):
    return {"state": {"waiting": {"reason": reason}}}


def ready(**options):
    return status("Running", True, **options)


def unready(**options):
    return status("Running", False, **options)


def creating(**options):
    return status("Pending", False, main=waiting("ContainerCreating"), **options)


_KILLED = {"exitCode": 137, "reason": "OOMKilled", "startedAt": ago(70), "finishedAt": ago(50)}
_CRASHED = waiting("CrashLoopBackOff") | {"restartCount": 40, "lastState": {"terminated": _KILLED}}
_NOT_BEGUN = waiting("PodInitializing")
_RUNNING = {"state": {"running": {"startedAt": ago(SINCE_TEN)}}}
FAULTS = {
    "unready": unready(),
    "crashing": unready(main=_CRASHED),
    "pulling": status("Pending", False, main=waiting("ImagePullBackOff")),
    "pulling after a restart": unready(main=waiting("ErrImagePull")),
    "creating": creating(),
    "without its config": status("Pending", False, main=waiting("CreateContainerConfigError")),
    "in init": status("Pending", False, main=_NOT_BEGUN, init=_RUNNING),
    "crashing in init": status("Pending", False, main=_NOT_BEGUN, init=_CRASHED),
}
INIT = {"initContainers": [{"name": "init", "image": "init:1"}]}
_API_VERSIONS = {"Job": "batch/v1", "CronJob": "batch/v1"}


def dumped(kind, name, owner=None, labels=None, **body):
    api_version = "v1" if kind == "Pod" else _API_VERSIONS.get(kind, "apps/v1")
    made = document(api_version, kind, name, labels=labels, **body)
    made["metadata"]["uid"] = f"uid-{name}"
    if owner:
        reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
        made["metadata"]["ownerReferences"] = [reference | {"name": owner["metadata"]["name"]}]
    return made


def pod_of(owner, name, node_name, pod_status, labels=None, admit=None):
    """`admit` changes the pod's spec, as a webhook would."""
    made = deepcopy(owner["spec"]["template"])
    if admit:
        admit(made["spec"])
    if node_name:
        made["spec"]["nodeName"] = node_name
    labels = made["metadata"]["labels"] | (labels or {})
    return dumped("Pod", name, owner, labels, spec=made["spec"], status=deepcopy(pod_status))


def replica_set(deployment, revision, placed, admit=None, image=None):
    """`placed` has a node's name and a status for each pod."""
    spec = deepcopy(deployment["spec"])
    labels = spec["template"]["metadata"]["labels"] | {"pod-template-hash": revision}
    spec["template"]["metadata"]["labels"] = labels
    if image:
        spec["template"]["spec"]["containers"][0]["image"] = image
    spec = {
        "replicas": len(placed),
        "selector": {"matchLabels": labels},
        "template": spec["template"],
    }
    name = f"{deployment['metadata']['name']}-{revision}"
    made = dumped("ReplicaSet", name, deployment, labels, spec=spec)
    return [
        made,
        *(pod_of(made, f"{name}-{n}", *each, admit=admit) for n, each in enumerate(placed)),
    ]


def workload(kind, name, placed, *, admit=None, metadata=None, **options):
    """The workload first, and its pods last."""
    pods = template(name, **options)
    pods["metadata"] |= metadata or {}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pods}
    if kind == "Job":
        pods["spec"]["restartPolicy"] = "OnFailure"
        spec = {
            "template": pods,
            "parallelism": len(placed),
            "completions": 50,
            "backoffLimit": 9999,
        }
    elif kind != "DaemonSet":
        spec["replicas"] = len(placed)
    made = dumped(kind, name, spec=spec)
    if kind == "Deployment":
        return [made, *replica_set(made, "abc", placed, admit)]
    labels = None if kind == "Job" else {"controller-revision-hash": f"{name}-abc"}
    if kind == "StatefulSet":
        spec["podManagementPolicy"] = "Parallel"
        made["status"] = {"updateRevision": f"{name}-abc"}
    return [
        made,
        *(pod_of(made, f"{name}-{n}", *each, labels, admit) for n, each in enumerate(placed)),
    ]


def deleted(pod, *finalizers, overdue=3600):
    pod["metadata"] |= {"deletionTimestamp": ago(overdue), "finalizers": list(finalizers)}
    return pod


def is_ready(pod):
    conditions = pod["status"].get("conditions", ())
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


def readiness(result, at=None):
    return {each["metadata"]["name"]: is_ready(each) for each in result.get("pods", at=at)}


def ready_count(result, at=None):
    return sum(readiness(result, at).values())
