"""The cluster that a plan has chosen."""

from collections.abc import Iterable

from simulation.change import Change
from simulation.change.manifests import Loader
from simulation.kinds import KINDS
from simulation.loading import scenario_documents
from simulation.model.objects import Json, merge_patch
from simulation.studies.plan.answer import Plan


def planned_cluster(manifests: Iterable[Json], plan: Plan, load: Loader) -> list[Json]:
    """The input's objects that have no namespace, with the chosen pool and no other candidate."""
    pool, count = plan["pool"], plan["count"]
    assert pool is not None
    assert count is not None
    rejected = {each["pool"] for each in plan["candidates"]} - {pool}
    rejected.update(plan.get("replaces", ()))
    cluster = [
        each
        for each in manifests
        if (kind := KINDS.of(each)) and not kind.namespaced and not _is_pool(each, rejected)
    ]
    cluster = [
        merge_patch(each, {"spec": {"autoscale": None}}) if _is_pool(each, {pool}) else each
        for each in cluster
    ]
    change = Change(pools={pool: count})
    return scenario_documents(change.apply(load([cluster], partial=True), load, check=False))


def _is_pool(manifest: Json, names: set[str]) -> bool:
    return KINDS.id_of(manifest) == "NodePool" and manifest["metadata"]["name"] in names
