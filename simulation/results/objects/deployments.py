"""A Deployment's status, counted from the pods of its ReplicaSets."""

from typing import Literal

import numpy as np

from simulation.model.objects import Json
from simulation.model.times import SECOND_MS
from simulation.model.workloads import IntOrPercent
from simulation.results.index.arrays import ints
from simulation.results.objects.owned_pods import OwnedPods

_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
_AVAILABLE = {
    True: {
        "status": "True",
        "reason": "MinimumReplicasAvailable",
        "message": "Deployment has minimum availability.",
    },
    False: {
        "status": "False",
        "reason": "MinimumReplicasUnavailable",
        "message": "Deployment does not have minimum availability.",
    },
}


def deployment_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    by_set = {child: owned.active(child) for child in owned.children(number)}
    status = owned.replicas(np.concatenate([ints(()), *by_set.values()]), manifest)
    sets = [(owned.manifests[child], pods) for child, pods in by_set.items()]
    newest = [pods for each, pods in sets if _without_hash(each) == _without_hash(manifest)]
    asked = sum(each["spec"].get("replicas") or 0 for each, _ in sets)
    least = _least_available(manifest, owned.desired(number) or 0)
    enough = status["availableReplicas"] >= least
    flipped = _last_unrecorded_flip(owned, list(by_set), manifest, least)

    def available(recorded: Json) -> Json:
        since = max(recorded["lastTransitionTime"], flipped)
        return (
            recorded | _AVAILABLE[enough] | {"lastTransitionTime": since, "lastUpdateTime": since}
        )

    return status | {
        "updatedReplicas": max(map(len, newest), default=0),
        "unavailableReplicas": max(asked - status["availableReplicas"], 0),
        "conditions": [
            available(each) if flipped and each["type"] == "Available" else each
            for each in recorded.get("conditions") or ()
        ],
    }


def _last_unrecorded_flip(owned: OwnedPods, sets: list[int], manifest: Json, least: int) -> str:
    """When a row that the controller never saw last changed the Available condition, or ""."""
    journal, pods = owned.index.journal, owned.index.pods
    if not len(journal.pods_with_omitted_rows):
        return ""
    ready = pods.readiness
    ready = ready[np.isin(ready.owner, np.concatenate([ints(()), *map(owned.pods_of, sets)]))]
    ready = ready.within(pods.created, pods.deleted)
    from_ms = ready.start_ms + (manifest["spec"].get("minReadySeconds") or 0) * SECOND_MS
    lasting = from_ms < ready.end_ms
    ready, from_ms = ready[lasting], from_ms[lasting]
    ended = ready.end[ready.end < journal.never]
    unseen_ends_ms = journal.ms(ended[~journal.is_written(ended)])
    moments = np.union1d(from_ms[~journal.is_written(ready.start)], unseen_ends_ms)
    moments = moments[moments <= owned.at_ms]
    starts, ends = np.sort(from_ms), np.sort(ready.end_ms)
    before, after = (
        np.searchsorted(starts, moments, side) - np.searchsorted(ends, moments, side) >= least
        for side in _SIDES
    )
    flips = moments[before != after]
    return journal.timestamp(int(flips[-1])) if len(flips) else ""


def _least_available(deployment: Json, replicas: int) -> int:
    strategy = deployment["spec"].get("strategy") or {}
    if strategy.get("type") == "Recreate":
        return replicas
    rolling = strategy.get("rollingUpdate") or {}
    surge, unavailable = (
        IntOrPercent(int(str(value).removesuffix("%")), str(value).endswith("%"))
        for name in ("maxSurge", "maxUnavailable")
        for value in ["25%" if rolling.get(name) is None else rolling[name]]
    )
    spare = unavailable.of(replicas, round_up=False)
    return replicas - (spare or not surge.of(replicas, round_up=True))


def _without_hash(manifest: Json) -> tuple[object, ...]:
    template = manifest["spec"]["template"]
    metadata = template.get("metadata") or {}
    labels = {k: v for k, v in (metadata.get("labels") or {}).items() if k != "pod-template-hash"}
    return labels, metadata.get("annotations") or {}, template["spec"]
