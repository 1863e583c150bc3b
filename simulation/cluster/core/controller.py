"""The base of per-object controllers: one instance for each object, woken by what concerns it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, TypeVar

from simulation.cluster.core.clock import Stage, Timer
from simulation.cluster.core.live import LivePod, PodOwner, PodWatcher
from simulation.cluster.core.skipping import SkipRule, skip_never
from simulation.journal import Cause
from simulation.model.errors import SimulationError
from simulation.model.objects import ApiObject
from simulation.model.selectors import Selector
from simulation.model.times import format_duration

if TYPE_CHECKING:
    from simulation.cluster.core.cluster import Cluster

ObjectT = TypeVar("ObjectT", bound=ApiObject)

# A rollout with no delays takes a few rounds for each replica, all at one instant.
_MOST_SYNCS_AT_ONE_INSTANT = 1_000_000


class Controller(Generic[ObjectT]):
    """The store makes one for each object of a `Kind` that names it as its `controller`.

    The store calls `start`, `update` and `stop`. `sync` runs after `wake`.
    """

    # Past 30 attributes that are not slots, each Job's controller would take 1.6 KB more.
    __slots__ = (
        *("_alarm", "_alarm_ms", "_synced_ms", "_syncs", "_watch", "_woken"),
        *("cluster", "key", "obj", "stopped"),
    )

    source = ""  # The component that its events come from.

    def __init__(self, cluster: Cluster, obj: ObjectT) -> None:
        self.cluster = cluster
        self.obj = obj
        self.key = obj.meta.key
        self.stopped = False
        self._woken = False
        # An Alarm would refer back to it, and keep a deleted Job until Python collects cycles.
        self._alarm: Timer | None = None
        self._alarm_ms: int | None = None
        self._watch: tuple[str, Selector, PodWatcher] | None = None
        self._synced_ms = -1
        self._syncs = 0

    @property
    def rolling_out(self) -> bool:
        """Whether it has a rollout that is neither complete nor stuck."""
        return False

    @property
    def is_busy(self) -> bool:
        """Whether it will act soon even if nothing changes, so that the cluster is not settled.

        This is asked after each sync. For anything else, add to the cluster's `busy_checks`.
        """
        return False

    def start(self) -> None:
        self.wake()

    def update(self, obj: ObjectT) -> None:
        self.obj = obj
        self.wake()

    def stop(self) -> None:
        """The object was deleted."""
        self.stopped = True
        self.cluster.busy_controllers.discard(self.key)
        self.wake_at(None)
        self._unwatch_pods()

    def sync(self) -> None:
        """Bring the cluster a step nearer to what the object asks for."""

    def wake(self) -> None:
        """Sync at this instant, once, however often this is called before then."""
        if not (self._woken or self.stopped):
            self._woken = True
            clock = self.cluster.clock
            clock.call_at(clock.now_ms, Stage.CONTROLLERS, Controller._run, self)

    def wake_at(self, at_ms: int | None) -> None:
        """Sync then, in place of any time that it asked for before. `None` is never."""
        if at_ms != self._alarm_ms:
            clock, self._alarm_ms = self.cluster.clock, at_ms
            clock.cancel(self._alarm)
            if at_ms is not None:
                self._alarm = clock.call_at(at_ms, Stage.CONTROLLERS, Controller._ring, self)

    def watch_pods(
        self, selector: Selector | None, watcher: PodWatcher, skip: SkipRule = skip_never
    ) -> list[LivePod]:
        """List the matching pods of its namespace, and watch them until the next call or `stop`."""
        self._unwatch_pods()
        if selector is None:
            return []
        self._watch = self.obj.meta.namespace, selector, watcher
        self.cluster.informer.watch(*self._watch, skip)
        return self.cluster.informer.pods(self.obj.meta.namespace, selector)

    def event(self, reason: str, message: str, *, warning: bool = False) -> None:
        self.cluster.reports.event(self.key, reason, message, source=self.source, warning=warning)

    def _unwatch_pods(self) -> None:
        if self._watch is not None:
            self.cluster.informer.unwatch(*self._watch)
            self._watch = None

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
        if self.is_busy and not self.stopped:
            self.cluster.busy_controllers.add(self.key)
        else:
            self.cluster.busy_controllers.discard(self.key)


class OwningController(Controller[ObjectT], PodOwner):
    """A controller that makes pods, which are deleted with its object."""

    def __init__(self, cluster: Cluster, obj: ObjectT) -> None:
        super().__init__(cluster, obj)
        self.pods = {}

    def stop(self) -> None:
        super().stop()
        for pod in list(self.pods.values()):
            self.cluster.pods.delete(pod, Cause.DELETED)
