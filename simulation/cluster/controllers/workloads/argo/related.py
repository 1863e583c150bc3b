"""The objects that a Rollout names: its Services, and the Deployment of its `workloadRef`."""

from collections.abc import Callable
from dataclasses import replace

from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.core import Cluster
from simulation.loading.workload_refs import referred_key, with_template_of
from simulation.model.argo import ROLLOUT_HASH_LABEL, Rollout
from simulation.model.objects import ApiObject, merge_patch, object_key
from simulation.model.selectors import Selector
from simulation.model.services import Service
from simulation.model.workloads import Replicated


def point_service(cluster: Cluster, rollout: Rollout, name: str, revision: str) -> None:
    """Narrows a Service to the pods of one revision."""
    service = cluster.store.objects.get(object_key("Service", rollout.meta.namespace, name))
    if not isinstance(service, Service):
        return
    labels = (service.manifest.get("spec") or {}).get("selector") or {}
    if labels.get(ROLLOUT_HASH_LABEL) != revision:
        labels = labels | {ROLLOUT_HASH_LABEL: revision}
        manifest = merge_patch(service.manifest, {"spec": {"selector": labels}})
        cluster.store.put(replace(service, selector=Selector.of(labels), manifest=manifest))


def watch_workload(cluster: Cluster, watcher: Callable[[ApiObject], None]) -> None:
    for kind in ("Deployment", "ReplicaSet"):
        cluster.store.watch(kind, watcher)


def _workload(cluster: Cluster, rollout: Rollout) -> Replicated | None:
    found = cluster.store.objects.get(referred_key(rollout)) if rollout.workload_ref else None
    return found if isinstance(found, Replicated) else None


def with_live_template(cluster: Cluster, rollout: Rollout) -> Rollout:
    """The Rollout itself, unless the template that it refers to has changed."""
    workload = _workload(cluster, rollout)
    if workload is None or workload.template.manifest == rollout.template.manifest:
        return rollout
    has_selector = "selector" in rollout.manifest["spec"]
    return replace(
        rollout,
        manifest=with_template_of(rollout.manifest, workload.manifest),
        template=workload.template,
        selector=rollout.selector if has_selector else workload.selector,
    )


def scale_down_workload(
    cluster: Cluster, rollout: Rollout, new: ReplicaSetController, replicas: int
) -> bool:
    """As a new Rollout takes over from its Deployment. Says whether there is more to do."""
    workload = _workload(cluster, rollout)
    if workload is None or rollout.scales_down_ref == "never":
        return rollout.scales_down_ref != "never"
    is_healthy = new.readiness.available >= replicas
    if is_healthy or (rollout.scales_down_ref == "progressively" and new.readiness.ready):
        left = 0 if is_healthy else max(0, replicas - len(new.readiness.ready))
        if left != workload.replicas:
            cluster.store.put(workload.scaled(left))
    return not is_healthy
