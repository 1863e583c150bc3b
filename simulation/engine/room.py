"""Gives a workload one replica after another at a run's last instant, until one does not fit.

No time passes, so nothing that would happen later takes room or frees it.
"""

from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice

from simulation.cluster.admission import Refused
from simulation.cluster.controllers.workloads.deployment import DeploymentController
from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.controllers.workloads.stateful_set import StatefulSetController
from simulation.cluster.core import Cluster, LivePod
from simulation.journal import Cause, RowKind
from simulation.model.pods import Pod
from simulation.model.room import ROOM_MARK, Room

_Scalable = DeploymentController | ReplicaSetController | StatefulSetController

_MOST_TRIED = 131_072
_BATCH = 128
_KUBELET_REFUSAL = "the node that it is sent to has no room, and refuses it"


class RoomSearch:
    def __init__(self, cluster: Cluster, key: str) -> None:
        self._cluster = cluster
        self._key = key
        self._room = Room(
            replicas=None,
            placed=0,
            waiting=0,
            more=0,
            refused=None,
            message=None,
            preempts=False,
            obstacles=[],
        )

    def steps(self) -> Iterator[bool]:
        """Each step is a little work. After the last, the journal has what was found."""
        cluster, key = self._cluster, self._key
        controller = cluster.store.controllers.get(key)
        if isinstance(controller, _Scalable):
            yield from self._search(controller)
        else:
            cluster.reports.warn(f"headroomOf did nothing: at the end, nothing scalable is {key}")
        text = f"headroom of {key}: {self._room['more']:,} more"
        mark = {"action": ROOM_MARK, "text": text, "objects": [key], "room": self._room}
        cluster.reports.record_for_run(RowKind.MARK, mark)

    def _search(self, controller: _Scalable) -> Iterator[bool]:
        cluster, room, obj = self._cluster, self._room, controller.obj
        replicas = room["replicas"] = 1 if obj.replicas is None else obj.replicas
        cluster.binder.unthrottle()
        yield from self._schedule()
        # A StatefulSet's member that is on its way out comes back in its own place.
        keeps_places = isinstance(controller, StatefulSetController)
        own = [
            pod
            for pod in cluster.pods.by_key.values()
            if pod.owner and pod.owner.workload == self._key and (pod.active or keeps_places)
        ]
        waiting = [pod for pod in own if pod.active and not self._has_place(pod)]
        room["placed"], room["waiting"] = len(own) - len(waiting), len(waiting)
        if waiting:
            self._examine(waiting[0])
            return
        # Replicas that it has yet to make come first. A rollout's surge is not headroom.
        more = len(own) - replicas if keeps_places else min(len(own) - replicas, 0)
        most = min(_MOST_TRIED - more, cluster.limits.pods - cluster.pods.created)
        try:
            for pod in islice(controller.extra_pods(), most):
                if not (yield from self._place(pod)):
                    break
                more += 1
        except Refused as refusal:
            room["refused"] = str(refusal)
            # Lifting a quota does not help if the nodes are full too.
            with suppress(Refused):
                shape = cluster.admission.admit(controller.obj.template).spec.shape
                self._examine(Pod(cluster.pods.created, obj.meta.name, shape))
        room["more"], room["placed"] = max(more, 0), max(room["placed"], replicas + min(more, 0))

    def _place(self, pod: LivePod) -> Generator[bool, None, bool]:
        cluster, binder, clock = self._cluster, self._cluster.binder, self._cluster.clock
        # Its claims may have to be provisioned first.
        while pod.shape.claims and clock.run(_BATCH, cluster.dispatcher, lambda: False) == _BATCH:
            yield True
        # It is examined as soon as it fails, before any victims of its preemption are deleted.
        binder.on_unschedulable[self._key] = lambda: self._examine(pod)
        yield from self._schedule()
        if pod.cause is Cause.REFUSED:
            self._room["message"] = _KUBELET_REFUSAL
        elif self._room["message"] is None and not self._has_place(pod):
            self._room["message"] = "it gets no node"
        return self._room["message"] is None

    def _schedule(self) -> Iterator[bool]:
        while True:
            cycles = self._cluster.binder.schedule(_BATCH)
            yield True
            if cycles < _BATCH:
                return

    def _has_place(self, pod: LivePod) -> bool:
        return self._cluster.dispatcher.cache.node_of(pod) is not None

    def _examine(self, pod: Pod) -> None:
        """Note all that keeps this pod off the nodes."""
        cluster, room = self._cluster, self._room
        policy, cache = cluster.dispatcher.policy, cluster.dispatcher.cache
        if hold := policy.hold(pod.shape):
            room["message"] = hold[0]
            return
        found = policy.examine(pod, cache.snapshot(), None)
        if found is not None and found.failure is not None:
            room["message"], room["preempts"] = found.failure.message, pod in cache.nominated
            by_row = found.diagnosis.obstacles_by_row().values()
            counts = Counter(tuple(each.reason for each in own) for own in by_row)
            room["obstacles"] = [(list(reasons), nodes) for reasons, nodes in counts.items()]
        elif isinstance(pod, LivePod):
            room["message"] = cluster.binder.wait_message(pod) or "it gets no node"
