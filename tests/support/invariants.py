"""Runs a scenario step by step, and checks what must hold however it goes.

To check something more, add a function of the cluster to EVERY_STEP or to EVERY_INSTANT.
"""

from collections import Counter
from dataclasses import dataclass
from ipaddress import IPv4Address
from itertools import combinations

import simulation
from simulation.cluster.kubelet import Kubelet
from simulation.cluster.kubelet.runner import PodRunner
from simulation.journal import NONE, RowKind
from simulation.journal.chunk import KIND, SUBJECT
from tests.support.controller_invariants import (
    Witness,
    a_quiet_cluster_has_the_pods_that_its_controllers_want,
)
from tests.support.pod_status import is_ready, restart_count


def no_node_is_over_its_allocatable(cluster):
    for node in cluster.nodes.by_name.values():
        held = Counter(pods=len(node.pods))
        for pod in node.pods.values():
            held.update(pod.shape.requests)
        for resource, amount in held.items():
            assert amount <= node.spec.allocatable.get(resource, 0), f"{node.key}: {resource}"
        assert +Counter(node.requested(), pods=len(node.pods)) == +held, node.key


def no_host_port_is_held_twice(cluster):
    for node in cluster.nodes.by_name.values():
        ports = [port for pod in node.pods.values() for port in pod.shape.host_ports]
        for one, other in combinations(ports, 2):
            assert not one.conflicts_with(other), f"{node.key}: {one}"


def no_pod_address_is_held_twice_or_leaked(cluster):
    held = [
        pod.address
        for node in cluster.nodes.by_name.values()
        for pod in node.pods.values()
        if pod.address != NONE and not pod.blueprint.spec.host_network
    ]
    pool = cluster.pod_addresses
    assert len(set(held)) == len(held) == pool.subnet.num_addresses - 2 - pool.free


def no_node_is_left_short_of_memory(cluster):
    for node in cluster.nodes.running():
        runners = [pod.runner for pod in node.pods.values() if isinstance(pod.runner, PodRunner)]
        used = sum(runner.memory_bytes for runner in runners)
        assert used <= node.spec.allocatable["memory"] or node.failed, node.key
        assert (
            cluster.component(Kubelet).crash_loops.enabled or used == node.kubelet.memory_bytes
        ), node.key


EVERY_STEP = [
    no_node_is_over_its_allocatable,
    no_host_port_is_held_twice,
    no_pod_address_is_held_twice_or_leaked,
]
# These hold once all that is due at an instant has happened.
EVERY_INSTANT = [
    no_node_is_left_short_of_memory,
    a_quiet_cluster_has_the_pods_that_its_controllers_want,
]

_ON_A_NODE = {RowKind.POD_TERMINATING: "terminating", RowKind.POD_FINISHED: "finished"}
_CONTAINER_ROWS = (
    RowKind.CONTAINER_WAITING,
    RowKind.CONTAINER_STARTED,
    RowKind.CONTAINER_READY,
    RowKind.CONTAINER_EXITED,
    RowKind.POD_USAGE,
)
# For each state of a pod, the rows that may come next and where they lead.
POD_TRANSITIONS = {
    None: {RowKind.POD_CREATED: "pending"},
    "pending": {
        RowKind.POD_UNSCHEDULABLE: "pending",
        RowKind.POD_ASSUMED: "assumed",
        RowKind.POD_BOUND: "starting",
        RowKind.POD_ADOPTED: "starting",
        RowKind.POD_FINISHED: "finished",
    },
    "assumed": {
        RowKind.POD_FORGOTTEN: "pending",
        RowKind.POD_BOUND: "starting",
        RowKind.POD_FINISHED: "finished",
    },
    "starting": {
        RowKind.POD_RUNNING: "running",
        **dict.fromkeys(_CONTAINER_ROWS, "starting"),
        **_ON_A_NODE,
    },
    "running": {
        **dict.fromkeys((RowKind.POD_READY, RowKind.POD_NOT_READY, *_CONTAINER_ROWS), "running"),
        **_ON_A_NODE,
    },
    "terminating": {
        RowKind.POD_FINISHED: "finished",
        **dict.fromkeys((RowKind.POD_READY, RowKind.POD_NOT_READY), "terminating"),
        **dict.fromkeys((RowKind.CONTAINER_READY, RowKind.CONTAINER_EXITED), "terminating"),
        RowKind.POD_USAGE: "terminating",
    },
    "finished": {},
}
_TRANSITION_ROWS = {RowKind.POD_GONE}.union(*POD_TRANSITIONS.values())


def assert_legal_transitions(chunks):
    """A pod may be gone from any state, and nothing follows that."""
    stories = {}
    for chunk in chunks:
        for kind, pod in zip(*chunk.columns[[KIND, SUBJECT]].tolist(), strict=True):
            if kind in _TRANSITION_ROWS:
                story = stories.setdefault(pod, [None])
                legal = POD_TRANSITIONS.get(story[-1])
                assert legal is not None, f"pod {pod} has row {kind} after it has gone"
                assert kind in legal or kind == RowKind.POD_GONE, f"pod {pod}: {story}, then {kind}"
                story.append(legal.get(kind, "gone"))


def pods_in_the_engine(cluster):
    def phase(pod):
        if pod.finished:
            return "Failed" if pod.exit_code else "Succeeded"
        return "Running" if pod.running else "Pending"

    return {
        key: {
            "phase": phase(pod),
            "node": pod.node.name if pod.node else None,
            "ready": pod.ready,
            "terminating": pod.terminating,
            "restarts": pod.restarts,
            "address": str(IPv4Address(pod.address)) if pod.running else None,
        }
        for key, pod in cluster.pods.by_key.items()
    }


def pods_in_the_result(result, at_ms):
    def facts(pod):
        phase = pod["status"]["phase"]
        return {
            "phase": phase,
            "node": pod["spec"].get("nodeName") if phase in ("Pending", "Running") else None,
            "ready": is_ready(pod),
            "terminating": "deletionTimestamp" in pod["metadata"],
            "restarts": restart_count(pod),
            "address": pod["status"]["podIP"] if phase == "Running" else None,
        }

    return {
        "{namespace}/{name}".format(**pod["metadata"]): facts(pod)
        for pod in result.get("pods", at=f"{at_ms}ms")
    }


@dataclass
class CheckedRun:
    """`states` has the engine's pods at each instant at which they changed."""

    cluster: object
    chunks: list
    result: object
    states: dict
    witness: Witness

    def assert_journal_agrees_with_engine(self):
        for at_ms, pods in self.states.items():
            assert pods_in_the_result(self.result, at_ms) == pods, f"at {at_ms} ms"


def run_checked(documents, *, skip_loops=False, **options):
    """With `skip_loops`, the engine's view of a looping pod lags, so no states are kept."""
    run = simulation.Simulation(simulation.load(list(documents)), **options)
    cluster, states, latest = run.cluster, {}, None
    cluster.component(Kubelet).crash_loops.enabled = skip_loops
    witness = Witness(cluster)
    while not run.done:
        at_ms = run.now_ms
        run.advance(1)
        instant_is_over = run.done or run.now_ms > at_ms
        for check in EVERY_STEP + EVERY_INSTANT * instant_is_over:
            check(cluster)
        if instant_is_over and not skip_loops and (pods := pods_in_the_engine(cluster)) != latest:
            states[at_ms] = latest = pods
    chunks = [run.flush()]
    assert_legal_transitions(chunks)
    return CheckedRun(cluster, chunks, simulation.Result(chunks), states, witness)
