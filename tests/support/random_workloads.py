"""Makers for `random_scenarios` of every kind of workload, and of what befalls a cluster."""

from tests.support.documents import budget
from tests.support.random_scenarios import (
    IMAGES,
    bare_pod,
    drain,
    outage,
    pod_options,
    served_deployment,
)
from tests.support.workloads import claim_template, cron_job, quota, rolling, workload

_SCALABLE = ("deployment", "statefulset", "replicaset", "replicationcontroller")


def _options(draft, name):
    if draft.chance(0.6):
        # Mostly sound pods, or few rollouts and evictions would have anything to lose.
        draft.behaviors.append({"selector": f"app={name}", "startup": draft.pick(0, 20)})
        pod = {"container": {"readinessProbe": {"tcpSocket": {"port": 80}}}}
    else:
        pod = pod_options(draft, name)
    container = pod.pop("container")
    container["resources"] = {"requests": {"cpu": draft.pick("100m", "250m", "500m")}}
    if draft.chance(0.7):
        container.pop("ports", None)
    return {"pod": pod, "container": container, "at": draft.pick(0, 0, draft.time())}


def _add_guarded(draft, kind, name, **spec):
    spec |= _options(draft, name)
    spec["minReadySeconds"] = draft.pick(0, 0, 15)
    draft.add(workload(kind, name, **spec))
    if draft.chance(0.6):
        update = {"container": spec["container"] | {"image": draft.pick("app:3", "slow:1")}}
        draft.add(workload(kind, name, **spec | update | {"at": spec["at"] + 10 + draft.time()}))
    if draft.chance(0.6):
        limit = draft.pick("minAvailable", "maxUnavailable")
        draft.add(budget(name, **{limit: draft.pick(1, 2, "30%", "60%")}))


def rolling_deployment(draft, name):
    surge, unavailable = draft.pick((0, 1), (1, 0), (2, 2), ("25%", "25%"), ("50%", "10%"))
    strategy = rolling(maxSurge=surge, maxUnavailable=unavailable)
    if draft.chance(0.15):
        strategy = {"type": "Recreate"}
    spec = {"replicas": draft.pick(1, 3, 6), "revisionHistoryLimit": draft.pick(0, 10)}
    _add_guarded(draft, "Deployment", name, strategy=strategy, **spec)


def replica_set(draft, name):
    kind = draft.pick("ReplicaSet", "ReplicationController")
    _add_guarded(draft, kind, name, replicas=draft.pick(1, 3))


def stateful_set(draft, name):
    fate = draft.pick("Retain", "Delete")
    spec = {
        "podManagementPolicy": draft.pick("OrderedReady", "Parallel"),
        "updateStrategy": draft.pick({}, {"type": "RollingUpdate"}, rolling(partition=1)),
        "volumeClaimTemplates": [claim_template()] * draft.pick(0, 1),
        "persistentVolumeClaimRetentionPolicy": {"whenScaled": fate, "whenDeleted": fate},
    }
    _add_guarded(draft, "StatefulSet", name, replicas=draft.pick(1, 3), **spec)


def daemon_set(draft, name):
    strategy = draft.pick({}, rolling(maxUnavailable="50%"), rolling(maxSurge=1, maxUnavailable=0))
    draft.add(workload("DaemonSet", name, updateStrategy=strategy, **_options(draft, name)))


def job(draft, name):
    spec = _options(draft, name) | {
        "completions": draft.pick(1, 5),
        "parallelism": draft.pick(1, 3),
        "completionMode": draft.pick("Indexed", "NonIndexed"),
        "backoffLimit": draft.pick(0, 6),
        "activeDeadlineSeconds": draft.pick(None, None, 100),
        "ttlSecondsAfterFinished": draft.pick(None, 0, 60),
        "podReplacementPolicy": draft.pick(None, "Failed"),
    }
    spec["pod"]["restartPolicy"] = draft.pick("Never", "OnFailure")
    if draft.chance(0.5):
        draft.add(workload("Job", name, **spec))
    else:
        policy = draft.pick("Allow", "Forbid", "Replace")
        draft.add(cron_job(name, "*/4 * * * *", job=spec, concurrencyPolicy=policy))


def pod_quota(draft, name):
    draft.add(quota({"pods": draft.pick(6, 12)}, name=name, at=draft.pick(0, draft.time())))


def _any_of(draft, at, *kinds):
    targets = [target for kind in kinds if (target := draft.target(kind, at))]
    return [draft.pick(*targets)] if targets else []


def scale(draft, at):
    size = draft.pick(0, 2, 5)
    return [{"at": at, "scale": each, "replicas": size} for each in _any_of(draft, at, *_SCALABLE)]


def roll(draft, at):
    targets = _any_of(draft, at, "deployment", "deployment", "statefulset", "daemonset")
    change = {"image": draft.pick(*IMAGES), "container": "main"}
    return [{"at": at, "setImage": target, **change} for target in targets]


def delete(draft, at):
    owners = _any_of(draft, at, *_SCALABLE, "daemonset", "job", "cronjob", "resourcequota")
    if owners and draft.chance(0.4):
        return [{"at": at, "delete": owners[0]}]
    return [{"at": at, "delete": "pods", "selector": f"app=w{draft.pick(0, 1, 2)}"}]


def relabel(draft, at):
    change = {"selector": f"app=w{draft.pick(0, 1)}", "labels": {"app": draft.pick("w2", "stray")}}
    return [{"at": at, "label": "pods", **change}]


def resize_pool(draft, at):
    return [{"at": at, "scale": "nodepool/general", "replicas": draft.pick(1, 2, 5)}]


def taint(draft, at):
    effect = draft.pick("NoSchedule", "NoExecute")
    return [{"at": at, "taint": f"node/{draft.pick(*draft.nodes)}", "taints": [f"a=b:{effect}"]}]


WORKLOADS = [
    *[rolling_deployment] * 3,
    *[stateful_set, daemon_set, job] * 2,
    *(replica_set, served_deployment, bare_pod, pod_quota),
]
EVENTS = [*[roll] * 4, *[scale, drain, resize_pool] * 2, outage, delete, relabel, taint]
