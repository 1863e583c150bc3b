"""Short readings of a pod's status."""


def pod_at(result, name, at_ms=None):
    """The pod as `kubesim get` shows it, or None if there is none."""
    found = result.get("pods", at=None if at_ms is None else f"{at_ms}ms", name=name)
    return found[0] if found else None


def is_ready(pod):
    conditions = pod["status"].get("conditions", ())
    return any(each["type"] == "Ready" and each["status"] == "True" for each in conditions)


def containers(pod):
    status = pod["status"]
    return [*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())]


def restart_count(pod):
    return sum(each["restartCount"] for each in containers(pod))


def state_of(container):
    """`running`, or the reason why the container is waiting or has terminated."""
    ((state, details),) = container["state"].items()
    return details.get("reason", state)


def glance(result, name, at_ms=None):
    """Such as `Running ready`, `Running CrashLoopBackOff`, `Failed Evicted` or `gone`."""
    pod = pod_at(result, name, at_ms)
    if pod is None:
        return "gone"
    status = pod["status"]
    if "deletionTimestamp" in pod["metadata"]:
        return "terminating"
    if is_ready(pod):
        return f"{status['phase']} ready"
    details = [status["reason"]] if status.get("reason") else map(state_of, containers(pod))
    return " ".join([status["phase"], *details])


def events(result, name, at_ms=None):
    """The reason and message of each of an object's events."""
    found = result.get("events", at=None if at_ms is None else f"{at_ms}ms")
    return [(e["reason"], e["message"]) for e in found if e["involvedObject"]["name"] == name]


def assert_course(result, name, course):
    """The pod looks so from each instant on, and until the millisecond before the next."""
    instants = list(course)
    for before_ms, at_ms in zip([None, *instants], instants, strict=False):
        if before_ms is not None:
            assert glance(result, name, at_ms - 1) == course[before_ms], f"at {at_ms - 1} ms"
        assert glance(result, name, at_ms) == course[at_ms], f"at {at_ms} ms"
