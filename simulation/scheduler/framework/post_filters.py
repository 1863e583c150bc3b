"""What becomes of a pod that fits no node: its message, and any pods that it preempts."""

from random import Random

import numpy as np

from simulation.model.obstacles import failure_message, unavailable
from simulation.model.pods import Pod
from simulation.scheduler.diagnosis import Diagnosis
from simulation.scheduler.failures import Failure, NoPreemption, Preemption, RequeueHint
from simulation.scheduler.framework.allowances import Allowances
from simulation.scheduler.framework.preemption import cannot_preempt, preempt, why_cannot_preempt
from simulation.scheduler.framework.prepared import PreparedPipeline


def pre_filter_failure(prepared: PreparedPipeline, reason: str) -> Failure:
    size, post_filters = prepared.cache.topology.size, prepared.pipeline.post_filters
    hint = RequeueHint(ruled_out=np.ones(size, np.bool_))
    failure = Failure(unavailable(size, reason), hint=hint)
    if "DynamicResources" in post_filters:
        # That plugin fails, looking for what its skipped pre-filter would have left it.
        failure.message += " not found"
    elif post_filters:
        failure.preemption = why_cannot_preempt(prepared.shape, size, size)
        failure.message += _post_filter_notes(prepared, failure.preemption)
    return failure


def failure_without_victims(prepared: PreparedPipeline, pod: Pod) -> Failure | None:
    """`None` if the pod fits a node, or if there is any pod that it may preempt."""
    cache = prepared.cache
    if not (cannot_preempt(pod, cache) and (counted := prepared.count_rejections(pod))):
        return None
    if prepared.last_failure is None or prepared.last_failure[0] != counted:
        message, unresolvable = counted
        why = why_cannot_preempt(pod.shape, cache.topology.size, unresolvable)
        failure = Failure(message + _post_filter_notes(prepared, why), hint=prepared.hint)
        prepared.last_failure = counted, failure
    return prepared.last_failure[1]


def failure_after_preemption(
    prepared: PreparedPipeline,
    pod: Pod,
    diagnosis: Diagnosis,
    allowances: Allowances,
    random: Random,
) -> Failure:
    failure = Failure(diagnosis.message(), diagnosis, hint=prepared.hint)
    if "DefaultPreemption" in prepared.pipeline.post_filters:
        failure.preemption = preempt(prepared, pod, diagnosis, allowances, random)
    if not isinstance(failure.preemption, Preemption):
        failure.message += _post_filter_notes(prepared, failure.preemption or "")
    return failure


def _post_filter_notes(prepared: PreparedPipeline, why: NoPreemption) -> str:
    text = why if isinstance(why, str) else failure_message(prepared.cache.topology.size, why)
    notes = [
        "no new claims to deallocate" if name == "DynamicResources" else f"preemption: {text}"
        for name in prepared.pipeline.post_filters
    ]
    return f" {', '.join(notes)}" if notes else ""
