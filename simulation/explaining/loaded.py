"""Explains one Pod of a scenario's input, without running the scenario."""

from collections.abc import Iterator

from simulation.change.lookup import find_object
from simulation.cluster.admission import Admission, Refused
from simulation.cluster.demand import gpu_pod_mix
from simulation.explaining.evaluation import empty_view, evaluate
from simulation.explaining.explanation import Explanation
from simulation.explaining.workloads import names_a_workload
from simulation.model.errors import InvalidInput, NotFound
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject, Meta
from simulation.model.pods import Pod, PodObject
from simulation.model.policies import DisruptionBudget
from simulation.model.scenario import Scenario
from simulation.model.storage import VolumeClaim
from simulation.model.workloads import Workload
from simulation.scheduler import Choice, Dispatcher

_FINISHED = ("Succeeded", "Failed")
# No real pod has such a name.
_NEW = "-*"


def explain(scenario: Scenario, pod: str) -> Explanation:
    """Where a Pod of the input would go, among the Pods that the input binds to nodes.

    `pod` is `name` or `namespace/name`, or a workload, which stands for a new pod of its template.
    Every node is searched. Raises NotFound.
    """
    subject = _find(scenario, pod)
    key = f"{subject.meta.namespace}/{subject.meta.name}"
    try:
        dispatcher, incoming = dispatcher_for(scenario, pod)
    except Refused as refusal:
        view = empty_view(key, scenario.settings.scheduler, subject.at_ms, 0)
        view["headline"] = f"{key} would not be created."
        view["message"] = f'pods "{subject.meta.name}" is forbidden: {refusal}'
        return Explanation(view)
    view = empty_view(key, dispatcher.name, subject.at_ms, len(dispatcher.cache.nodes))
    if hold := dispatcher.policy.hold(incoming.shape):
        view["message"] = hold[0]
    elif not evaluate(dispatcher, incoming, None, view):
        view["note"] = f"The {dispatcher.name} scheduler gives no scores or reasons."
        choice = dispatcher.policy.schedule(incoming, dispatcher.cache.table, dispatcher.cache)
        view["best"] = [choice.node_name] if isinstance(choice, Choice) else []
    best = view["best"]
    view["headline"] = f"{key} would stay pending."
    if best:
        where = best[0] if len(best) == 1 else f"one of {len(best)} nodes that tie"
        view["headline"] = f"{key} would go to {where}."
    if subject.meta.name.endswith(_NEW):
        view["note"] = (
            "This is a pod of its template alone, with no claims of its own and none of the pods "
            "that workloads make beside it. For those, run the scenario and ask its result."
        )
    elif subject.node_name:
        view["note"] = f"It names {subject.node_name}. This is what a scheduler would do if not."
    return Explanation(view)


def _find(scenario: Scenario, pod: str) -> PodObject:
    namespace, _, name = pod.rpartition("/")
    named = [o for o in scenario.objects if isinstance(o, PodObject) and o.meta.name == name]
    found = [each for each in named if each.meta.namespace == (namespace or "default")]
    if not found and not namespace and len({each.meta.namespace for each in named}) == 1:
        found = named
    if names_a_workload(pod) and (not found or "/" in namespace):
        return _new_pod_of(scenario, pod)
    if not found:
        raise NotFound(
            f'pods "{pod}" not found among the Pods of the input. '
            "For a pod that a workload makes, run the scenario and ask its result"
        )
    return min(found, key=lambda each: each.at_ms)


def _new_pod_of(scenario: Scenario, target: str) -> PodObject:
    try:
        workload = find_object(scenario, target, "pod")
    except InvalidInput as error:
        raise NotFound(error.problems[0].message) from None
    if not isinstance(workload, Workload):
        raise NotFound(f"a {workload.meta.kind} has no pods: name a pod or a workload")
    meta = Meta("Pod", workload.meta.name + _NEW, workload.meta.namespace)
    template = workload.template
    return PodObject(meta=meta, manifest=template.manifest, at_ms=workload.at_ms, template=template)


def dispatcher_for(scenario: Scenario, pod: str) -> tuple[Dispatcher, Pod]:
    """A dispatcher holding the input as of this pod's creation, and the pod. Raises Refused."""
    subject = _find(scenario, pod)
    applied = sorted(
        (o for o in scenario.objects if o.at_ms <= subject.at_ms), key=lambda o: o.at_ms
    )
    objects = list({obj.meta.key: obj for obj in applied}.values())
    budgets = [(b, b.disruptions_allowed) for b in objects if isinstance(b, DisruptionBudget)]
    dispatcher = Dispatcher(
        scenario.settings,
        scenario.scheduler_config,
        budgets=lambda: budgets,
        pod_mix=gpu_pod_mix(scenario),
    )
    admission = Admission()
    for obj in objects:
        admission.put(obj)
        for node in _nodes(obj):
            dispatcher.put_node(node)
    for number, obj in enumerate(objects):
        if not isinstance(obj, PodObject):
            dispatcher.put_object(
                admission.admit_claim(obj) if isinstance(obj, VolumeClaim) else obj
            )
        elif obj.meta.key != subject.meta.key and obj.phase not in _FINISHED:
            try:
                other = Pod(number, obj.meta.name, admission.admit(obj.template).spec.shape)
            except Refused:
                continue
            other.node_name, other.started_ms = obj.node_name, obj.started_ms
            other.terminating = "deletionTimestamp" in obj.manifest["metadata"]
            if obj.node_name in dispatcher.cache.nodes:
                dispatcher.add_pod(other)
            else:
                _nominate(dispatcher, other, obj)
    shape = admission.admit(subject.template).spec.shape
    incoming = Pod(len(objects), subject.meta.name, shape, subject.at_ms)
    _nominate(dispatcher, incoming, subject)
    return dispatcher, incoming


def _nodes(obj: ApiObject) -> Iterator[Node]:
    if isinstance(obj, Node):
        yield obj
    elif isinstance(obj, NodePool):
        yield from map(obj.node, range(obj.count))


def _nominate(dispatcher: Dispatcher, pod: Pod, written: PodObject) -> None:
    name = written.manifest.get("status", {}).get("nominatedNodeName")
    if not written.node_name and name in dispatcher.cache.nodes:
        dispatcher.cache.nominate(pod, dispatcher.cache.nodes[name])
