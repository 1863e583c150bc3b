"""The event that each kind of row stands for, in Kubernetes' words where it has some."""

from typing import NamedTuple

from simulation.journal import Cause, Kind
from simulation.model.objects import Json
from simulation.results.index.containers import CRASH_LOOP, OOM_KILLED, ORDINARY_WAITS

# Stand for the pod's name and its node's in a message. Users' text cannot hold either by chance.
POD, NODE = "\x00pod", "\x00node"

NORMAL, WARNING = "Normal", "Warning"
KUBELET, NODE_CONTROLLER = "kubelet", "node-controller"


class Wording(NamedTuple):
    type: str
    reason: str
    message: str
    source: str


def spelled_out(value: Json) -> Wording:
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


def started(container: Json) -> Wording:
    return Wording(NORMAL, "Started", f"Started container {container['name']}", KUBELET)


def stopping(container: Json) -> Wording:
    return Wording(NORMAL, "Killing", f"Stopping container {container['name']}", KUBELET)


def waiting(container: Json, detail: Json) -> Wording | None:
    reason = detail["reason"]
    message = detail.get("message") or f"Error: {reason}"
    if reason in ORDINARY_WAITS:
        return None
    if reason == CRASH_LOOP:
        message = f"Back-off restarting failed container {container['name']} in pod {POD}"
        return Wording(WARNING, "BackOff", message, KUBELET)
    if reason == "ImagePullBackOff":
        return Wording(NORMAL, "BackOff", message, KUBELET)
    return Wording(WARNING, reason if reason == "ErrImageNeverPull" else "Failed", message, KUBELET)


def exited(container: Json, detail: Json) -> Wording | None:
    if detail.get("reason") != OOM_KILLED:
        return None
    return Wording(WARNING, OOM_KILLED, f"Container {container['name']} ran out of memory", KUBELET)


def stopped(detail: Json | None) -> Wording | None:
    if not detail or not detail.get("reason"):
        return None
    return Wording(WARNING, detail["reason"], detail.get("message") or detail["reason"], KUBELET)


def deleted(manifest: Json, cause: int) -> Wording | None:
    """A preemption is not here, because its row is spelled out, with the preemptor's name."""
    key = f"{manifest['metadata'].get('namespace')}/{POD}"
    if cause == Cause.TAINT_EVICTED:
        message = f"Marking for deletion Pod {key}"
        return Wording(NORMAL, "TaintManagerEviction", message, "taint-eviction-controller")
    if cause == Cause.DRAINED:
        return Wording(NORMAL, "Evicted", f"Evicted to drain node {NODE}", "eviction-api")
    return None


def by_owner(owner_kind: str, created: bool) -> Wording:
    reason, verb = ("SuccessfulCreate", "Created") if created else ("SuccessfulDelete", "Deleted")
    return Wording(NORMAL, reason, f"{verb} pod: {POD}", f"{owner_kind}-controller")


def _status(reason: str, source: str, kind: str = NORMAL) -> Wording:
    return Wording(kind, reason, f"Node {NODE} status is now: {reason}", source)


def of_node(kind: int, a: int) -> Wording | None:
    if kind == Kind.NODE_MEMORY_PRESSURE:
        return _status("NodeHasInsufficientMemory" if a else "NodeHasSufficientMemory", KUBELET)
    return _OF_NODE.get(kind)


_OF_NODE = {
    Kind.NODE_BOOTING: Wording(NORMAL, "Starting", f"Node {NODE} is booting", KUBELET),
    Kind.NODE_READY: _status("NodeReady", KUBELET),
    Kind.NODE_NOT_READY: _status("NodeNotReady", NODE_CONTROLLER, WARNING),
    Kind.NODE_UNREACHABLE: _status("NodeNotReady", NODE_CONTROLLER, WARNING),
    Kind.NODE_REMOVED: Wording(
        NORMAL,
        "RemovingNode",
        f"Node {NODE} event: Removing Node {NODE} from Controller",
        NODE_CONTROLLER,
    ),
}
NODE_KINDS = (*_OF_NODE, Kind.NODE_MEMORY_PRESSURE)


def of_scenario(mark: Json) -> Wording:
    return Wording(NORMAL, "ScenarioEvent", mark["text"], "kubesim")
