"""The kind of Argo Rollouts."""

from simulation.kinds.kind import Kind
from simulation.model.argo import Rollout

KINDS = (
    Kind(
        "Rollout",
        "argoproj.io/v1alpha1",
        "ro",
        actions=("scale", "setImage", "restart"),
        model=Rollout,
        reader="simulation.loading.readers.argo:read_rollout",
        controller="simulation.cluster.controllers.workloads.argo.rollout:RolloutController",
        status="simulation.results.objects.argo:rollout_status",
        columns="simulation.results.tables.argo:ROLLOUT",
    ),
)
