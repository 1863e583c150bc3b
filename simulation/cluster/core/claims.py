"""Names the PersistentVolumeClaims that a pod uses."""

from simulation.cluster.core.live import LivePod
from simulation.model.objects import object_key

CLAIM = "PersistentVolumeClaim"


def claim_keys(pod: LivePod) -> list[str]:
    names = (f"{pod.name}-{v.name}" if v.ephemeral else v.name for v in pod.shape.claims)
    return [object_key(CLAIM, pod.shape.namespace, name) for name in names]
