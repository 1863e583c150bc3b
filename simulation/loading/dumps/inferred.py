"""What the inferred objects have in common."""

from typing import Any

from simulation.kinds import KINDS
from simulation.loading.readers.metadata import INFERRED
from simulation.model.objects import Json
from simulation.model.pods import PodObject

# A claim's size matters only when it is matched with volumes, and those are absent too.
CLAIM_SPEC = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def is_live(pod: PodObject) -> bool:
    return pod.phase not in ("Succeeded", "Failed")


def inferred_manifest(
    kind: str, name: str, namespace: str | None = None, *, labels: Json | None = None, **parts: Any
) -> Json:
    metadata = {
        "name": name,
        "namespace": namespace,
        "labels": labels,
        "annotations": {INFERRED: "true"},
    }
    return {**KINDS[kind].type_meta, "metadata": metadata, **parts}
