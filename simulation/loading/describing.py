"""What an input holds, for a look before it is run."""

from collections import Counter

from typing_extensions import TypedDict

from simulation.loading.checks import pods_asked_by
from simulation.loading.dumps.stand_ins import is_live
from simulation.loading.kinds.pod_spec import read_pod_spec
from simulation.loading.recognition import SCENARIO, SCHEDULER_CONFIG
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject, Json, object_key
from simulation.model.pods import PodObject, PodTemplate
from simulation.model.quantities import GPU, GPU_MILLI_PER_DEVICE
from simulation.model.scenario import Scenario
from simulation.model.selectors import ZONE_LABEL
from simulation.model.workloads import Job, Workload


class Totals(TypedDict):
    """Amounts are millicores, bytes and units.

    `pods` and `requested` cover all the pods that the input asks for, whenever they come; a
    DaemonSet's count only if they were dumped, and a CronJob's once.
    """

    nodes: int
    zones: dict[str, int]
    allocatable: dict[str, int]
    price_per_hour: float | None
    pods: int
    requested: dict[str, int]


class Description(TypedDict):
    """`understood` and `skipped` count objects by kind."""

    understood: dict[str, int]
    skipped: dict[str, int]
    not_simulated: list[str]
    warnings: list[str]
    totals: Totals


def describe(scenario: Scenario) -> Description:
    first_versions: dict[str, ApiObject] = {}
    for obj in sorted(scenario.objects, key=lambda each: each.at_ms):
        first_versions.setdefault(obj.meta.key, obj)
    understood = Counter(obj.meta.kind for obj in first_versions.values())
    understood[SCENARIO] = int(scenario.manifest is not None)
    understood[SCHEDULER_CONFIG] = int(scenario.scheduler_config is not None)
    return Description(
        understood=dict(+understood),
        skipped=dict(scenario.skipped),
        not_simulated=list(scenario.not_simulated),
        warnings=[each for each in scenario.warnings if each not in scenario.not_simulated],
        totals=_totals(first_versions, scenario),
    )


def _totals(objects: dict[str, ApiObject], scenario: Scenario) -> Totals:
    zones: Counter[str] = Counter()
    allocatable: Counter[str] = Counter()
    prices = []
    for obj in objects.values():
        if isinstance(obj, Node | NodePool):
            number = obj.count if isinstance(obj, NodePool) else 1
            zones.update(_nodes_by_zone(obj))
            allocatable.update({name: each * number for name, each in obj.allocatable.items()})
            if obj.price_per_hour is not None:
                prices.append(obj.price_per_hour * number)
    pods = _pods_by_template(objects, scenario)
    return Totals(
        nodes=zones.total(),
        zones={zone: number for zone, number in sorted(zones.items()) if zone and number},
        allocatable=dict(+allocatable),
        price_per_hour=sum(prices) if prices else None,
        pods=pods.total(),
        requested=_requested(pods),
    )


def _nodes_by_zone(obj: Node | NodePool) -> Counter[str]:
    if isinstance(obj, Node):
        return Counter([obj.labels.get(ZONE_LABEL, "")])
    zones = obj.zones or (obj.node_labels.get(ZONE_LABEL, ""),)
    dealt: Counter[str] = Counter()
    for turn, zone in enumerate(zones):
        dealt[zone] += len(range(turn, obj.count, len(zones)))
    return dealt


def _pods_by_template(objects: dict[str, ApiObject], scenario: Scenario) -> Counter[PodTemplate]:
    pods: Counter[PodTemplate] = Counter()
    for obj in objects.values():
        if not isinstance(obj, PodObject | Workload) or _is_finished(obj):
            continue
        owner = obj.meta.owner
        is_counted_by_owner = (
            owner
            and owner.kind != "DaemonSet"
            and object_key(owner.kind, obj.meta.namespace, owner.name) in objects
        )
        if not is_counted_by_owner:
            pods[obj.template] += pods_asked_by(obj, scenario.settings)[0]
    return pods


def _is_finished(obj: PodObject | Workload) -> bool:
    if isinstance(obj, PodObject):
        return not is_live(obj)
    return isinstance(obj, Job) and obj.finished is not None


def _requested(pods: Counter[PodTemplate]) -> dict[str, int]:
    requested: Counter[str] = Counter()
    gpu_milli = 0
    for template, number in pods.items():
        shape = read_pod_spec(_limits_as_requests(template.manifest)).shape
        requested.update({name: amount * number for name, amount in shape.requests.items()})
        gpu_milli += shape.gpu_milli * number
    requested[GPU] += -(-gpu_milli // GPU_MILLI_PER_DEVICE)
    return dict(+requested)


def _limits_as_requests(manifest: Json) -> Json:
    """The one default of admission that needs no policy."""

    def filled(container: Json) -> Json:
        resources = container.get("resources", {})
        requests = resources.get("limits", {}) | resources.get("requests", {})
        return container | {"resources": {"requests": requests}}

    spec = manifest["spec"]
    lists = {key: list(map(filled, spec.get(key, ()))) for key in ("initContainers", "containers")}
    return manifest | {"spec": spec | lists}
