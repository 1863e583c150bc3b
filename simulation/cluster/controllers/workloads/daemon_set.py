"""DaemonSets: a pod on each node that suits. Only nodes where something changed are looked at."""

from itertools import islice

from simulation.cluster.controllers.workloads import daemon_pods
from simulation.cluster.controllers.workloads.base import BURST, SelectingController
from simulation.cluster.controllers.workloads.controller_revisions import History
from simulation.cluster.controllers.workloads.daemon_pods import Welcome
from simulation.cluster.controllers.workloads.stalls import StallWatch, why_not_ready
from simulation.cluster.controllers.workloads.templates import REVISION_HASH_LABEL, owned_template
from simulation.cluster.core.clock import Stage
from simulation.cluster.core.cluster import Cluster
from simulation.cluster.core.live import LiveNode, LivePod, NodePhase, PodChange
from simulation.cluster.core.reports import counted
from simulation.cluster.core.skipping import CrashLoop, Skip
from simulation.journal import Cause
from simulation.loading import read_pod_spec
from simulation.model.nodes import Node
from simulation.model.shapes import PodShape
from simulation.model.times import MINUTE_MS, SECOND_MS
from simulation.model.workloads import DaemonSet

_FIRST_BACKOFF_MS = SECOND_MS
_LONGEST_BACKOFF_MS = 15 * MINUTE_MS

NodeNames = dict[str, None]


