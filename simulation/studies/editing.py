"""Changes that studies make to a scenario.

Each changes the model and its manifest alike, so that the result can be stored and exported.
"""

from dataclasses import replace

from simulation.engine import with_options
from simulation.loading import load, read_event, scenario_documents
from simulation.loading.inventory import EMPTY_SCENARIO
from simulation.loading.sizes import check_run_size
from simulation.model.nodes import NodePool
from simulation.model.objects import ApiObject, Json, merge_patch
from simulation.model.pods import PodObject
from simulation.model.scenario import Scenario
from simulation.model.times import Duration
from simulation.scheduler.catalogue import scheduler_named


def pools_of(scenario: Scenario) -> dict[str, NodePool]:
    """Each pool as it is first applied."""
    pools: dict[str, NodePool] = {}
    for obj in scenario.objects:
        if isinstance(obj, NodePool):
            first = pools.get(obj.meta.name)
            pools[obj.meta.name] = first if first and first.at_ms <= obj.at_ms else obj
    return pools


def with_overrides(
    scenario: Scenario, *, scheduler: str | None, seed: int | None, until: Duration | None
) -> Scenario:
    """Raises InvalidInput now, where a run would only later."""
    settings = with_options(scenario.settings, scheduler=scheduler, seed=seed, until=until)
    scheduler_named(settings.scheduler)
    scenario = replace(scenario, settings=settings)
    check_run_size(scenario)
    return scenario


def resized(scenario: Scenario, name: str, count: int, *, fixed: bool) -> Scenario:
    """With `fixed`, the pool is not autoscaled either.

    A dump's pods whose node this takes away wait for another, as they would after a drain.
    """
    first = pools_of(scenario)[name]
    gone = {f"{name}-{number}" for number in range(count, first.count)}

    def changed(obj: ApiObject) -> ApiObject | None:
        if isinstance(obj, NodePool) and obj.meta.name == name:
            # A later version that repeats the count is not meant to resize the pool.
            size = count if obj.count == first.count else obj.count
            spec: Json = {"count": size, "autoscale": None} if fixed else {"count": size}
            manifest = merge_patch(obj.manifest, {"spec": spec})
            autoscale = None if fixed else obj.autoscale
            return replace(obj, count=size, autoscale=autoscale, manifest=manifest)
        if isinstance(obj, PodObject) and obj.node_name in gone and obj.phase is not None:
            return _displaced(obj)
        return obj

    return replace(scenario, objects=tuple(filter(None, map(changed, scenario.objects))))


def _displaced(pod: PodObject) -> PodObject | None:
    if pod.meta.owner and pod.meta.owner.kind in ("DaemonSet", "Node"):
        return None
    if "kubernetes.io/config.mirror" in pod.meta.annotations:
        return None
    if pod.phase in ("Succeeded", "Failed"):
        return pod
    manifest = merge_patch(pod.manifest, {"spec": {"nodeName": None}})
    manifest["status"] = {"phase": "Pending"}
    return replace(pod, node_name=None, phase="Pending", started_ms=None, manifest=manifest)


def interrupted(scenario: Scenario, *events: Json) -> Scenario:
    """With more events, and without the expectations, which did not reckon with them."""
    document = scenario.manifest or EMPTY_SCENARIO
    earlier = (document.get("spec") or {}).get("events") or []
    settings = scenario.settings
    return replace(
        scenario,
        manifest=merge_patch(document, {"spec": {"events": [*earlier, *events], "expect": None}}),
        settings=replace(
            settings, events=(*settings.events, *map(read_event, events)), expectations=()
        ),
    )


def reloaded(scenario: Scenario, manifests: list[Json], *, fold_nodes: bool = False) -> Scenario:
    """Checks changed manifests afresh, and keeps what loading said of the original files."""
    fresh = load(manifests, limits=scenario.limits, fold_nodes=fold_nodes)
    return replace(
        fresh,
        warnings=tuple(dict.fromkeys((*scenario.warnings, *fresh.warnings))),
        not_simulated=tuple(dict.fromkeys((*scenario.not_simulated, *fresh.not_simulated))),
        skipped=scenario.skipped,
    )


def folded(scenario: Scenario) -> Scenario:
    return reloaded(scenario, scenario_documents(scenario), fold_nodes=True)
