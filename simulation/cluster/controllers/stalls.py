"""Plain words for what a workload is waiting on."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster
    from simulation.cluster.live import LivePod


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def why_not_ready(cluster: Cluster, pod: LivePod) -> str:
    """One sentence on what holds up a pod."""
    node = pod.node
    if node is None:
        message = cluster.placement.wait_message(pod)
        if message is None:
            return f"Pod {pod.name} has not been scheduled."
        return f"Pod {pod.name} fits no node: {message.partition(' preemption: ')[0].rstrip('.')}."
    if node.failed:
        state = "cannot finish terminating" if pod.terminating else "is not ready"
        return f"Pod {pod.name} {state}, because its node {node.name} has failed."
    if pod.terminating:
        return f"Pod {pod.name} is still terminating."
    if pod.ready:
        return f"Pod {pod.name} has not been ready for minReadySeconds yet."
    missing = {image.name for image in cluster.settings.images if image.missing}
    for container in pod.blueprint.spec.containers:
        if container.image in missing:
            return f'Pod {pod.name} cannot pull the image "{container.image}".'
    if pod.restarts:
        return f"Pod {pod.name} keeps being restarted."
    return f"Pod {pod.name} {'runs, but is not ready' if pod.running else 'has not started'}."