class DaemonSetController(SelectingController[DaemonSet]):
    reconciles = DaemonSet
    source = "daemonset-controller"

    def __init__(self, cluster: Cluster, obj: DaemonSet) -> None:
        super().__init__(cluster, obj)
        self._history = History()
        self._history.put(obj)
        self._stall = StallWatch(self)
        self._template = obj.template
        self._spec = read_pod_spec(daemon_pods.with_tolerations(obj.template.manifest))
        self._welcomes: dict[str, Welcome] = {}
        self._wanted = 0
        self._on_node: dict[str, list[LivePod]] = {}
        self._targets: dict[int, str] = {}
        # When a failed pod was last deleted from a node, and how long the next one must wait.
        self._backoffs: dict[str, tuple[int, int]] = {}
        self._changed: NodeNames = {}
        self._lacking: NodeNames = {}
        # For an update: nodes that use up its allowance, and those whose turn is yet to come.
        self._in_flight: NodeNames = {}
        self._outdated: NodeNames = {}

    @property
    def rolling_out(self) -> bool:
        return self._stall.hopeful

    def may_skip(self, loop: CrashLoop) -> Skip:
        waits_for_readiness = self._outdated or self._changed or (self._surges and self._in_flight)
        return Skip.NO if loop.changes_readiness and waits_for_readiness else Skip.YES

    @property
    def _surges(self) -> bool:
        return bool(self.obj.max_surge.value) and not self.obj.on_delete

    def start(self) -> None:
        super().start()
        self._history.recognise(self.obj, self.pods.values(), self.cluster.reports.warn)
        self.cluster.nodes.on_change.subscribe(self._node_changed)
        self._take_template()

    def update(self, obj: DaemonSet) -> None:
        super().update(obj)
        self._backoffs.clear()
        if self._history.put(obj):
            self._spec = read_pod_spec(daemon_pods.with_tolerations(obj.template.manifest))
            self._take_template()
        self._changed.update(dict.fromkeys(self._welcomes))

    def stop(self) -> None:
        self._stall.clear()
        self.cluster.nodes.on_change.unsubscribe(self._node_changed)
        super().stop()

    def shape_on(self, node: Node) -> PodShape | None:
        """The pod that it would make for a new node, if any. Raises Refused."""
        if daemon_pods.welcome(self._spec, node) is not Welcome.RUN:
            return None
        return self.cluster.admission.admit(self._template).spec.shape

    def pod_changed(self, pod: LivePod, change: int) -> None:
        if change == PodChange.RESTARTED or (change == PodChange.BOUND and pod.id in self._targets):
            return
        # An adopted pod may have no node until it is bound.
        if change in (PodChange.ADDED, PodChange.BOUND) and (target := daemon_pods.target_of(pod)):
            self._targets[pod.id] = target
            self._on_node.setdefault(target, []).append(pod)
        name = self._targets.get(pod.id)
        if name is None:
            return
        if change == PodChange.REMOVED:
            self.readiness.forget(pod)
            del self._targets[pod.id]
            self._on_node[name].remove(pod)
        else:
            self.readiness.note(pod, adopted=change == PodChange.ADDED)
        self._review(name)

    def sync(self) -> None:
        self.settle_ownership()
        for pod in self.readiness.advance(self.cluster.clock.now_ms):
            self._changed[self._targets[pod.id]] = None
        self.wake_at(self.readiness.next_available_ms)
        self.desire(self._wanted)
        changed, self._changed = self._changed, {}
        for name in changed:
            self._manage(name)
        self._fill()
        if not self._changed:
            self._roll()

    def _take_template(self) -> None:
        manifest = daemon_pods.with_tolerations(self.obj.template.manifest)
        label = {REVISION_HASH_LABEL: self._history.latest}
        self._template = owned_template(manifest, self.obj, label)
        status = {"updateRevision": self._history.latest}
        self.cluster.store.patch_status(self.key, {"status": status})
        for node in self.cluster.nodes.running():
            self._node_changed(node)

    def _node_changed(self, node: LiveNode) -> None:
        before = self._welcomes.get(node.name)
        if node.phase is NodePhase.RUNNING:
            after = self._welcomes[node.name] = daemon_pods.welcome(self._spec, node.spec)
        else:
            after = Welcome.LEAVE
            self._welcomes.pop(node.name, None)
        if after is not before:
            self._wanted += (after is Welcome.RUN) - (before is Welcome.RUN)
            self._review(node.name)

    def _review(self, name: str) -> None:
        self._changed[name] = None
        self.wake()

    def _manage(self, name: str) -> None:
        """Delete what should not be on a node, and note what else it needs."""
        for group in (self._lacking, self._in_flight, self._outdated):
            group.pop(name, None)
        welcome, pods = self._welcomes.get(name, Welcome.LEAVE), self._on_node.get(name, [])
        new: LivePod | None = None
        old: LivePod | None = None
        for pod in pods[:]:
            if pod.terminating:
                continue
            latest = self._history.is_latest(pod)
            twin = (new if latest else old) if self._surges else new or old
            if welcome is Welcome.LEAVE or (twin is not None and not pod.finished):
                self._delete(pod)
            elif pod.finished:
                self._clear_away(pod, name)
            elif latest:
                new = pod
            else:
                old = pod
        # Only with a surge may a new pod stand beside one that is terminating.
        vacant = all(pod.terminating for pod in pods) if self._surges else not pods
        if welcome is Welcome.RUN and vacant:
            self._lacking[name] = None
        if self.obj.on_delete or not (pods or welcome is Welcome.RUN):
            return
        if self._surges:
            self._plan_surge(name, new, old, welcome)
        elif old is not None and self.readiness.is_available(old):
            self._outdated[name] = None
        elif new is None or not self.readiness.is_available(new):
            self._in_flight[name] = None
            if old is not None:
                self._delete(old)

    def _plan_surge(
        self, name: str, new: LivePod | None, old: LivePod | None, welcome: Welcome
    ) -> None:
        if old is None:
            return
        if new is not None:
            if self.readiness.is_available(new) or not old.ready:
                self._delete(old)
            else:
                self._in_flight[name] = None
        elif welcome is Welcome.RUN:
            group = self._outdated if self.readiness.is_available(old) else self._lacking
            group[name] = None

    def _fill(self) -> None:
        for name in list(islice(self._lacking, BURST)):
            if not self._create_on(name):
                return
            del self._lacking[name]
        self.clear_refusal()

    def _roll(self) -> None:
        obj, surges = self.obj, self._surges
        limit = obj.max_surge if surges else obj.max_unavailable
        allowance = max(1, limit.of(self._wanted, round_up=True))
        turns = list(islice(self._outdated, max(0, allowance - len(self._in_flight))))
        for name in turns:
            if not surges:
                self._delete(next(pod for pod in self._on_node[name] if pod.active))
            elif not self._create_on(name):
                break
        if self._outdated and not turns:
            self._stall.waiting(len(self._outdated), lambda: self._why_stuck(allowance))
        else:
            self._stall.clear()

    def _create_on(self, node_name: str) -> bool:
        name = self.new_name(f"{self.obj.meta.name}-")
        return self.create(self._template, name, daemon_pods.pinned_to(node_name)) is not None

    def _delete(self, pod: LivePod) -> None:
        self.cluster.pods.delete(pod, Cause.CONTROLLER)

    def _clear_away(self, pod: LivePod, name: str) -> None:
        """Delete a finished pod, ever more slowly if its node keeps failing them."""
        clock = self.cluster.clock
        if pod.exit_code:
            last_ms, wait_ms = self._backoffs.get(name, (clock.now_ms, 0))
            if clock.now_ms < last_ms + wait_ms:
                clock.call_at(last_ms + wait_ms, Stage.CONTROLLERS, self._review, name)
                return
            if clock.now_ms - last_ms > 2 * _LONGEST_BACKOFF_MS:
                wait_ms = 0
            wait_ms = min(2 * wait_ms or _FIRST_BACKOFF_MS, _LONGEST_BACKOFF_MS)
            self._backoffs[name] = clock.now_ms, wait_ms
            message = f"Found failed daemon pod {pod.key} on node {name}, will try to kill it"
            self.event("FailedDaemonPod", message, warning=True)
        self._delete(pod)

    def _why_stuck(self, allowance: int) -> str:
        field = "maxSurge" if self._surges else "maxUnavailable"
        text = (
            f"It has yet to update {counted(len(self._outdated), 'node')}, but {field} is "
            f"{allowance} and it waits for {counted(len(self._in_flight), 'other')}."
        )
        if pods := self._on_node.get(next(iter(self._in_flight))):
            return f"{text} {why_not_ready(self.cluster, pods[-1])}"
        return f"{text} The API server refuses its pods."
