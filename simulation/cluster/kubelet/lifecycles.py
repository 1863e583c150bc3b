"""What the pods of one blueprint will do on a node, worked out once for them all."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass

from simulation.cluster.core import Blueprint, Cluster, LivePod
from simulation.cluster.kubelet.behaviors import Behaviors, PodBehavior, restart_policy, restarts
from simulation.cluster.kubelet.faults import ready_no_sooner, with_fault
from simulation.cluster.kubelet.images import ImagePuller
from simulation.cluster.kubelet.probes import probe_steps, resumed_probe_steps
from simulation.cluster.kubelet.steps import Exit, PodStep, StepKind
from simulation.model.objects import OwnerRef, object_key
from simulation.model.observed import Fault, Observed
from simulation.model.pods import Container, PodSpec
from simulation.model.quantities import EPHEMERAL_STORAGE, Amounts
from simulation.model.scenario import Behavior, Image

DEFAULT_JOB_RUNTIME_MS = 60_000

_READY_AT_ONCE = (PodStep(0, StepKind.PASS_STARTUP), PodStep(0, StepKind.SET_READY, True))
_NOTHING_OBSERVED = Observed()
_JOB_KINDS = ("Job", "PyTorchJob")


@dataclass(frozen=True, slots=True)
class ContainerLifecycle:
    """`resumed_steps` take the place of `steps` if the container is found running.

    `fault` is what a dump shows to be wrong with it. With `waits_for`, a reason, it never starts.
    """

    spec: Container
    image: Image
    runtime_ms: int | None
    exit: Exit
    stop_ms: int | None
    steps: tuple[PodStep, ...]
    resumed_steps: tuple[PodStep, ...]
    fault: Fault | None = None
    waits_for: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class PodLifecycle:
    """The container at `usage_index` has the pod's `usage`, and is bound by `limits`.
    `usage_shares` has each container's part of a resource's usage, where that is known.

    A `simple` pod starts at once, is ready at once, and does nothing more until it ends, with
    `exit_code` after `runtime_ms`. That holds for a pod with a runtime only if it `ends_at_exit`.
    """

    containers: tuple[ContainerLifecycle, ...]
    images: tuple[Image, ...]
    image_bits: int
    usage_index: int
    usage: tuple[PodStep, ...]
    usage_shares: Mapping[str, Mapping[str, float]]
    limits: Amounts
    stop_ms: int | None
    in_job: bool

    simple: bool
    simple_when_resumed: bool
    runtime_ms: int | None
    exit_code: int
    ends_at_exit: bool

    @property
    def written_usage(self) -> Amounts:
        """What the Scenario's behaviors or the pod's phases have it use at first."""
        amounts: Amounts = self.usage[0].detail if self.usage else {}
        return amounts


class Lifecycles:
    def __init__(self, cluster: Cluster, images: ImagePuller) -> None:
        self._warn = cluster.reports.warn
        self._assume = cluster.reports.assume
        self._images = images
        self._queued_jobs = cluster.queued_jobs
        self._behaviors = Behaviors(cluster.settings.behaviors)
        self._observations = cluster.admission.observations
        self._has_behaviors = bool(cluster.settings.behaviors)
        # Each entry keeps alive the objects whose ids are in its key.
        self._by_containers: dict[Hashable, tuple[PodLifecycle, PodSpec, Observed | None]] = {}
        self._fault_of: Callable[[LivePod], Fault | None] | None = None
        self._by_fault: dict[tuple[Blueprint, Fault | None], PodLifecycle] = {}
        # This stays empty where pods of one blueprint may differ in their faults.
        self.known: dict[PodSpec, PodLifecycle] = {}
        cluster.blueprints.on_forget.subscribe(lambda each: self.known.pop(each.spec, None))

    def use_faults(self, fault_of: Callable[[LivePod], Fault | None]) -> None:
        self._fault_of = fault_of
        self.known.clear()

    def of(self, pod: LivePod, blueprint: Blueprint | None = None) -> PodLifecycle:
        """The lifecycle of a pod's blueprint, or of one that it had before."""
        blueprint = blueprint or pod.blueprint
        if self._fault_of is not None:
            key = blueprint, (fault := self._fault_of(pod))
            if key not in self._by_fault:
                made = self._make(pod, *key) if fault else self._shared_or_made(pod, blueprint)
                self._by_fault[key] = made
            return self._by_fault[key]
        # By its spec, which a dumped pod keeps when its owner adopts it.
        if (known := self.known.get(blueprint.spec)) is None:
            known = self.known[blueprint.spec] = self._shared_or_made(pod, blueprint)
        return known

    def _shared_or_made(self, pod: LivePod, blueprint: Blueprint) -> PodLifecycle:
        """Each Job, and each pod of a DaemonSet, has a blueprint. They share their containers."""
        spec, owner = blueprint.spec, blueprint.spec.shape.owner
        is_timed = pod.runtime_ms is not None or spec.runtime_ms is not None
        if owner is None or spec.phases or (owner.kind in _JOB_KINDS and not is_timed):
            return self._make(pod, blueprint, None)
        observed = self._observations.of(blueprint.template)
        # A warning about a behavior names the workload.
        matched = self._behaviors.matching(spec) if self._has_behaviors else None
        given = (_workload_of(pod, spec), *matched) if matched else None
        key = id(spec.containers), id(observed), owner.kind, is_timed, given
        if key not in self._by_containers:
            self._by_containers[key] = self._make(pod, blueprint, None), spec, observed
        return self._by_containers[key][0]

    def warn_of_unused_behaviors(self) -> None:
        for entry in self._behaviors.unused():
            self._warn(f"{entry} matched no pod that reached a node")

    def _make(self, pod: LivePod, blueprint: Blueprint, fault: Fault | None) -> PodLifecycle:
        spec = blueprint.spec
        behavior = self._behaviors.of(spec)
        observed = self._observations.of(blueprint.template) or _NOTHING_OBSERVED
        in_job = spec.shape.owner is not None and spec.shape.owner.kind in _JOB_KINDS
        ends = in_job and not observed.still_running
        if ends and observed.runtime_ms is None and self._keeps_its_quota(pod, spec, behavior):
            ends = False
        usual_ms = observed.runtime_ms or DEFAULT_JOB_RUNTIME_MS
        runtimes = behavior.runtimes(spec, usual_ms if ends else None)
        containers = tuple(
            self._of_container(container, given, runtime_ms, spec, behavior.pod_wide)
            for container, given, runtime_ms in zip(
                spec.containers, behavior.containers, runtimes, strict=True
            )
        )
        if observed.ready_after_ms and all(each.startup_ms is None for each in behavior.containers):
            containers = tuple(
                ready_no_sooner(each, observed.ready_after_ms) for each in containers
            )
        if fault is not None:
            containers = tuple(
                with_fault(each, fault) if each.spec.name == fault.container else each
                for each in containers
            )
        mains = [each for each in containers if each.spec.role == "main"]
        if observed.still_running and pod.runtime_ms is None and mains[0].runtime_ms is None:
            text = "A Job that was running when it was dumped has no runtime, so it keeps running"
            self._assume("dumped jobs", text, self._observations.workload_of(blueprint.template))
        usage = behavior.usage_steps(spec)
        usage_index = None if spec.phases else behavior.usage_index
        by_default = ends and observed.runtime_ms is None
        self._warn_of_ineffective_behaviors(pod, spec, behavior, by_default, usage)

        no_runner_needed = (
            not (usage or fault)
            and spec.active_deadline_ms is None
            and _all_exit_together(containers)
        )
        probed = [each for each in containers if each.spec.role != "init"]
        stops = [each.stop_ms for each in containers if each.stop_ms is not None]
        return PodLifecycle(
            containers=containers,
            images=tuple(each.image for each in containers),
            image_bits=self._images.bits(each.image.name for each in containers),
            usage_index=len(containers) - len(mains) if usage_index is None else usage_index,
            usage=usage,
            usage_shares={}
            if usage_index is None
            else {name: {spec.containers[usage_index].name: 1} for name in usage[0].detail},
            limits=_limits(spec, usage_index),
            stop_ms=max(stops, default=None),
            in_job=in_job,
            simple=no_runner_needed
            and all(map(_needs_no_wait, containers))
            and all(each.steps == _READY_AT_ONCE for each in probed),
            simple_when_resumed=no_runner_needed
            and all(each.resumed_steps == _READY_AT_ONCE for each in probed),
            runtime_ms=mains[0].runtime_ms,
            exit_code=mains[0].exit.code,
            ends_at_exit=not restarts(restart_policy(spec, True), mains[0].exit.code),
        )

    def _keeps_its_quota(self, pod: LivePod, spec: PodSpec, behavior: PodBehavior) -> bool:
        """A guess of 60 s would empty every queue, and hide who waits for whom."""
        key = pod.owner.workload if pod.owner else ""
        if key not in self._queued_jobs or _is_timed(pod, spec, behavior):
            return False
        text = "A job that Kueue admits and that has no runtime keeps running, and keeps its quota"
        self._assume("queued jobs", text, key)
        return True

    def _of_container(
        self,
        container: Container,
        behavior: Behavior,
        runtime_ms: int | None,
        spec: PodSpec,
        pod_wide: Behavior,
    ) -> ContainerLifecycle:
        stop_ms = (
            None if pod_wide.shutdown_ms is None else container.pre_stop_ms + pod_wide.shutdown_ms
        )
        steps: tuple[PodStep, ...] = _READY_AT_ONCE
        resumed_steps = steps
        if container.role == "init":
            steps = resumed_steps = ()
        elif _is_probed(container) or container.post_start_ms or behavior.startup_ms:
            steps = probe_steps(container, behavior, spec.grace_ms, stop_ms)
            resumed_steps = resumed_probe_steps(container, behavior, spec.grace_ms, stop_ms)
        image, own_exit = self._images.find(container.image), Exit.own(behavior.exit_code or 0)
        return ContainerLifecycle(
            container, image, runtime_ms, own_exit, stop_ms, steps, resumed_steps
        )

    def _warn_of_ineffective_behaviors(
        self,
        pod: LivePod,
        spec: PodSpec,
        behavior: PodBehavior,
        ends_by_default: bool,
        usage: tuple[PodStep, ...],
    ) -> None:
        who = _workload_of(pod, spec)
        runtimes = behavior.runtimes(spec, None)
        timed = _is_timed(pod, spec, behavior)
        if ends_by_default and not timed:
            self._assume(
                "runtime", "A Job's pods that have no runtime are taken to run for 60s", who
            )
            self._warn(
                f"{who} has no runtime, so its pods run for 60s: "
                "give it one with the annotation kubesim/runtime, or in behaviors"
            )
        elif not timed and any(
            given.exit_code and runtime_ms is None
            for given, runtime_ms in zip(behavior.containers, runtimes, strict=True)
        ):
            self._warn(f"{who} has an exitCode but no runtime, so it never exits")
        if behavior.pod_wide.unhealthy_after_ms is not None and not any(
            given.unhealthy_after_ms is not None and (container.liveness or container.readiness)
            for container, given in zip(spec.containers, behavior.containers, strict=True)
        ):
            self._warn(f"{who} has no liveness or readiness probe, so unhealthyAfter does nothing")
        if any(step.detail.get(EPHEMERAL_STORAGE) for step in usage):
            self._warn(f"{who} uses ephemeral-storage, but eviction for disk is not simulated")


