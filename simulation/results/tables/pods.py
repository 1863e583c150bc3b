"""kubectl's columns for pods."""

from datetime import datetime

from simulation.model.objects import Json
from simulation.results.tables.cells import (
    AGE,
    NAME,
    NOTHING,
    Column,
    ago,
    derived,
    field,
    value_at,
)


def _statuses(pod: Json) -> tuple[list[Json], list[Json], list[Json]]:
    """Those of all init containers, of the sidecars among them, and of the main containers."""
    inits = value_at(pod, "status.initContainerStatuses", [])
    sidecars = [each for each in inits if each["name"] in _sidecar_names(pod)]
    return inits, sidecars, value_at(pod, "status.containerStatuses", [])


def _sidecar_names(pod: Json) -> list[str]:
    inits = value_at(pod, "spec.initContainers", [])
    return [each["name"] for each in inits if each.get("restartPolicy") == "Always"]


def _condition(pod: Json, name: str) -> Json:
    return next(
        (each for each in value_at(pod, "status.conditions", []) if each["type"] == name), {}
    )


def _ended(terminated: Json) -> str:
    if reason := terminated.get("reason"):
        return str(reason)
    signal = terminated.get("signal")
    return f"Signal:{signal}" if signal else f"ExitCode:{terminated['exitCode']}"


def _initializing(pod: Json) -> str | None:
    inits, sidecars, _ = _statuses(pod)
    if _condition(pod, "Initialized").get("status") == "True":
        return None
    for done, each in enumerate(inits):
        terminated, waiting = (
            value_at(each, "state.terminated"),
            value_at(each, "state.waiting.reason"),
        )
        if terminated and terminated["exitCode"]:
            return f"Init:{_ended(terminated)}"
        if not terminated and not (each in sidecars and each["started"]):
            stalled = waiting and waiting != "PodInitializing"
            return f"Init:{waiting}" if stalled else f"Init:{done}/{len(inits)}"
    return None


def pod_status(pod: Json) -> str:
    """The word in the STATUS column."""
    phase = value_at(pod, "status.phase")
    if value_at(pod, "metadata.deletionTimestamp") and phase not in ("Succeeded", "Failed"):
        return "Terminating"
    if _condition(pod, "PodScheduled").get("reason") == "SchedulingGated":
        return "SchedulingGated"
    # kubectl would show the containers' `Error` over a reason such as `Evicted`, which says more.
    if word := value_at(pod, "status.reason") or _initializing(pod):
        return str(word)
    _, _, mains = _statuses(pod)
    states = [each["state"] for each in mains if "running" not in each["state"]]
    if not states:
        return str(phase)
    word = value_at(states[0], "waiting.reason") or _ended(states[0]["terminated"])
    if word == "Completed" and any(each["ready"] for each in mains):
        return "Running" if _condition(pod, "Ready").get("status") == "True" else "NotReady"
    failures = [end for each in states if (end := each.get("terminated")) and end["exitCode"]]
    return _ended(failures[0]) if word == "Completed" and failures else str(word)


def _ready(pod: Json) -> str:
    _, sidecars, mains = _statuses(pod)
    total = len(pod["spec"]["containers"]) + len(_sidecar_names(pod))
    return f"{sum(each['ready'] for each in sidecars + mains)}/{total}"


def _restarts(pod: Json, now: datetime) -> str:
    inits, sidecars, mains = _statuses(pod)
    counted = inits if _initializing(pod) else sidecars + mains
    total = sum(each["restartCount"] for each in counted)
    last = max(
        (value_at(each, "lastState.terminated.finishedAt", "") for each in counted), default=""
    )
    return f"{total} ({ago(last, now)} ago)" if total and last else str(total)


def _gates(pod: Json) -> str:
    gates = [each["conditionType"] for each in value_at(pod, "spec.readinessGates", [])]
    passed = sum(_condition(pod, gate).get("status") == "True" for gate in gates)
    return f"{passed}/{len(gates)}" if gates else NOTHING


POD = (
    NAME,
    derived("Ready", _ready),
    derived("Status", pod_status),
    Column("Restarts", _restarts),
    AGE,
    field("IP", "status.podIP", wide=True),
    field("Node", "spec.nodeName", wide=True),
    field("Nominated Node", "status.nominatedNodeName", wide=True),
    derived("Readiness Gates", _gates, wide=True),
)
