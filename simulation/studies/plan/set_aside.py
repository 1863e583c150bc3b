"""Sorts what is missing at the end of a run into what more nodes would mend, and what not."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import ceil
from typing import NotRequired

from typing_extensions import TypedDict

from simulation.explaining.new_nodes import refusals_of_new_nodes
from simulation.loading import read_object
from simulation.loading.readers.metadata import MIRROR
from simulation.model.nodes import Node, NodePool
from simulation.model.objects import ApiObject
from simulation.model.obstacles import Obstacle, obstacles_in, without_post_filters
from simulation.model.pods import PodObject
from simulation.model.policies import DisruptionBudget
from simulation.model.quantities import GPU
from simulation.model.scenario import Scenario
from simulation.model.selectors import ZONE_LABEL, Labels
from simulation.model.summary import Stuck, SummaryView
from simulation.model.workloads import StatefulSet
from simulation.results import RunView
from simulation.results.figures.end_state import Unready
from simulation.results.figures.jobs import SUSPENDED, Hold
from simulation.results.index.arrays import Ints
from simulation.results.index.objects import split_key
from simulation.studies.plan.answer import Budget, Survive
from simulation.studies.wording import count_of, limiting_factor

_ASKED_AT_ONCE = 200
# These follow from pods that are missing, and say nothing about why.
_SYMPTOMS = ("NodeDown", "ProgressDeadlineExceeded", "Unschedulable")
_CROWDING = ("resources", "pod count", "host ports", "pod anti-affinity", "volume count")
_OF_THE_NODE_ALONE = ("resources", "pod count", "taint", "node affinity", "volume binding")


class Loss(TypedDict):
    """The pods of one workload that added nodes would not bring back, as in `SetAside`.
    `unplaced` of them have no node.

    A larger pool may still avoid the loss, by placing pods otherwise from the start. `doubt` is
    above 0 where that may be so, and is then compared with a run that has more nodes.
    With `lacks_room`, a larger machine may take them. With `hangs_on_others`, whether a new node
    would take them depends on where other pods are. Earlier releases stored neither.
    """

    object: str
    pods: int
    unplaced: int
    state: str
    cause: str
    budget: Budget | None
    doubt: int
    lacks_room: NotRequired[bool]
    hangs_on_others: NotRequired[bool]


@dataclass
class Shortfalls:
    """`short` has the workloads that more nodes may make whole, and `unplaced` counts the pods
    that such nodes would take. `never_placed` are the ids of those that they would not.
    With `jobs_held_for_good`, the pods that Jobs have yet to make are set aside."""

    short: list[str] = field(default_factory=list)
    unplaced: int = 0
    losses: list[Loss] = field(default_factory=list)
    never_placed: list[Ints] = field(default_factory=list)
    jobs_held_for_good: bool = False


def readiness(summary: SummaryView, key: str) -> str:
    figures = summary["workloads"][key]
    return f"{key} has {figures['ready_final']:,} of {count_of(figures['desired'], 'pod')} ready"


def describe_hold(hold: Hold) -> str:
    return f"{hold.message[:1].lower()}{hold.message[1:]}".rstrip(".")


class Triage:
    """Of one run. `outage` is the kind that the plan added to it, if any."""

    def __init__(
        self,
        scenario: Scenario,
        pool: str,
        outage: Survive | None,
        summary: SummaryView,
        result: RunView,
    ) -> None:
        self._scenario, self._outage = scenario, outage
        self._summary, self._result = summary, result
        self._end = result.end_state()
        versions = [o for o in scenario.objects if isinstance(o, NodePool) and o.meta.name == pool]
        self._pool = sorted(versions, key=lambda obj: obj.at_ms)[-1]
        self._groups: dict[str, list[Unready]] = defaultdict(list)
        for group in self._end.unready():
            # After an outage, only what is meant to stay ready is judged.
            if outage is None or group.owner in summary["workloads"]:
                self._groups[group.owner].append(group)
        self._stuck: dict[str, list[Stuck]] = defaultdict(list)
        for each in summary["stuck"]:
            self._stuck[each["workload"] or each["object"]].append(each)

    def shortfalls(self) -> Shortfalls:
        found, refusals = Shortfalls(), self._refusals()
        crowded, any_node_lives = self._end.crowded_workloads(), self._end.has_live_nodes()
        for key in dict.fromkeys([*self._summary["workloads"], *self._groups]):
            unplaced = self._in_state(key, "unplaced")
            refused = [each for each in unplaced if refusals.get(each.pod)]
            mendable = _pods(unplaced) - _pods(refused)
            found.unplaced += mendable
            found.never_placed += (each.ids for each in refused)
            missing = self._missing(key)
            cause = self._cause(key, refusals[refused[0].pod] if refused else None)
            # With no node left, Kubernetes evicts nothing, so no pod is even pending.
            if missing and (mendable or not any_node_lives or (key in crowded and not cause)):
                found.short.append(key)
            elif missing:
                cause = cause or "its pods have nodes, and are not ready in time"
                found.losses.append(self._loss(key, missing, cause, refusals))
            elif cause and self._outage is None and (refused or self._in_state(key, "starting")):
                pending = _pods(refused) or _pods(self._in_state(key, "starting"))
                found.losses.append(self._loss(key, pending, cause, refusals))
        if self._outage is None:
            self._add_held_jobs(found)
        else:
            found.losses += self._lost_bare_pods()
        if found.losses:
            self._judge_budgets(found.losses)
        for loss in filter(self._is_bunched, found.losses):
            loss["doubt"] = self._summary["workloads"][loss["object"]]["desired"]
        return found

    def _add_held_jobs(self, found: Shortfalls) -> None:
        """A run that `until` cuts short may end while a Job only waits its turn under a quota."""
        held, is_cut_short = self._end.held_jobs(), self._scenario.settings.until_ms is not None
        if not held or any(is_cut_short and hold.reason != SUSPENDED for _, hold in held):
            return
        found.jobs_held_for_good = True
        named = {each["object"] for each in (*(self._summary.get("missing") or ()), *found.losses)}
        for job, hold in held:
            if job.key not in named:
                loss = self._loss(job.key, job.slots, describe_hold(hold), {})
                found.losses.append({**loss, "state": f"{job.key} cannot make its pods"})

    def _lost_bare_pods(self) -> Iterator[Loss]:
        """Those that were meant to keep running. Batch work is not judged after an outage."""
        dead = self._end.on_dead_nodes()
        cause = "a pod with no controller is not replaced"
        for obj in self._scenario.objects:
            if isinstance(obj, PodObject) and obj.meta.key in dead and is_bare_server(obj):
                key = obj.meta.key
                yield {**self._loss(key, 1, cause, {}), "state": f"{key} is gone"}

    def _in_state(self, key: str, state: str) -> list[Unready]:
        return [each for each in self._groups.get(key, ()) if each.state == state]

    def _missing(self, key: str) -> int:
        if (figures := self._summary["workloads"].get(key)) is None:
            return 0
        missing = max(figures["desired"] - figures["ready_final"], 0)
        if split_key(key)[1] != "daemonset" or self._stuck.get(key):
            return missing
        # A dead node has no use for its DaemonSet's pod.
        elsewhere = [each for each in self._groups.get(key, ()) if "dead" not in each.state]
        return min(missing, _pods(elsewhere))

    def _refusals(self) -> dict[str, str | None]:
        """Why a new node would refuse the first pod of each group that has no node."""
        pods = [g.pod for key in self._groups for g in self._in_state(key, "unplaced")]
        nodes = list(self._new_nodes()) if pods else []
        refusals: dict[str, str | None] = {}
        for start in range(0, len(pods) if nodes else 0, _ASKED_AT_ONCE):
            batch = pods[start : start + _ASKED_AT_ONCE]
            refusals |= zip(batch, refusals_of_new_nodes(self._result, batch, nodes), strict=True)
            if not all(refusals.values()):
                break  # The count is too small, whatever is true of the rest.
        return refusals

    def _new_nodes(self) -> Iterator[Node]:
        """One for each zone that is in service, with what its DaemonSets would leave free."""
        pool = self._pool
        daemons = self._result.capacity().daemon_overhead(pool.meta.name)
        free = {
            name: amount if name == GPU else max(amount - int(daemons.get(name, 0)), 0)
            for name, amount in pool.allocatable.items()
        }
        unused = self._scenario.limits.nodes
        for number in range(unused, unused + max(len(pool.zones), 1)):
            node = pool.node(number)
            if not self._would_have_failed(node):
                yield replace(node, allocatable=free)

    def _would_have_failed(self, node: Node) -> bool:
        events = sorted(self._scenario.settings.events, key=lambda event: event.at_ms)
        actions = [
            event.action
            for event in events
            if event.action in ("fail", "recover") and event.target.matches(node.meta)
        ]
        return actions[-1:] == ["fail"]

    def _cause(self, key: str, refusal: str | None) -> str | None:
        """Why it would lack pods however many nodes were added now."""
        if self._in_state(key, "evicted from a dead node") and split_key(key)[1] == "statefulset":
            cause = "a StatefulSet's member on a dead node is not replaced"
            if self._outage == "zone" and self._has_volumes(key):
                cause += ", and a zonal volume could not follow it to another zone"
            return cause
        if refusal:
            return self._describe_refusal(refusal)
        if stuck := [each for each in self._stuck.get(key, ()) if each["reason"] not in _SYMPTOMS]:
            text = stuck[0]["text"].rstrip(".").replace(" is stuck. ", " is stuck: ")
            return text.replace("Pod ", "pod ", 1) if text.startswith("Pod ") else text
        if self._in_state(key, "on a dead node") and split_key(key)[1] != "daemonset":
            return "its pods on the dead nodes have not been evicted"
        return None

    def _describe_refusal(self, refusal: str) -> str:
        rule = Obstacle(refusal, 1).rule
        if rule == "topology spread" and self._outage == "zone":
            return "its strict topology spread still counts the dead zone"
        if rule is None:
            return without_post_filters(refusal).rstrip(".")
        limit = limiting_factor(refusal)
        why = f"has too little {limit}" if rule == "resources" else f"is ruled out by {limit}"
        return f"even an empty node of {self._pool.meta.name} {why}"

    def _has_volumes(self, key: str) -> bool:
        sets = (obj for obj in self._scenario.objects if isinstance(obj, StatefulSet))
        return any(obj.claim_templates for obj in sets if obj.meta.key == key)

    def _loss(self, key: str, pods: int, cause: str, refusals: dict[str, str | None]) -> Loss:
        state = f"{key} has {count_of(pods, 'pod')} pending"
        if self._missing(key):
            state = readiness(self._summary, key)
        elif split_key(key)[1] == "pod":
            state = f"{key} is pending" if pods == 1 else f"{pods:,} pods like {key} are pending"
        # It may be tied to nodes that a larger pool would have left less crowded.
        reasons = [
            refusals[each.pod] or ""
            for each in self._in_state(key, "unplaced")
            if each.pod in refusals
        ]
        rules = {Obstacle(reason, 1).rule for reason in reasons}
        is_tied = bool(rules - {"topology spread"})
        met = (o.rule for each in self._stuck.get(key, ()) for o in obstacles_in(each["message"]))
        doubt = pods if is_tied and any(rule in _CROWDING for rule in met) else 0
        return Loss(
            object=key,
            pods=pods,
            unplaced=_pods(self._in_state(key, "unplaced")),
            state=state,
            cause=cause,
            budget=None,
            doubt=doubt,
            lacks_room=split_key(key)[1] == "daemonset"
            or not rules.isdisjoint(("resources", "pod count")),
            hangs_on_others=not rules.issubset(_OF_THE_NODE_ALONE),
        )

    def _judge_budgets(self, losses: list[Loss]) -> None:
        budgets = [
            (read_object(each), _is_met(each.get("status") or {}))
            for each in self._result.get("poddisruptionbudgets")
        ]
        labels = self._end.labels_by_workload()
        for loss in losses:
            key = loss["object"]
            verdicts = [
                is_met
                for budget, is_met in budgets
                if key in labels and _covers(budget, split_key(key)[0], labels[key])
            ]
            if verdicts:
                loss["budget"] = "met" if all(verdicts) else "broken"

    def _is_bunched(self, loss: Loss) -> bool:
        """Whether the outage took more than its share of the workload, and that does harm."""
        figures = self._summary["workloads"].get(loss["object"])
        if self._outage is None or figures is None or loss["budget"] == "met":
            return False
        states = [each.state for each in self._groups.get(loss["object"], ())]
        if not any("dead" in state for state in states):
            return False
        zones = self._end.zones()
        possible = zones | {node.labels.get(ZONE_LABEL, "") for node in self._new_nodes()} - {""}
        share = 1 if self._outage == "node" else ceil(figures["desired"] / max(len(possible), 1))
        lacks_zones = self._outage == "zone" and zones != possible
        loses_most = loss["pods"] > figures["ready_final"]
        is_harmed = loss["budget"] == "broken" or loses_most or lacks_zones
        return loss["pods"] > share and is_harmed


def _pods(groups: list[Unready]) -> int:
    return sum(len(each.ids) for each in groups)


def is_bare_server(pod: PodObject) -> bool:
    manifest = pod.template.manifest
    restarts = manifest["spec"].get("restartPolicy", "Always") == "Always"
    is_mirror = MIRROR in (manifest["metadata"].get("annotations") or ())
    return restarts and pod.runtime_ms is None and not (pod.meta.owner or is_mirror)


def _covers(budget: ApiObject, namespace: str, labels: Labels) -> bool:
    assert isinstance(budget, DisruptionBudget)
    selector = budget.selector
    return budget.meta.namespace == namespace and selector is not None and selector.matches(labels)


def _is_met(status: dict[str, int]) -> bool:
    """A budget that cannot count its pods needs none and allows nothing, which is not to be met."""
    spare = status.get("currentHealthy", 0) - status.get("desiredHealthy", 1)
    return spare == 0 or (spare > 0 and status["disruptionsAllowed"] > 0)
