"""An Argo Rollout's status, counted from the pods of its ReplicaSets."""

import numpy as np

from simulation.model.argo import ROLLOUT_HASH_LABEL
from simulation.model.objects import Json
from simulation.results.index.arrays import ints
from simulation.results.index.nodes import labels_of
from simulation.results.objects.owned_pods import OwnedPods


def rollout_status(owned: OwnedPods, number: int, manifest: Json, recorded: Json) -> Json:
    by_set = {child: owned.active(child) for child in owned.children(number)}
    status = owned.replicas(np.concatenate([ints(()), *by_set.values()]), manifest)
    updated = sum(
        len(pods)
        for child, pods in by_set.items()
        if labels_of(owned.manifests[child]).get(ROLLOUT_HASH_LABEL)
        == recorded.get("currentPodHash")
    )
    return status | {"HPAReplicas": status["replicas"], "updatedReplicas": updated}
