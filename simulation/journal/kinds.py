"""The kinds of row in a journal. These numbers are stored: add to them, never change them.

A row is six integers: `at_ms, kind, subject, node, a, b`. Rows are in the order in which
things happened. Pods and nodes are numbered from 0 as they appear, and a number is never used
again, although a name may be. `<x>` below is the number of an entry in the journal's values,
which are JSON, and may be stored as patches of each other (see `Chunk`). A column that does not
apply is NONE.
"""

from enum import IntEnum

NONE = -1
OPERATION_FAILED = 2


class Cause(IntEnum):
    """Why a pod was deleted, or stopped before its own exit."""

    DELETED = 0  # By a Scenario event or a submitter, or with its owner.
    CONTROLLER = 1  # A scale-down, a rollout or a clean-up.
    PREEMPTED = 2
    DRAINED = 3
    TAINT_EVICTED = 4
    NODE_REMOVED = 5
    PRESSURE_EVICTED = 6
    REFUSED = 7  # The node did not admit it.
    DEADLINE = 8


class RowKind:
    """Plain integers, because the engine writes them millions of times."""

    # -- The run. No subject.
    # a: <{engine_version, scheduler, seed, start, until_ms, metrics_tick_ms, name, skipped,
    #      expectations: [{metric, at_least, at_most}], scheduler_config: manifest or null,
    #      pod_mix: only where there are GPUs; see `model/pod_mix.py`,
    #      has_operations: missing from a journal that is too old to have their rows,
    #      has_caveats: the same, for MISSING and ASSUMED}>
    RUN_STARTED = 0
    RUN_ENDED = 1
    WARNING = 2  # a: <text>, b: <the key of an object that it is about>, or NONE.
    MARK = 3  # A Scenario event. a: <{action, text, objects: [key]}>
    MISSING = 7  # Something that is not simulated. a: <text>, b: <[key]>
    ASSUMED = 8  # A value that the input did not give. a: <{name, text}>, b: <key>, or NONE.

    # -- Operations, such as drains and rollouts. Subject: its number, from 0.
    OPERATION_STARTED = 4  # a: <{kind, target}>
    OPERATION_BLOCKED = 5  # a: <[{reason, object, pod, message}]>, empty when it moves again.
    OPERATION_ENDED = 6  # a: 1 if it finished, 0 if it was cancelled, or OPERATION_FAILED.

    # -- Objects other than pods and nodes. Subject: <key>, such as "shop/deployment/web".
    OBJECT_PUT = 10  # a: <manifest>, with whatever status is not derived from other rows.
    OBJECT_DELETED = 11
    DESIRED = 12  # A top-level workload wants a: this many ready pods.
    EVENT = 13  # Also for a node's key. a: <{type, reason, message, source}>
    STUCK = 14  # a: <{reason, message}>, or NONE once it is not. b: <what>, such as "rollout".
    BUDGET_STATUS = 15  # a: disruptions allowed, b: healthy pods. node: desired healthy pods.
    ENDPOINT_ADDED = 16  # Subject is a Service. a: the pod.
    ENDPOINT_REMOVED = 17  # a: the pod.
    UNSERVED = 18  # A workload has a CPU load. a: the millicores of it that go unserved.

    # -- Nodes. Subject and node are both the node's number.
    # a: <{manifest, allocatable: {resource: amount}, price_per_hour}>. The manifest's labels,
    # taints and `unschedulable` are current; its conditions and images are from other rows.
    NODE_PUT = 20
    NODE_BOOTING = 21  # Phase Pending: paid for, but not yet part of the cluster.
    NODE_READY = 22  # Phase Running, and Ready is True.
    NODE_FAILED = 23  # Its pods are lost from now on, although nobody has noticed yet.
    NODE_NOT_READY = 24  # Ready is False.
    NODE_UNREACHABLE = 25  # Ready is Unknown.
    NODE_REMOVED = 26  # Phase Terminated.
    NODE_IMAGE = 27  # It now holds an image. a: <name>, b: bytes.
    NODE_MEMORY_PRESSURE = 28  # a: 1 or 0.

    # -- Pods. Subject is the pod's number; node is its node once it has one.
    # a: <{manifest, workload, requests, limits, gpu_milli, priority, qos, service}>, where the
    # manifest is admitted and has no name or nodeName, `workload` is the key of the top-level
    # owner or null, and `service` says that the owner keeps its pods ready.
    # b: <a merge patch of that manifest for this pod alone>, or NONE.
    # The pod's name is the next of the chunk's `pod_names`.
    POD_CREATED = 30
    POD_UPDATED = 31  # a, b: as in POD_CREATED.
    POD_UNSCHEDULABLE = 32  # a: its wait group, whose latest WAIT_MESSAGE is the pod's message.
    WAIT_MESSAGE = 33  # Subject: a wait group. a: <message>, b: <PodScheduled reason>.
    POD_NOMINATED = 34  # node: NONE when the nomination is cleared.
    POD_DEVICES = 35  # Just before its decision. a: a bit for each GPU that it takes.
    POD_ASSUMED = 36  # Decided, with binding still to come. a, b: as in POD_BOUND.
    POD_FORGOTTEN = 37  # Binding failed, and it is queued again. a: <message>
    # It holds its requests from here until POD_FINISHED or POD_GONE. a: the sampling offset,
    # b: how many nodes tied; both are NONE if this row is not itself a scheduler's decision.
    POD_BOUND = 38
    POD_ADOPTED = 39  # Like POD_BOUND, for a pod that was already there. a: its start, in ms.

    # Phase Running. a: its IPv4 as an integer, or NONE. b: 1 if it is ready at once, else 0.
    # A container without rows of its own is taken to have started now, or if it is an init
    # container to have completed now, and to end as the pod does.
    POD_RUNNING = 40
    POD_READY = 41
    POD_NOT_READY = 42
    POD_USAGE = 43  # a: <{resource: amount}>, until the next. Before the first, it is unknown.
    POD_TERMINATING = 44  # a: the grace period in ms, b: a Cause.
    # a: the exit code; the phase is Succeeded for 0, and Failed otherwise. b: NONE for its own
    # exit, or <{cause, reason, message}>. A pod that is REFUSED has this row in place of
    # POD_BOUND, with the node set. A pod that was already finished has it after POD_CREATED.
    POD_FINISHED = 45
    POD_GONE = 46  # a: a Cause. A pod that leaves at once has no POD_TERMINATING before this.
    POD_REPLACED = 47  # Disrupted, but not lost: its owner makes another, or wants none.
    POD_EVENT = 48  # a: <{type, reason, message, source}>, where no other row implies it.
    # A steady crash loop, whose rows are left out until POD_LOOP_ENDED: see `loops.py`.
    # a: its period in ms, b: <the rows of its first turn, timed from now>
    POD_LOOP = 49
    POD_LOOP_ENDED = 50

    # -- Containers. Subject is the pod; a is the container's index, init containers first.
    CONTAINER_WAITING = 60  # b: <{reason, message}>
    CONTAINER_STARTED = 61  # b: its restart count.
    CONTAINER_READY = 62  # b: 1 or 0. Without this row, it is as ready as its pod.
    CONTAINER_EXITED = 63  # b: <{exit_code, reason, signal}>

    # -- Kueue. Subject: the <key> of a job, or of a dumped Workload that has none. Each of a job's
    # rows lasts until its next.
    # No subject. a: <{fair_sharing, blocks_admission, cohorts, queues}>. The last two have, by
    # name, {cohort, weight, quotas: [[flavor, resource, nominal, borrowing limit, lending limit]]},
    # and a queue also {strict, inactive: [reason, message] or null}.
    QUOTAS = 70
    # a: <{queue, local_queue, priority}>, and with that either {reason, message}, if no quota would
    # help, or {pod_sets: [{name, count}], needs: [{amounts, flavors, refusals}]}.
    # b: the time by which it is ordered, which is negative for a dumped job.
    JOB_QUEUED = 71
    # a: <{queue, local_queue, priority, pod_sets: [{name, count, flavors, usage}]}>, b: as above.
    # It comes again when the job gives some of its quota back.
    JOB_ADMITTED = 72
    JOB_EVICTED = 73  # a: <{reason, message}>, b: <the key of the job that preempted it>, or NONE.
    JOB_DEQUEUED = 74  # a: 1 if it succeeded, 0 if it failed, or NONE if it was deleted.
