"""Runs scheduling cycles. The cluster reports its changes here, and gets decisions back."""

from collections.abc import Callable, Iterable

from simulation.model.nodes import Node
from simulation.model.objects import ApiObject
from simulation.model.pod_groups import PodGroup
from simulation.model.pod_mix import PodMix
from simulation.model.pods import Pod
from simulation.model.randomness import random_stream
from simulation.model.scenario import Settings
from simulation.model.scheduler_config import SchedulerConfig
from simulation.model.shapes import PodShape
from simulation.model.storage import PersistentVolume, VolumeClaim
from simulation.model.workloads import Job
from simulation.scheduler.catalogue import scheduler_named
from simulation.scheduler.decisions import Placed, Unplaced
from simulation.scheduler.dry_run import DryRun
from simulation.scheduler.failures import Failure, Preemption
from simulation.scheduler.framework.kube import KubeScheduler
from simulation.scheduler.gangs.members import Gang, Gangs
from simulation.scheduler.gangs.placing import GangPlacer
from simulation.scheduler.held import HeldPods, Hold
from simulation.scheduler.interfaces import Budgets, Choice, Context
from simulation.scheduler.nominations import Nominations
from simulation.scheduler.policy import Policy
from simulation.scheduler.queue.base import Entry, Queue
from simulation.scheduler.queue.default import DefaultQueue
from simulation.scheduler.queue.strict import StrictQueue
from simulation.scheduler.state.cache import Cache
from simulation.scheduler.state.images import with_tag
from simulation.scheduler.state.node_info import NodeInfo
from simulation.scheduler.state.objects import claim_key, claim_keys

_CYCLES_PER_TRIM = 128


