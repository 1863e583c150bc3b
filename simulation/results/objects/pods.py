"""A pod as the API server would show it."""

from collections.abc import Callable
from ipaddress import IPv4Address

from simulation.journal import NONE, Cause
from simulation.model.objects import Json
from simulation.model.times import SECOND_MS
from simulation.results.index import Index, cached_per_index
from simulation.results.index.containers import CRASH_LOOP
from simulation.results.objects.common import (
    condition,
    internal_address,
    metadata,
    omit_empty,
    pod_uid,
)
from simulation.results.objects.life import ContainerLife, PodLife, Terminated

_DISRUPTIONS = {
    Cause.PREEMPTED: ("PreemptionByScheduler", "preempting to accommodate a higher priority pod"),
    Cause.DRAINED: ("EvictionByEvictionAPI", "Eviction API: evicting"),
    Cause.TAINT_EVICTED: (
        "DeletionByTaintManager",
        "Taint manager: deleting due to NoExecute taint",
    ),
    Cause.PRESSURE_EVICTED: ("TerminationByKubelet", ""),
}


def pod_object(life: PodLife) -> Json:
    index, stamp = life.index, life.index.journal.timestamp
    meta = metadata(
        life.manifest["metadata"],
        pod_uid(life.pod),
        stamp(life.created_ms),
        name=index.pods.names[life.pod],
    )
    if life.terminating_ms is not None:
        meta["deletionTimestamp"] = stamp(life.terminating_ms + life.grace_ms)
        meta["deletionGracePeriodSeconds"] = -(-life.grace_ms // SECOND_MS)
    spec = life.manifest["spec"] | omit_empty(nodeName=index.nodes.name(life.node))
    status = _status(life, stamp)
    return {"apiVersion": "v1", "kind": "Pod", "metadata": meta, "spec": spec, "status": status}


def kubelet_name(index: Index, pod: int) -> str:
    """How the kubelet's messages name a pod."""
    return f"{index.pods.names[pod]}_{index.pods.namespace_of(pod)}({pod_uid(pod)})"


@cached_per_index
def _host_addresses(index: Index) -> list[str | None]:
    return list(map(internal_address, index.nodes.last_manifests))


def _status(life: PodLife, stamp: Callable[[int], str]) -> Json:
    nodes = life.index.nodes
    status = omit_empty(
        phase=life.phase,
        reason=life.stopped.get("reason"),
        message=life.stopped.get("message"),
        qosClass=life.template.get("qos"),
        nominatedNodeName=nodes.name(life.nominated),
    )
    if life.bound_ms is None and life.finished_ms is None:
        return status | omit_empty(conditions=_unscheduled(life, stamp))
    since_ms = life.created_ms if life.bound_ms is None else life.bound_ms
    if life.refused:
        return status | {"startTime": stamp(life.finished_ms or since_ms)}
    status["startTime"] = stamp(since_ms)
    status["conditions"] = _conditions(life, since_ms, stamp)
    if life.node != NONE and (host := _host_addresses(life.index)[life.node]):
        status |= {"hostIP": host, "hostIPs": [{"ip": host}]}
    if life.address != NONE:
        address = str(IPv4Address(life.address))
        status |= {"podIP": address, "podIPs": [{"ip": address}]}
    statuses = [(each.role, _container(life, each, stamp)) for each in life.containers]
    return status | omit_empty(
        initContainerStatuses=[each for role, each in statuses if role != "main"],
        containerStatuses=[each for role, each in statuses if role == "main"],
    )


def _unscheduled(life: PodLife, stamp: Callable[[int], str]) -> list[Json]:
    if life.unschedulable_ms is None:
        return []
    reason, message = life.index.waiting.text_at(life.group, life.stop)
    return [condition("PodScheduled", False, stamp(life.unschedulable_ms), reason, message)]


def _conditions(life: PodLife, bound_ms: int, stamp: Callable[[int], str]) -> list[Json]:
    over = life.finished_ms is not None
    conditions = [
        condition("PodReadyToStartContainers", not over, stamp(life.finished_ms or bound_ms)),
        _initialized(life, bound_ms, stamp),
        *_readiness(life, stamp),
        condition("PodScheduled", True, stamp(bound_ms)),
    ]
    if life.cause in _DISRUPTIONS:
        reason, message = _DISRUPTIONS[life.cause]
        since = stamp(life.terminating_ms or life.finished_ms or life.gone_ms or 0)
        message = message or life.stopped.get("message", "")
        conditions.insert(0, condition("DisruptionTarget", True, since, reason, message))
    return conditions


def _initialized(life: PodLife, bound_ms: int, stamp: Callable[[int], str]) -> Json:
    done_ms = [bound_ms]
    incomplete = []
    for each in life.containers:
        if each.role == "init" and each.exit and not each.exit.detail["exit_code"]:
            done_ms.append(each.exit.finished_ms)
        elif each.role == "init" or (each.role == "sidecar" and each.started_ms is None):
            incomplete.append(each.spec["name"])
    if incomplete and life.running_ms is None and life.phase != "Succeeded":
        message = f"containers with incomplete status: [{' '.join(incomplete)}]"
        return condition("Initialized", False, stamp(bound_ms), "ContainersNotInitialized", message)
    reason = "PodCompleted" if life.phase == "Succeeded" else ""
    return condition("Initialized", True, stamp(max(done_ms)), reason)


def _readiness(life: PodLife, stamp: Callable[[int], str]) -> list[Json]:
    unready = [
        each.spec["name"]
        for each in life.containers
        if each.role != "init" and not _is_ready(life, each)
    ]
    reason = message = ""
    if life.finished_ms is not None:
        reason = "PodFailed" if life.exit_code else "PodCompleted"
    elif unready and not life.ready:
        reason = "ContainersNotReady"
        message = f"containers with unready status: [{' '.join(unready)}]"
    since = stamp(life.ready_changed_ms)
    return [
        condition("Ready", life.ready, since, reason, message),
        condition("ContainersReady", life.ready or not unready, since, reason, message),
    ]


def _is_ready(life: PodLife, container: ContainerLife) -> bool:
    if container.role == "init":
        return container.exit is not None and not container.exit.detail["exit_code"]
    own = life.ready if container.ready is None else container.ready
    return container.started_ms is not None and own


def _container(life: PodLife, container: ContainerLife, stamp: Callable[[int], str]) -> Json:
    state: Json
    if container.exit:
        state = _terminated(container.exit, stamp)
    elif container.started_ms is not None:
        state = {"running": {"startedAt": stamp(container.started_ms)}}
    else:
        initializing = life.containers[0].role != "main"
        usual = {"reason": "PodInitializing" if initializing else "ContainerCreating"}
        waiting = omit_empty(**(container.waiting or usual))
        if waiting["reason"] == CRASH_LOOP and "message" in waiting:
            waiting["message"] += f" pod={kubelet_name(life.index, life.pod)}"
        state = {"waiting": waiting}
    return {
        "name": container.spec["name"],
        "image": container.spec.get("image", ""),
        "imageID": "",
        "ready": _is_ready(life, container),
        "started": container.started_ms is not None and not container.starting_up,
        "restartCount": container.restarts,
        "state": state,
        "lastState": _terminated(container.last_exit, stamp) if container.last_exit else {},
    }


def _terminated(end: Terminated, stamp: Callable[[int], str]) -> Json:
    detail = end.detail
    started_ms = end.finished_ms if end.started_ms is None else end.started_ms
    return {
        "terminated": {
            "exitCode": detail["exit_code"],
            **omit_empty(reason=detail.get("reason"), signal=detail.get("signal")),
            "startedAt": stamp(started_ms),
            "finishedAt": stamp(end.finished_ms),
        }
    }
