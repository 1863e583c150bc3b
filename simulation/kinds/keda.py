"""KEDA's kinds."""

from simulation.kinds.kind import Kind
from simulation.model import autoscaling

KINDS = (
    Kind(
        "ScaledObject",
        "keda.sh/v1alpha1",
        "so",
        model=autoscaling.ScaledObject,
        reader="simulation.loading.readers.keda:read_scaled_object",
        controller="simulation.cluster.controllers.autoscaling.keda:ScaledObjectController",
        columns="simulation.results.tables.autoscalers:SCALED_OBJECT",
    ),
)