def _workload_of(pod: LivePod, spec: PodSpec) -> str:
    if pod.owner:
        return pod.owner.workload
    named = spec.shape.owner or OwnerRef("Pod", pod.name)
    return object_key(named.kind, spec.shape.namespace, named.name)


def _is_timed(pod: LivePod, spec: PodSpec, behavior: PodBehavior) -> bool:
    return pod.runtime_ms is not None or any(
        runtime_ms is not None and container.role == "main"
        for container, runtime_ms in zip(
            spec.containers, behavior.runtimes(spec, None), strict=True
        )
    )


def _limits(spec: PodSpec, usage_index: int | None) -> Amounts:
    """The limits on usage: those of the container that has it, or else of all that run at once."""
    if usage_index is not None:
        return {**spec.limits, **spec.containers[usage_index].limits}
    running = [container.limits for container in spec.containers if container.role != "init"]
    limits = dict(spec.limits)
    for resource in running[0]:
        if all(resource in each for each in running):
            total = sum(each[resource] for each in running)
            limits[resource] = min(total, limits.get(resource, total))
    return limits


def _all_exit_together(containers: tuple[ContainerLifecycle, ...]) -> bool:
    ends = {(each.runtime_ms, each.exit) for each in containers if each.spec.role == "main"}
    return len(ends) == 1 and all(
        each.runtime_ms is None for each in containers if each.spec.role == "sidecar"
    )


def _needs_no_wait(lifecycle: ContainerLifecycle) -> bool:
    if lifecycle.image.missing or lifecycle.image.pull_ms or lifecycle.spec.pull_policy == "Never":
        return False
    return lifecycle.spec.role != "init" or not (lifecycle.runtime_ms or lifecycle.exit.code)


def _is_probed(container: Container) -> bool:
    return bool(container.readiness or container.liveness or container.startup)
