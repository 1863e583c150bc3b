"""What every controller is: one instance per object, woken by the changes that concern it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypeVar

from simulation.cluster.clock import Phase, Timer
from simulation.cluster.live import LivePod
from simulation.journal import Cause
from simulation.model.errors import SimulationError
from simulation.model.objects import ApiObject
from simulation.model.times import format_duration

if TYPE_CHECKING:
    from simulation.cluster.cluster import Cluster

ObjectT = TypeVar("ObjectT", bound=ApiObject)

# A rollout with no delays takes a few rounds for each replica, all at one instant.
_MOST_SYNCS_AT_ONE_INSTANT = 1_000_000


class Controller(Generic[ObjectT]):
    """The store calls `start`, `update` and `stop`. `sync` runs after `wake`."""

    def __init__(self, cluster: Cluster, obj: ObjectT) -> None:
        self.cluster = cluster
        self.obj = obj
        self.key = obj.meta.key
        self.stopped = False
        self._woken = False
        self._alarm: Timer | None = None
        self._alarm_ms: int | None = None
        self._synced_ms = -1
        self._syncs = 0

    @property
    def rolling_out(self) -> bool:
        """Whether it has a rollout that is neither complete nor stuck."""
        return False

    def start(self) -> None:
        self.wake()

    def update(self, obj: ObjectT) -> None:
        self.obj = obj
        self.wake()

    def stop(self) -> None:
        """The object was deleted."""
        self.stopped = True
        self.wake_at(None)

    def sync(self) -> None:
        """Bring the cluster a step nearer to what the object asks for."""

    def wake(self) -> None:
        """Sync at this instant, once, however often this is called before then."""
        if not self._woken:
            self._woken = True
            clock = self.cluster.clock
            clock.call_at(clock.now_ms, Phase.CONTROLLERS, Controller._run, self)

    def wake_at(self, at_ms: int | None) -> None:
        """Set the controller's one alarm, in place of any before it."""
        if at_ms == self._alarm_ms:
            return
        clock = self.cluster.clock
        clock.cancel(self._alarm)
        self._alarm_ms = at_ms
        if at_ms is not None:
            self._alarm = clock.call_at(at_ms, Phase.CONTROLLERS, Controller._ring, self)

    def _ring(self) -> None:
        self._alarm_ms = None
        self.wake()

    def _run(self) -> None:
        self._woken = False
        if self.stopped:
            return
        now_ms = self.cluster.clock.now_ms
        self._syncs = self._syncs + 1 if now_ms == self._synced_ms else 1
        self._synced_ms = now_ms
        if self._syncs > _MOST_SYNCS_AT_ONE_INSTANT:
            raise SimulationError(
                f"{self.key} keeps acting at {format_duration(now_ms)} without time passing"
            )
        self.sync()


class OwningController(Controller[ObjectT]):
    """A controller of pods. `Pods` keeps `pods` equal to those of its own that are not gone."""

    # Whether its pods are meant to stay ready, so that it has an availability.
    keeps_pods_ready = False
    # Whether it makes another pod for one that is cut short.
    replaces_pods = True
    # Whether it makes only so many pods, so that a run without `until` waits for their exits.
    one_off = False
    # Whether it must be told that a pod has been added or bound, or is running.
    hears_starts = True

    def __init__(self, cluster: Cluster, obj: ObjectT) -> None:
        super().__init__(cluster, obj)
        self.pods: dict[int, LivePod] = {}

    @property
    def workload(self) -> str:
        """The key of the top-level object that its pods are counted under."""
        return self.key

    @property
    def at_rest(self) -> bool:
        """Whether nothing that it does or reports depends on which of its pods are ready."""
        return not self.keeps_pods_ready

    @property
    def longest_unheard_loop_ms(self) -> int:
        """While not at rest, the longest crash loop whose turns it can do without hearing of."""
        return 0

    def replaces(self, pod: LivePod) -> bool:
        """Whether this pod, which has just been cut short, is made up for and so not lost."""
        return self.replaces_pods

    def pod_changed(self, pod: LivePod, change: int) -> None:
        self.wake()

    def stop(self) -> None:
        super().stop()
        for pod in list(self.pods.values()):
            self.cluster.pods.delete(pod, Cause.DELETED)


PodOwner = OwningController[Any]
