"""A pod's containers."""

from typing import Literal, NamedTuple

from simulation.loading.fields import DUPLICATE, Fields, shown
from simulation.loading.pod_fields import CONTAINER_FIELDS
from simulation.loading.readers.resources import Resources, amounts, read_resources
from simulation.loading.redaction.manifests import SLEEP_COMMAND
from simulation.model.pods import Container, ContainerPort, Probe, PullPolicy
from simulation.model.shapes import ANY_ADDRESS, HostPort
from simulation.model.times import parse_duration

PROTOCOLS = ("TCP", "UDP", "SCTP")
MAX_PORT = 65535

_PULL_POLICIES: tuple[PullPolicy, ...] = ("Always", "IfNotPresent", "Never")


class Containers(NamedTuple):
    containers: tuple[Container, ...]
    resources: list[Resources]
    host_ports: tuple[HostPort, ...]


def read_containers(spec: Fields, *, host_network: bool) -> Containers:
    spec.require("containers", "a pod needs at least one, with a name and an image")
    containers: dict[str, Container] = {}
    resources = []
    host_ports = []
    for key in ("initContainers", "containers"):
        for fields in spec.children(key):
            role = _role(fields, is_init=key == "initContainers")
            resources.append(read_resources(fields, role))
            ports = [_read_port(port, host_network) for port in fields.children("ports")]
            container = _read_container(fields, role, resources[-1], ports)
            if container.name and container.name in containers:
                fields.fail("name", f"{shown(container.name)} is used twice", DUPLICATE)
            containers[container.name] = container
            if role != "init":
                host_ports += [host for _, host in ports if host.port]
    return Containers(tuple(containers.values()), resources, tuple(host_ports))


def _role(fields: Fields, *, is_init: bool) -> Literal["init", "sidecar", "main"]:
    policy = fields.choice("restartPolicy", ("Always", "OnFailure", "Never"), None)
    if is_init and policy == "Always":
        return "sidecar"
    for key in ("restartPolicy", "restartPolicyRules"):
        if key in fields:
            what = f"A container's own {key}"
            fields.not_simulated(key, "lifecycle", "the pod's restartPolicy applies", what)
    return "init" if is_init else "main"


def _read_container(
    fields: Fields,
    role: Literal["init", "sidecar", "main"],
    resources: Resources,
    ports: list[tuple[ContainerPort, HostPort]],
) -> Container:
    fields.warn_of_unknown(CONTAINER_FIELDS, "a container")
    image = fields.required_string("image")
    lifecycle = fields.child("lifecycle")
    return Container(
        name=fields.required_string("name"),
        image=image,
        role=role,
        pull_policy=fields.choice("imagePullPolicy", _PULL_POLICIES, _default_pull_policy(image)),
        requests=amounts(resources.requests),
        limits=amounts(resources.limits),
        ports=tuple(port for port, _ in ports),
        readiness=_read_probe(fields, "readinessProbe"),
        liveness=_read_probe(fields, "livenessProbe"),
        startup=_read_probe(fields, "startupProbe"),
        post_start_ms=_sleep_ms(lifecycle.child("postStart")),
        pre_stop_ms=_sleep_ms(lifecycle.child("preStop")),
    )


def _default_pull_policy(image: str) -> PullPolicy:
    name, _, digest = image.partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent"


def _read_port(fields: Fields, host_network: bool) -> tuple[ContainerPort, HostPort]:
    fields.require("containerPort")
    port = fields.integer("containerPort", 0, 1, MAX_PORT)
    protocol = fields.choice("protocol", PROTOCOLS, "TCP")
    host_port = fields.integer("hostPort", 0, 0, MAX_PORT) or (port if host_network else 0)
    return (
        ContainerPort(port, protocol, fields.string("name")),
        HostPort(host_port, protocol, fields.string("hostIP", ANY_ADDRESS)),
    )


def _read_probe(container: Fields, key: str) -> Probe | None:
    if key not in container:
        return None
    fields, default = container.child(key), Probe()
    return Probe(
        initial_delay_ms=fields.seconds_as_ms("initialDelaySeconds", 0),
        period_ms=fields.seconds_as_ms("periodSeconds", 0) or default.period_ms,
        timeout_ms=fields.seconds_as_ms("timeoutSeconds", 0) or default.timeout_ms,
        success_threshold=fields.integer("successThreshold", 0) or default.success_threshold,
        failure_threshold=fields.integer("failureThreshold", 0) or default.failure_threshold,
        grace_ms=fields.seconds_as_ms("terminationGracePeriodSeconds", None),
    )


def _sleep_ms(hook: Fields) -> int:
    """How long a hook sleeps: by the sleep action, or by a command that does nothing else."""
    if "exec" not in hook:
        return hook.child("sleep").seconds_as_ms("seconds", 0)
    command = " ".join(map(str, hook.child("exec").sequence("command")))
    match = SLEEP_COMMAND.fullmatch(command.strip())
    return parse_duration(match[1]) if match else 0
