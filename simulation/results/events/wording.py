"""The event that each kind of row stands for, in Kubernetes' words where it has some."""

from typing import NamedTuple

from simulation.journal import Cause
from simulation.model.objects import Json
from simulation.results.index.containers import CRASH_LOOP, OOM_KILLED
from simulation.results.index.objects import split_key

# Placeholders for the pod's name, the kubelet's longer name for it, and the node's name.
POD, FULL_POD, NODE = "\x00pod", "\x00full", "\x00node"

NORMAL, WARNING = "Normal", "Warning"
KUBELET = "kubelet"


class Wording(NamedTuple):
    type: str
    reason: str
    message: str
    source: str


def recorded(value: Json) -> Wording:
    return Wording(value["type"], value["reason"], value["message"], value.get("source") or "")


def _scheduler(manifest: Json) -> str:
    return manifest["spec"].get("schedulerName") or "default-scheduler"


def scheduled(manifest: Json) -> Wording:
    message = f"Successfully assigned {manifest['metadata'].get('namespace')}/{POD} to {NODE}"
    return Wording(NORMAL, "Scheduled", message, _scheduler(manifest))


def unschedulable(reason: str, message: str) -> Wording:
    if reason == "SchedulingGated":
        return Wording(NORMAL, reason, message, "default-scheduler")
    return Wording(WARNING, "FailedScheduling", message, "default-scheduler")


def binding_failed(message: str) -> Wording:
    return Wording(WARNING, "FailedScheduling", f"Binding rejected: {message}", "default-scheduler")


def pulled(container: Json) -> Wording:
    message = f'Container image "{container.get("image", "")}" already present on machine'
    return Wording(NORMAL, "Pulled", message, KUBELET)


def created(container: Json) -> Wording:
    return Wording(NORMAL, "Created", f"Created container: {container['name']}", KUBELET)


def started(container: Json) -> Wording:
    return Wording(NORMAL, "Started", f"Started container {container['name']}", KUBELET)


def stopping(container: Json) -> Wording:
    return Wording(NORMAL, "Killing", f"Stopping container {container['name']}", KUBELET)


def waiting(container: Json, detail: Json) -> Wording | None:
    reason = detail["reason"]
    message = detail.get("message") or f"Error: {reason}"
    if reason == CRASH_LOOP:
        message = f"Back-off restarting failed container {container['name']} in pod {FULL_POD}"
        return Wording(WARNING, "BackOff", message, KUBELET)
    if reason == "ImagePullBackOff":
        return Wording(NORMAL, "BackOff", message, KUBELET)
    return Wording(WARNING, reason, message, KUBELET) if reason == "ErrImageNeverPull" else None


def exited(container: Json, detail: Json) -> Wording | None:
    if detail.get("reason") != OOM_KILLED:
        return None
    return Wording(WARNING, OOM_KILLED, f"Container {container['name']} ran out of memory", KUBELET)


def stopped(detail: Json | None) -> Wording | None:
    if not detail or not detail.get("reason"):
        return None
    message = (detail.get("message") or detail["reason"]).removeprefix("Pod was rejected: ")
    return Wording(WARNING, detail["reason"], message, KUBELET)


def deleted(manifest: Json, cause: int) -> Wording | None:
    """Not for a preemption, which has an event row of its own that names the preemptor."""
    key = f"{manifest['metadata'].get('namespace')}/{POD}"
    if cause == Cause.TAINT_EVICTED:
        message = f"Marking for deletion Pod {key}"
        return Wording(NORMAL, "TaintManagerEviction", message, "taint-eviction-controller")
    if cause == Cause.DRAINED:
        return Wording(NORMAL, "Evicted", f"Evicted to drain node {NODE}", "eviction-api")
    return None


def by_owner(owner: str, made: bool) -> Wording:
    _, kind, name = split_key(owner)
    reason, verb = ("SuccessfulCreate", "create") if made else ("SuccessfulDelete", "delete")
    message = f"{verb.capitalize()}d pod: {POD}"
    if kind == "statefulset":
        message = f"{verb} Pod {POD} in StatefulSet {name} successful"
    return Wording(NORMAL, reason, message, f"{kind.removesuffix('controller')}-controller")


NODE_BOOTING = Wording(NORMAL, "Starting", f"Node {NODE} is booting", KUBELET)
NODE_JOINED, NODE_REMOVED = (
    Wording(NORMAL, reason, f"Node {NODE} event: {text} Controller", "node-controller")
    for reason, text in (
        ("RegisteredNode", f"Registered Node {NODE} in"),
        ("RemovingNode", f"Removing Node {NODE} from"),
    )
)


def of_scenario(mark: Json) -> Wording:
    return Wording(NORMAL, "ScenarioEvent", mark["text"], "kubesim")
