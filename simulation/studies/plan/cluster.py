"""The cluster that a plan has chosen."""

from collections.abc import Iterable

from simulation.kinds import KINDS
from simulation.model.objects import Json, merge_patch
from simulation.studies.views import Plan


def planned_cluster(manifests: Iterable[Json], plan: Plan) -> list[Json]:
    """Its pools, nodes and other objects that are in no namespace."""
    rivals = [each["pool"] for each in plan["candidates"] if each["pool"] != plan["pool"]]
    cluster, given_count = [], None
    for manifest in manifests:
        kind = KINDS.of(manifest)
        if kind is None or kind.namespaced:
            continue
        pool = manifest["metadata"]["name"] if kind.id == "NodePool" else None
        if pool is not None and pool == plan["pool"]:
            count = manifest["spec"].get("count")
            given_count = given_count or (count,)
            count = plan["count"] if (count,) == given_count else count
            manifest = merge_patch(manifest, {"spec": {"count": count, "autoscale": None}})
        if pool not in rivals:
            cluster.append(manifest)
    return cluster