class Dispatcher:
    """Owns the cache, the queue and the run's scheduler.

    While it is `idle`, it has no pod to try or report, and `attempt` need not be called. `budgets`
    gives each PodDisruptionBudget with the disruptions that it allows now. With `binds_at_once`, a
    placed pod counts as bound without `confirm`, unless it has volumes to bind.
    """

    def __init__(
        self,
        settings: Settings,
        config: SchedulerConfig | None,
        *,
        budgets: Budgets = tuple,
        warn: Callable[[str], None] = lambda _: None,
        assume: Callable[[str, str], None] = lambda name, text: None,
        pod_mix: PodMix | None = None,
        binds_at_once: bool = False,
    ) -> None:
        config = config or SchedulerConfig()
        random = random_stream(settings.seed, "scheduler")
        mix = pod_mix or {}
        context = Context(random=random, pod_mix=mix, config=config, budgets=budgets, warn=warn)
        self.cache = Cache()
        self.policy = Policy(scheduler_named(settings.scheduler), context, self.cache)
        self.name = self.policy.scheduler.name
        order = self.policy.queue_key(settings.queue)
        self._queue: Queue = (
            DefaultQueue(order, config, self.cache, by_arrival=self.policy.order is None)
            if settings.queue == "default"
            else StrictQueue(order, config)
        )
        self._held = HeldPods(self._queue)
        self._nominations = Nominations(self.cache, self._queue)
        self._binds_at_once = binds_at_once
        self._cycles = 0
        self._assume = assume
        self.idle = True
        # A pod that finds the dispatcher idle skips the queue, unless it fails or another comes.
        self.only_pod: Pod | None = None
        self.gangs = Gangs(self._queue.retry)
        self._gang_placer = GangPlacer(self.policy, self.cache, self._nominations.end)

    def expect(self, pod_count: int) -> None:
        """Say about how many pods the run will place. This affects only speed."""
        if isinstance(self.policy.scheduler, KubeScheduler):
            self.policy.scheduler.expect(pod_count)

    def warm_up(self, shapes: Iterable[PodShape] = ()) -> None:
        """Build now what the first cycles of these would. This too affects only speed."""
        self.cache.snapshot()
        self.cache.pod_index.shape_index()
        if isinstance(self.policy.scheduler, KubeScheduler):
            self.policy.scheduler.warm_up(shapes, self.cache)

    def put_node(self, node: Node) -> None:
        if self.cache.put_node(node):
            self._wake()

    def remove_node(self, name: str) -> None:
        """Remove its bound pods first. Pods assumed on it are forgotten when binding fails."""
        self._nominations.node_removed(self.cache.nodes[name])
        self.cache.remove_node(name)
        self._wake()

    def add_image(self, node_name: str, image: str, size_bytes: int) -> None:
        self.cache.add_image(node_name, with_tag(image), size_bytes)

    def put_object(self, obj: ApiObject) -> None:
        self._set_object(obj, exists=True)

    def remove_object(self, obj: ApiObject) -> None:
        self._set_object(obj, exists=False)

    @property
    def has_waiting_pods(self) -> bool:
        return self._queue.has_waiting_pods

    def enqueue(self, pod: Pod) -> None:
        shape = pod.shape
        may_be_held = shape.gates or shape.scheduler_name not in self.policy.scheduler_names
        if may_be_held and (hold := self._hold(shape)):
            self._queue_only_pod()
            self._held.add(pod, hold)
        elif self.idle and self.policy.order is None and not shape.pod_group:
            self.only_pod = pod
        else:
            self._queue_only_pod()
            self._queue.add(pod)
            if shape.pod_group:
                self._join_gang(pod, placed=False)
        self.idle = False

    def add_pod(self, pod: Pod) -> None:
        """Count a pod that was bound without a scheduler."""
        assert pod.node_name is not None
        info = self.cache.add_pod(pod, pod.node_name)
        self._join_gang(pod, placed=True)
        if self._queue.has_waiting_pods:
            self._queue.pod_changed(info, pod.shape)

    def confirm(self, pod: Pod) -> None:
        if self.cache.node_of(pod):
            self.cache.confirm(pod)
        else:
            # Its node was removed, and another of the same name joined before the binding.
            self.add_pod(pod)
        if pod.shape.claims:
            self.cache.storage.forget(pod)

    def forget(self, pod: Pod, now_ms: int) -> None:
        self._release(pod, self.cache.forget(pod))
        self._queue_only_pod()
        self._queue.add_after_error(pod, now_ms)
        self._join_gang(pod, placed=False)
        self.idle = False

    def update_pod(self, pod: Pod, old_shape: PodShape) -> None:
        self._queue_only_pod()
        if pod.shape.pod_group != old_shape.pod_group and pod not in self._held.holds:
            self.gangs.remove(pod)
            self._join_gang(pod, placed=pod not in self._queue.items)
        if self.cache.node_of(pod, old_shape):
            info = self.cache.update_pod(pod, old_shape)
            self._nominations.freed(info, old_shape)
            if self._queue.has_waiting_pods:
                self._queue.pod_changed(info, pod.shape)
        elif pod in self._held.holds:
            self.remove_pod(pod)
            self.enqueue(pod)
        elif pod in self._queue.items:
            if nominated := self.cache.unnominate(pod):
                self.cache.nominate(pod, nominated)
                self._nominations.freed(nominated, old_shape)
            self._queue.retry(pod)

    def mark_terminating(self, pod: Pod) -> None:
        info = self.cache.mark_terminating(pod)
        self.gangs.remove(pod)
        if self._queue.has_waiting_pods:
            self._queue.pod_changed(info, pod.shape)

    def remove_pod(self, pod: Pod) -> None:
        """Remove a pod, whether it is pending, assumed or bound."""
        info = self.cache.remove_pod(pod)
        if info is None:
            self._queue_only_pod()
            self._queue.remove(pod)
            self._held.remove(pod)
            info = self.cache.unnominate(pod)
        if pod.shape.pod_group:
            self.gangs.remove(pod)
        if not self.idle or pod.shape.claims:
            self._release(pod, info)

    def attempt(self, now_ms: int) -> Placed | Unplaced | None:
        """Run one scheduling cycle. `None` if no pod is ready to be tried."""
        if self.only_pod is not None:
            return self.attempt_only_pod(self.only_pod, now_ms)
        cache, queue = self.cache, self._queue
        if self._held.unreported:
            return self._held.report()
        if not queue.items:
            self.idle = True
            return None
        self._catch_up()
        if (entry := queue.pop(now_ms)) is None:
            return self._held.report_held_up()
        pod = entry.pod
        self._cycles += 1
        if self._cycles % _CYCLES_PER_TRIM == 0:
            cache.trim()
        if pod.shape.pod_group and (gang := self.gangs.short_gang_of(pod)):
            return self._attempt_gang(entry, gang, now_ms)
        choice = self.policy.schedule(pod, cache.table, cache)
        if not isinstance(choice, Choice):
            return self._fail(entry, choice, now_ms)
        self._place_queued(pod, choice)
        return ((pod, choice),)

    def attempt_only_pod(self, pod: Pod, now_ms: int) -> Placed | Unplaced:
        """`attempt`, given the `only_pod`."""
        cache = self.cache
        if cache.stale or self._nominations.to_check:
            self._catch_up()
        self._cycles += 1
        if not self._cycles % _CYCLES_PER_TRIM:
            cache.trim()
        choice = self.policy.schedule(pod, cache.table, cache)
        if isinstance(choice, Choice):
            self.only_pod, self.idle = None, True
            self._place(pod, choice)
            return ((pod, choice),)
        self._queue_only_pod()
        entry = self._queue.pop(now_ms)
        assert entry is not None
        return self._fail(entry, choice, now_ms)

    def next_attempt_ms(self) -> int | None:
        """When `attempt` will next have something to do, if nothing else happens first."""
        return self._queue.next_attempt_ms()

    def dry_run(self) -> DryRun:
        return DryRun(self.policy.filters, self.cache)

    def _hold(self, shape: PodShape) -> Hold | None:
        hold = self.policy.hold(shape)
        if hold is None and (text := self.policy.assumption_about(shape)):
            self._assume("gang schedulers", text)
        return hold

    def _queue_only_pod(self) -> None:
        if self.only_pod is not None:
            self._queue.add(self.only_pod)
            self.only_pod = None

    def _catch_up(self) -> None:
        if self.cache.stale:
            self.cache.snapshot()
        if self._nominations.to_check:
            self._nominations.check()

    def _place_queued(self, pod: Pod, choice: Choice) -> None:
        self._queue.remove(pod)
        if self.cache.nominated and (nominated := self.cache.unnominate(pod)):
            self._nominations.freed(nominated, pod.shape)
        if pod.shape.pod_group:
            self._join_gang(pod, placed=True)
        self._place(pod, choice)

    def _place(self, pod: Pod, choice: Choice) -> None:
        cache = self.cache
        pod.gpu_devices = choice.gpu_devices
        if self._binds_at_once and not choice.volumes:
            info = cache.add_pod(pod, choice.node_name)
        else:
            info = cache.assume(pod, choice.node_name)
            if choice.volumes:
                cache.storage.assume(pod, choice.node_name, choice.volumes)
        if self._queue.has_waiting_pods:
            self._queue.pod_changed(info, pod.shape)

    def _fail(self, entry: Entry, failure: Failure, now_ms: int) -> Unplaced:
        pod, preemption = entry.pod, failure.preemption
        wanted = {pod: preemption} if isinstance(preemption, Preemption) else {}
        return self._nominations.requeue(entry, self.policy.group_key(pod), failure, wanted, now_ms)

    def _attempt_gang(self, entry: Entry, gang: Gang, now_ms: int) -> Placed | Unplaced:
        """A gang's pods wait as one group, so whichever comes up in the queue stands for all."""
        trial = self._gang_placer.decide(gang)
        if isinstance(trial, Failure):
            return self._nominations.requeue(entry, gang, trial, {}, now_ms)
        decision: Placed | Unplaced
        if trial.victims:
            gang.victims = [victim for each in trial.victims.values() for victim in each]
            wanted = {
                pod: Preemption(self.cache.nodes[choice.node_name], trial.victims.get(pod, ()))
                for pod, choice in trial.choices.items()
            }
            failure = self._gang_placer.wait_for_victims(gang)
            decision = self._nominations.requeue(entry, gang, failure, wanted, now_ms)
        else:
            decision = tuple(trial.choices.items())
            for pod, choice in decision:
                self._place_queued(pod, choice)
        self.gangs.retry_all(gang)
        return decision

    def _join_gang(self, pod: Pod, *, placed: bool) -> None:
        if pod.shape.pod_group and self.policy.keeps_gangs(pod.shape) and not pod.terminating:
            self.gangs.add(pod, placed=placed)

    def _release(self, pod: Pod, info: NodeInfo | None) -> None:
        if info is not None and (self._queue.has_waiting_pods or info.nominees):
            self._nominations.freed(info, pod.shape)
        if pod.shape.claims and self.cache.storage.forget(pod):
            self._wake(_has_volumes)

    def _set_object(self, obj: ApiObject, *, exists: bool) -> None:
        if isinstance(obj, Job):
            return  # No plugin reads one, and there may be very many.
        if self.cache.storage.set(obj, exists=exists):
            key = claim_key(obj) if isinstance(obj, VolumeClaim) else None
            if isinstance(obj, PersistentVolume):
                key = obj.claim
            # A gang is tried by one of its pods, which need not be the one with the volumes.
            self._wake(
                lambda pod: (
                    bool(pod.shape.pod_group)
                    or (key in claim_keys(pod) if key else _has_volumes(pod))
                )
            )
        elif isinstance(obj, PodGroup):
            self.gangs.set_group(obj, exists=exists)
        elif self.cache.set_object(obj, exists=exists):
            self._wake()

    def _wake(self, concerned: Callable[[Pod], bool] | None = None) -> None:
        if self._queue.has_waiting_pods:
            self._queue.wake(concerned)


def _has_volumes(pod: Pod) -> bool:
    return bool(pod.shape.claims or pod.shape.disks)
