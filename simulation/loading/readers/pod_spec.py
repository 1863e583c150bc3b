"""A pod's spec: its shape for the scheduler, and what the kubelet needs."""

from hashlib import blake2b
from typing import Any

import orjson

from simulation.loading.fields import Fields, Validation, shown
from simulation.loading.pod_fields import POD_SPEC_FIELDS
from simulation.loading.readers import placement
from simulation.loading.readers.containers import read_containers
from simulation.loading.readers.metadata import (
    GPU_MILLI,
    MIRROR,
    RUNTIME,
    SIM_SPEC,
    read_annotations,
    read_labels,
    read_owner,
)
from simulation.loading.readers.resources import (
    PodResources,
    read_amounts,
    read_milli,
    read_resources,
)
from simulation.loading.readers.selectors import read_node_selector, read_toleration
from simulation.model.copies import copy_with
from simulation.model.errors import InvalidInput
from simulation.model.not_simulated import Affects
from simulation.model.objects import Json
from simulation.model.pod_groups import pod_group_key
from simulation.model.pods import DEFAULT_GRACE_MS, PodSpec, RestartPolicy, UsagePhase
from simulation.model.quantities import GPU, GPU_MILLI_PER_DEVICE, MAX_AMOUNT
from simulation.model.selectors import Labels, Selector
from simulation.model.shapes import DEFAULT_SCHEDULER_NAME, PodShape
from simulation.model.times import parse_duration

PREEMPTION_POLICIES = ("PreemptLowerPriority", "Never")

_RESTART_POLICIES: tuple[RestartPolicy, ...] = ("Always", "OnFailure", "Never")
_NOT_SIMULATED: dict[str, tuple[Affects, str]] = {
    "resourceClaims": ("placement", "pods are placed as if they claimed no device"),
    "readinessGates": ("lifecycle", "a pod is ready when its containers are"),
    "workloadRef": ("placement", "pods are placed one by one, not as a gang"),
}
_ANNOTATIONS_OF_A_SPEC = (GPU_MILLI, MIRROR, RUNTIME, SIM_SPEC)

# A spec is read for its workload, its ReplicaSets and its pods, and again in each run of a study.
# These are by a digest of all that they were read from, which may hold a password.
_faultless: dict[bytes, PodSpec] = {}
_MOST_KEPT = 4096


def read_pod_spec(manifest: Json) -> PodSpec:
    """An admitted `{"metadata", "spec"}`. Raises InvalidInput."""
    validation = Validation()
    spec = read_pod(Fields(manifest, validation))
    validation.raise_errors()
    return spec


def read_pod(pod: Fields) -> PodSpec:
    metadata, spec = pod.child("metadata"), pod.child("spec")
    annotations = read_annotations(metadata)
    namespace, labels = metadata.string("namespace", "default"), read_labels(metadata)
    ours = {name: annotations[name] for name in _ANNOTATIONS_OF_A_SPEC if name in annotations}
    key = _digest(spec.data, ours, namespace, labels)
    if (read := _faultless.get(key)) is None:
        found, warned = pod.validation, len(pod.validation.warnings)
        given = Fields(ours, found, (*metadata.path, "annotations"))
        read = _read_spec(spec, given, namespace, labels)
        if not found.errors and len(found.warnings) == warned:
            if len(_faultless) >= _MOST_KEPT:
                _faultless.clear()
            _faultless[key] = read
    group = pod_group_key(namespace, labels, annotations)
    shape = copy_with(read.shape, labels=labels, owner=read_owner(metadata), pod_group=group)
    return copy_with(read, shape=shape)


def _digest(spec: Json, annotations: Json, namespace: str, labels: Labels) -> bytes:
    selecting = labels if placement.selects_by_own_labels(spec) else None
    return blake2b(orjson.dumps([spec, annotations, namespace, selecting]), digest_size=16).digest()


