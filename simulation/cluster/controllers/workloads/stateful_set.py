"""StatefulSets: numbered pods that keep their names and their claims."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from heapq import heapify, heappop, heappush
from itertools import count

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.workloads.base import BURST, SelectingController
from simulation.cluster.controllers.workloads.controller_revisions import (
    ControllerRevisions,
    revision_of,
)
from simulation.cluster.controllers.workloads.rollouts import Rollouts, RolloutState
from simulation.cluster.controllers.workloads.stalls import StallWatch, why_not_ready
from simulation.cluster.controllers.workloads.stateful_pods import StatefulPods
from simulation.cluster.controllers.workloads.templates import REVISION_HASH_LABEL, owned_template
from simulation.cluster.core import Cluster, LivePod, PodChange
from simulation.cluster.core.skipping import CrashLoop, Skip
from simulation.loading.fields import dig
from simulation.model.pods import PodTemplate
from simulation.model.workloads import StatefulSet


class StatefulSetController(SelectingController[StatefulSet]):
    source = "statefulset-controller"

    def __init__(self, cluster: Cluster, obj: StatefulSet) -> None:
        super().__init__(cluster, obj)
        self._identities = StatefulPods(self)
        self._revisions = ControllerRevisions(f"{obj.meta.name}-")
        self._revisions.put(obj)
        self._stall = StallWatch(self)
        self._rollouts = Rollouts(self, self._rollout_state)
        self._by_ordinal: dict[int, LivePod] = {}
        self._wanted = range(0)
        self._missing: list[int] = []  # A heap.
        self._outdated: list[int] = []  # A heap of negated ordinals, with stale entries.
        self._surplus: list[int] = []  # Sorted.
        self._unavailable: set[int] = set()
        self._finished: set[int] = set()
        self._latest = self._current = obj.template

    @property
    def rolling_out(self) -> bool:
        return self._stall.is_waiting

    @property
    def _is_complete(self) -> bool:
        return not (self._missing or self._outdated or self._surplus) and (
            self._current is self._latest
        )

    def may_skip(self, loop: CrashLoop) -> Skip:
        waits_for_readiness = self._rollouts.current or not self._is_complete
        return Skip.NO if loop.changes_readiness and waits_for_readiness else Skip.YES

    def start(self) -> None:
        super().start()
        self._revisions.match_dumped_pods(self.obj, self.pods.values(), self.cluster)
        self._latest = self._current = self._new_template()
        # Below the partition, a pod comes back with the template from before the rollout.
        label = str(dig(self.obj.manifest, "status").get("currentRevision"))
        if label != self._revisions.latest and (old := self._revisions.dumped_templates.get(label)):
            self._current = owned_template(old.manifest, self.obj, {REVISION_HASH_LABEL: label})
        self._reclassify_pods()
        for ordinal, pod in self._by_ordinal.items():
            self._identities.claim_for_adopted(ordinal, pod)

    def update(self, obj: StatefulSet) -> None:
        super().update(obj)
        if self._revisions.put(obj):
            self._latest = self._new_template()
        self._reclassify_pods()

    def stop(self) -> None:
        self._rollouts.end(finished=False)
        self._stall.clear()
        super().stop()
        self._identities.delete_claims_except(self._by_ordinal)

    def may_adopt(self, pod: LivePod) -> bool:
        return self._identities.ordinal(pod) is not None

    def pod_changed(self, pod: LivePod, change: int) -> None:
        if change in (PodChange.BOUND, PodChange.RESTARTED):
            return
        ordinal = self._identities.ordinal(pod)
        if ordinal is None:
            return
        if change == PodChange.REMOVED:
            self._member_left(ordinal, pod)
        else:
            self.readiness.note(pod, adopted=change == PodChange.ADDED)
            self._by_ordinal[ordinal] = pod
            self._classify(ordinal, pod)
            if change == PodChange.ADDED and ordinal not in self._wanted:
                insort(self._surplus, ordinal)
            elif change == PodChange.ADDED and self._needs_update(ordinal):
                heappush(self._outdated, -ordinal)
        self.wake()

    def sync(self) -> None:
        self.adopt_and_release()
        for pod in self.readiness.advance(self.cluster.clock.now_ms):
            self.pod_changed(pod, PodChange.READINESS)
        self.wake_at(self.readiness.next_available_ms)
        if not self.obj.on_delete:
            self._rollouts.synced(self._latest, has_old_pods=bool(self._outdated))
        awaited = self._step_in_parallel() if self.obj.parallel else self._step_in_order()
        if not self._missing:
            self.clear_refusal()
        if awaited is None or awaited.gone or self._has_nothing_to_do(awaited):
            self._stall.clear()
        else:
            self._stall.waiting(awaited.id, lambda: self._why_stuck(awaited))
        self._publish()

    def extra_pods(self) -> Iterator[LivePod]:
        """The members that it lacks and then further ones, without waiting for any to be ready.

        It stops keeping its count, for good.
        """
        self.stopped = True
        for ordinal in count(self.obj.first_ordinal):
            if ordinal not in self._by_ordinal:
                template = self._current if self._keeps_current(ordinal) else self._latest
                if not self._identities.create(ordinal, template):
                    raise Refused(str(self.refusal))
                yield self._by_ordinal[ordinal]

    def _rollout_state(self) -> RolloutState:
        steps_left = len(self._outdated) + len(self._unavailable) + len(self._missing)
        unavailable = (self._by_ordinal[each] for each in self._unavailable)
        return RolloutState(steps_left, unavailable, self.refusal)

    def _has_nothing_to_do(self, awaited: LivePod) -> bool:
        return self._is_complete and not awaited.terminating

    def _step_in_order(self) -> LivePod | None:
        """Do the one next thing, or give the pod that has to be waited for."""
        wanted, missing = self._wanted, self._next_missing()
        first = min((each for each in self._unavailable if each in wanted), default=None)
        if missing is not None and (first is None or missing < first):
            self._create_next()
            return None
        if first is not None:
            pod = self._by_ordinal[first]
            if pod.finished:
                self.delete(pod)
            return pod
        if not self._surplus:
            return self._update_next()
        last = self._surplus[-1]
        if last in self._unavailable and last != min(self._unavailable):
            return self._by_ordinal[min(self._unavailable)]
        pod = self._by_ordinal[last]
        self.delete(pod)
        return pod

    def _step_in_parallel(self) -> LivePod | None:
        for ordinal in sorted(self._finished):
            self.delete(self._by_ordinal[ordinal])
        for _ in range(BURST):
            if self._next_missing() is None:
                break
            if not self._create_next():
                return None
        if self._missing:
            return None
        while self._surplus:
            self.delete(self._by_ordinal[self._surplus.pop()])
        return self._update_next()

    def _update_next(self) -> LivePod | None:
        """Replace the highest outdated pod, once all above it are available."""
        outdated = self._outdated
        while outdated and not self._needs_update(-outdated[0]):
            heappop(outdated)
        if not outdated:
            return None
        ordinal = -outdated[0]
        for other in self._unavailable:
            if ordinal < other < self._wanted.stop:
                return self._by_ordinal[other]
        pod = self._by_ordinal[ordinal]
        self.delete(pod)
        return pod

    def _next_missing(self) -> int | None:
        while self._missing and self._missing[0] in self._by_ordinal:
            heappop(self._missing)
        return self._missing[0] if self._missing else None

    def _create_next(self) -> bool:
        ordinal = self._missing[0]
        template = self._current if self._keeps_current(ordinal) else self._latest
        if not self._identities.create(ordinal, template):
            return False
        self._next_missing()
        self.clear_refusal()
        return True

    def _keeps_current(self, ordinal: int) -> bool:
        """Whether a pod that is made again gets the revision from before the update."""
        obj, position = self.obj, ordinal - self._wanted.start
        if obj.on_delete or self._current is self._latest:
            return False
        strategy = obj.manifest["spec"].get("updateStrategy") or {}
        if strategy.get("type") and "rollingUpdate" not in strategy:
            # Such a strategy gets no default partition. Upstream then counts the old pods instead.
            label = self._current.labels[REVISION_HASH_LABEL]
            return position < sum(revision_of(p) == label and p.active for p in self.pods.values())
        return position < obj.partition

    def _needs_update(self, ordinal: int) -> bool:
        pod = self._by_ordinal.get(ordinal)
        return (
            pod is not None
            and not self.obj.on_delete
            and self._wanted.start + self.obj.partition <= ordinal < self._wanted.stop
            and not self._revisions.is_latest(pod)
        )

    def _classify(self, ordinal: int, pod: LivePod) -> None:
        if self.readiness.is_available(pod):
            self._unavailable.discard(ordinal)
        else:
            self._unavailable.add(ordinal)
        if pod.finished:
            self._finished.add(ordinal)

    def _member_left(self, ordinal: int, pod: LivePod) -> None:
        self.readiness.forget(pod)
        self._by_ordinal.pop(ordinal, None)
        position = bisect_left(self._surplus, ordinal)
        if self._surplus[position : position + 1] == [ordinal]:
            del self._surplus[position]
        self._unavailable.discard(ordinal)
        self._finished.discard(ordinal)
        obj = self.obj
        if self.stopped:
            if obj.delete_claims_when_deleted:
                self._identities.delete_claims(ordinal)
        elif ordinal in self._wanted:
            heappush(self._missing, ordinal)
        elif obj.delete_claims_when_scaled and pod.gone:
            self._identities.delete_claims(ordinal)

    def _reclassify_pods(self) -> None:
        """Work out which pods are missing, surplus or outdated, after the object has changed."""
        obj, members = self.obj, self._by_ordinal
        replicas = 1 if obj.replicas is None else obj.replicas
        self.record_desired(replicas)
        self._wanted = range(obj.first_ordinal, obj.first_ordinal + replicas)
        self._missing = [each for each in self._wanted if each not in members]
        self._surplus = sorted(each for each in members if each not in self._wanted)
        self._outdated = [-each for each in members if self._needs_update(each)]
        heapify(self._outdated)
        for ordinal in members:
            self._identities.apply_retention(ordinal)

    def _new_template(self) -> PodTemplate:
        label = {REVISION_HASH_LABEL: self._revisions.latest}
        return owned_template(self.obj.template.manifest, self.obj, label)

    def _publish(self) -> None:
        if (
            self._current is not self._latest
            and not (self._missing or self._outdated or self.obj.on_delete)
            and len(self.readiness.ready) >= len(self._wanted)
            and all(map(self._revisions.is_latest, self.pods.values()))
        ):
            self._current = self._latest
        current = self._current.labels[REVISION_HASH_LABEL]
        status = {"currentRevision": current, "updateRevision": self._revisions.latest}
        self.cluster.store.patch_status(self.key, {"status": status})

    def _why_stuck(self, pod: LivePod) -> str:
        text = f"It changes one pod at a time, and waits for {pod.name}. "
        text += why_not_ready(self.cluster, pod)
        if pod.terminating:
            return f"{text} It is not replaced until it has gone."
        if not self._revisions.is_latest(pod):
            return f"{text} That pod gets the latest template only if it is deleted."
        return text
