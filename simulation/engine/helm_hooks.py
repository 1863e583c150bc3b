"""Deletes a chart's hooks as their `helm.sh/hook-delete-policy` says."""

from dataclasses import dataclass, field

from simulation.cluster.controllers.workloads.job import JobController
from simulation.cluster.core import Alarm, Cluster, LivePod, Stage
from simulation.cluster.core.skipping import skip_always
from simulation.journal import Cause
from simulation.loading.applying.update import is_dumped
from simulation.model.objects import ApiObject
from simulation.model.pods import PodObject
from simulation.model.selectors import Selector

_HOOK = "helm.sh/hook"
_BEFORE_CREATION = "before-hook-creation"


def _policy(obj: ApiObject) -> str:
    """Empty for what is not a hook, and for a dumped one, which Helm has done with."""
    annotations = obj.meta.annotations
    if _HOOK not in annotations or is_dumped(obj.given):
        return ""
    return annotations.get("helm.sh/hook-delete-policy") or _BEFORE_CREATION


@dataclass
class _Hook:
    """Helm waits only for a Job or a Pod. Any other hook has succeeded once it exists."""

    obj: ApiObject
    awaited: JobController | LivePod | None

    @property
    def succeeded(self) -> bool | None:
        match self.awaited:
            case JobController(outcome=outcome, stopped=stopped):
                return outcome == "Complete" if outcome or stopped else None
            case LivePod(exit_code=code, gone=gone):
                return code == 0 if code is not None or gone else None
        return True


@dataclass
class HelmHooks:
    cluster: Cluster
    # The hooks that one install runs together: by time, and whether they come before the rest.
    _running: dict[tuple[int, bool], list[_Hook]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._review_alarm = Alarm(self.cluster.clock, Stage.EVENTS, self._review)

    def make_way_for(self, obj: ApiObject) -> None:
        """The last release's hook is deleted, and not updated, so that its Job runs again."""
        if _BEFORE_CREATION in _policy(obj):
            if pod := self._pod(obj):
                self.cluster.pods.remove(pod)
            self.cluster.store.delete(obj.meta.key)

    def applied(self, obj: ApiObject) -> None:
        if not _policy(obj):
            return
        cluster = self.cluster
        awaited: JobController | LivePod | None = self._pod(obj)
        if awaited:
            labels = Selector.of(obj.meta.labels)
            cluster.informer.watch(obj.meta.namespace, labels, self._review_soon, skip_always)
        elif isinstance(job := cluster.store.controllers.get(obj.meta.key), JobController):
            awaited, job.on_end = job, self._review_soon
        phase = obj.at_ms, "pre-" in obj.meta.annotations[_HOOK]
        self._running.setdefault(phase, []).append(_Hook(obj, awaited))
        self._review_soon()

    def _pod(self, obj: ApiObject) -> LivePod | None:
        key = f"{obj.meta.namespace}/{obj.meta.name}"
        return self.cluster.pods.by_key.get(key) if isinstance(obj, PodObject) else None

    def _review_soon(self, *_: object) -> None:
        if self._running:
            self._review_alarm.set(self.cluster.clock.now_ms)

    def _review(self) -> None:
        for phase, hooks in list(self._running.items()):
            if any(each.succeeded is None for each in hooks):
                continue
            del self._running[phase]
            for hook in hooks:
                if ("hook-succeeded" if hook.succeeded else "hook-failed") in _policy(hook.obj):
                    self._delete(hook)

    def _delete(self, hook: _Hook) -> None:
        if not isinstance(hook.awaited, LivePod):
            self.cluster.store.delete(hook.obj.meta.key)
        elif not hook.awaited.gone:
            self.cluster.pods.delete(hook.awaited, Cause.DELETED)