def _read_spec(spec: Fields, annotations: Fields, namespace: str, labels: Labels) -> PodSpec:
    """Its shape has no labels, owner or PodGroup yet."""
    _warn_of_ignored_fields(spec)
    host_network = spec.boolean("hostNetwork")
    containers = read_containers(spec, host_network=host_network)
    resources = PodResources(
        containers.resources, read_resources(spec), read_milli(spec, "overhead")
    )
    node_affinity = placement.affinity_section(spec, "nodeAffinity")
    affinity = placement.affinity_section(spec, "podAffinity")
    anti_affinity = placement.affinity_section(spec, "podAntiAffinity")
    claims, disks = placement.read_volumes(spec)
    shape = PodShape(
        namespace=namespace,
        scheduler_name=spec.string("schedulerName", DEFAULT_SCHEDULER_NAME),
        priority=spec.integer("priority", 0, -(2**31)),
        may_preempt=spec.choice("preemptionPolicy", PREEMPTION_POLICIES, None) != "Never",
        gates=tuple(gate.required_string("name") for gate in spec.children("schedulingGates")),
        **_requests(resources, annotations, spec),
        host_ports=containers.host_ports,
        images=tuple(container.image for container in containers.containers),
        tolerations=tuple(map(read_toleration, spec.children("tolerations"))),
        node_selector=Selector.of(spec.string_map("nodeSelector")),
        required_nodes=read_node_selector(node_affinity, placement.REQUIRED_TERMS),
        preferred_nodes=placement.read_preferred_nodes(node_affinity),
        required_affinity=placement.read_required_terms(affinity, namespace, labels),
        required_anti_affinity=placement.read_required_terms(anti_affinity, namespace, labels),
        preferred_affinity=placement.read_preferred_terms(affinity, namespace, labels),
        preferred_anti_affinity=placement.read_preferred_terms(anti_affinity, namespace, labels),
        spread=tuple(
            placement.read_spread(constraint, labels)
            for constraint in spec.children("topologySpreadConstraints")
        ),
        claims=claims,
        disks=disks,
    )
    return PodSpec(
        shape=shape,
        containers=containers.containers,
        node_name=spec.string("nodeName") or None,
        limits=resources.limits(),
        qos=resources.qos(),
        restart_policy=spec.choice("restartPolicy", _RESTART_POLICIES, None),
        grace_ms=spec.seconds_as_ms("terminationGracePeriodSeconds", DEFAULT_GRACE_MS),
        active_deadline_ms=spec.seconds_as_ms("activeDeadlineSeconds", None, low=1),
        host_network=host_network,
        mirror=MIRROR in annotations,
        runtime_ms=annotations.parsed(RUNTIME, parse_duration),
        phases=annotations.parsed(SIM_SPEC, _parse_phases) or (),
    )


def _warn_of_ignored_fields(spec: Fields) -> None:
    spec.warn_of_unknown(POD_SPEC_FIELDS, "a pod's spec")
    sections = ("nodeAffinity", "podAffinity", "podAntiAffinity")
    spec.child("affinity").warn_of_unknown(sections, "affinity")
    for key, (affects, instead) in _NOT_SIMULATED.items():
        if spec.data.get(key):
            spec.not_simulated(key, affects, instead)
    # Admission reads these.
    spec.string("priorityClassName")
    spec.string("runtimeClassName")


def _requests(resources: PodResources, annotations: Fields, spec: Fields) -> dict[str, Any]:
    """The fields of a shape that say how much it needs."""
    totals = {
        "requests": resources.requests(),
        "incoming_scoring_requests": resources.incoming_scoring_requests(),
        "bound_scoring_requests": resources.bound_scoring_requests(),
    }
    if any(amount > MAX_AMOUNT for amount in totals["requests"].values()):
        spec.fail("containers", "together they request too much: the most is 64Pi")
    share = annotations.parsed(GPU_MILLI, _parse_gpu_milli) or 0
    if share and totals["requests"].get(GPU, 0) > 1:
        annotations.fail(GPU_MILLI, "is a share of one GPU, but the pod requests several")
    for total in totals.values():
        if share == GPU_MILLI_PER_DEVICE:
            total[GPU] = 1
        elif share:
            total.pop(GPU, None)
    return {**totals, "gpu_milli": share % GPU_MILLI_PER_DEVICE}


def _parse_gpu_milli(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 4 and int(text) <= GPU_MILLI_PER_DEVICE):
        raise ValueError(f'{shown(text)} is not thousandths of a GPU: write "1" to "1000"')
    return int(text)


def _parse_phases(text: str) -> tuple[UsagePhase, ...]:
    from simulation.loading.formats.yaml_text import parse_embedded

    form = "must be YAML text with a list of {seconds, resourceUsage}"
    validation = Validation()
    phases = []
    try:
        listed = Fields({SIM_SPEC: parse_embedded(text)}, validation)
        listed.require(SIM_SPEC)
        for phase in listed.children(SIM_SPEC):
            phase.require("seconds")
            phase.require("resourceUsage")
            duration_ms = phase.parsed("seconds", parse_duration) or 0
            phases.append(UsagePhase(duration_ms, read_amounts(phase, "resourceUsage")))
        validation.raise_errors()
    except InvalidInput as error:
        errors = "; ".join(f"{each.field} {each.message}".strip() for each in error.problems)
        raise ValueError(f"{form}: {errors}") from None
    return tuple(phases)
