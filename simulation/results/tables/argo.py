"""The columns that Argo's definition gives a Rollout."""

from simulation.results.tables.cells import AGE, NAME, field

ROLLOUT = (
    NAME,
    field("Desired", "spec.replicas", 1),
    field("Current", "status.replicas", 0),
    field("Up-to-date", "status.updatedReplicas", 0),
    field("Available", "status.availableReplicas", 0),
    AGE,
)
