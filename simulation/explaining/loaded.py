"""Explains one Pod of a scenario's input, without running the scenario."""

from collections.abc import Iterator

from simulation.cluster.admission import Admission, Refused
from simulation.cluster.demand import gpu_pod_mix
from simulation.explaining.evaluation import empty_view, evaluate
from simulation.explaining.explanation import Explanation
from simulation.model.errors import NotFound
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject
from simulation.model.pods import Pod, PodObject
from simulation.model.policies import DisruptionBudget
from simulation.model.scenario import Scenario
from simulation.model.storage import VolumeClaim
from simulation.scheduler import Choice, Dispatcher

_FINISHED = ("Succeeded", "Failed")


def explain(scenario: Scenario, pod: str) -> Explanation:
    """Where a Pod of the input would go, among the Pods that the input binds to nodes.

    `pod` is `name` or `namespace/name`. Every node is searched. Raises NotFound.
    """
    subject = _find(scenario, pod)
    key = f"{subject.meta.namespace}/{subject.meta.name}"
    try:
        dispatcher, incoming = dispatcher_for(scenario, key)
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
    if subject.node_name:
        view["note"] = f"It names {subject.node_name}. This is what a scheduler would do if not."
    return Explanation(view)


def _find(scenario: Scenario, pod: str) -> PodObject:
    namespace, _, name = pod.rpartition("/")
    named = [o for o in scenario.objects if isinstance(o, PodObject) and o.meta.name == name]
    found = [each for each in named if each.meta.namespace == (namespace or "default")]
    if not found and not namespace and len({each.meta.namespace for each in named}) == 1:
        found = named
    if not found:
        raise NotFound(
            f'pods "{pod}" not found among the Pods of the input. '
            "For a pod that a workload makes, run the scenario and ask its result"
        )
    return min(found, key=lambda each: each.at_ms)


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
