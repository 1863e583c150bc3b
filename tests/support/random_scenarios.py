"""Small random scenarios in which much goes wrong. The same seed gives the same scenario.

To cover something more, add a maker to WORKLOADS or EVENTS, or pass your own to `scenario_of`.
"""

from dataclasses import dataclass, field
from random import Random

import yaml

from tests.support.documents import deployment, document, pod, pool, scenario, stream

IMAGES = ["app:1", "app:2", "slow:1", "app:latest", "typo:1"]
_IMAGE_WEIGHTS = [6, 3, 3, 2, 1]


@dataclass
class Draft:
    """A scenario in the making. `documents` so far are what events may name."""

    rng: Random
    span_s: int
    nodes: list
    documents: list = field(default_factory=list)
    behaviors: list = field(default_factory=list)

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def time(self):
        """Round times, so that things often coincide."""
        return self.rng.randrange(0, self.span_s // 2, 10)

    def add(self, made):
        self.documents.append(made)

    def target(self, kind, at):
        """An object of that kind that exists by then, if there is one."""
        names = [
            made["metadata"]["name"]
            for made in self.documents
            if made["kind"].lower() == kind
            and int(made["metadata"].get("annotations", {}).get("kubesim/at", 0)) <= at
        ]
        return f"{kind}/{self.rng.choice(names)}" if names else None


def container(draft, name="main"):
    resources = {"requests": {"cpu": draft.pick("250m", "500m", 1), "memory": "512Mi"}}
    if draft.chance(0.3):
        resources["limits"] = {"cpu": 1, "memory": "1Gi"}
    made = {
        "name": name,
        "image": draft.rng.choices(IMAGES, _IMAGE_WEIGHTS)[0],
        "resources": {} if draft.chance(0.1) else resources,
    }
    if draft.chance(0.1):
        made["imagePullPolicy"] = draft.pick("Always", "Never")
    if name == "main" and draft.chance(0.25):
        made["ports"] = [{"containerPort": 80, "hostPort": draft.pick(80, 81)}]
    if name == "init":
        return made
    for probe in ("readinessProbe", "livenessProbe", "startupProbe"):
        if draft.chance(0.2):
            timing = {"initialDelaySeconds": draft.pick(0, 5), "periodSeconds": draft.pick(5, 10)}
            made[probe] = {"tcpSocket": {"port": 80}, **timing}
    if draft.chance(0.15):
        made["lifecycle"] = {draft.pick("postStart", "preStop"): {"sleep": {"seconds": 5}}}
    return made


def pod_options(draft, name):
    """Options for the builders in `documents`. The pods get a behavior too."""
    options = {"container": container(draft), "terminationGracePeriodSeconds": draft.pick(10, 30)}
    if draft.chance(0.2):
        sidecar = container(draft, "sidecar") | {"restartPolicy": "Always"}
        options["initContainers"] = [draft.pick(container(draft, "init"), sidecar)]
    fields = {
        "startup": draft.pick(10, 40, "never"),
        "shutdown": draft.pick(0, 5),
        "runtime": draft.pick(0, 20, 60, 600),
        "exitCode": draft.pick(0, 1),
        "unhealthyAfter": draft.pick(30, 100),
        "usage": {"cpu": draft.pick("100m", 2), "memory": draft.pick("256Mi", "900Mi", "2Gi")},
    }
    chosen = {key: value for key, value in fields.items() if draft.chance(0.35)}
    if chosen:
        draft.behaviors.append({"selector": f"app={name}", **chosen})
    return options


def bare_pod(draft, name):
    options = pod_options(draft, name)
    if draft.chance(0.6):
        options["restartPolicy"] = draft.pick("Always", "OnFailure", "Never")
    if draft.chance(0.4):
        options["nodeName"] = draft.pick(*draft.nodes)
    if draft.chance(0.1):
        options["activeDeadlineSeconds"] = draft.pick(20, 600)
    made = pod(name, at=draft.pick(0, draft.time()), **options)
    if draft.chance(0.2):
        made["spec"]["containers"].append(container(draft, "second"))
    if draft.chance(0.25):
        phases = [
            {"seconds": draft.pick(10, 50), "resourceUsage": {"memory": draft.pick("1Gi", "3Gi")}}
            for _ in range(2)
        ]
        made["metadata"]["annotations"]["simSpec"] = yaml.safe_dump(phases)
    draft.add(made)


def served_deployment(draft, name):
    draft.add(deployment(name, draft.pick(1, 2, 3), **pod_options(draft, name)))
    if draft.chance(0.5):
        spec = {"selector": {"app": name}, "ports": [{"port": 80}]}
        draft.add(document("v1", "Service", name, at=draft.pick(0, draft.time()), spec=spec))


def pod_stream(draft, name):
    options = {"arrivals": {"every": 20}, "runtime": draft.pick(20, 90)}
    draft.add(stream(name, count=4, pod_spec=pod_options(draft, name), **options))


def delete_pod(draft, at):
    return [{"at": at, "delete": target}] if (target := draft.target("pod", at)) else []


def scale(draft, at):
    target = draft.target("deployment", at)
    return [{"at": at, "scale": target, "replicas": draft.pick(1, 4)}] if target else []


def set_image(draft, at):
    target = draft.target(draft.pick("deployment", "pod"), at)
    change = {"image": draft.pick(*IMAGES), "container": "main"}
    return [{"at": at, "setImage": target, **change}] if target else []


def outage(draft, at):
    node = f"node/{draft.pick(*draft.nodes)}"
    return [{"at": at, "fail": node}, {"at": at + draft.pick(20, 90, 400), "recover": node}]


def drain(draft, at):
    return [{"at": at, "drain": f"node/{draft.pick(*draft.nodes)}"}]


WORKLOADS = [bare_pod, bare_pod, bare_pod, served_deployment, pod_stream]
EVENTS = [delete_pod, delete_pod, scale, set_image, outage, drain]


def scenario_of(seed, *, span_s=1200, workloads=WORKLOADS, events=EVENTS):
    rng = Random(seed)
    count = rng.randint(1, 3)
    draft = Draft(rng, span_s, [f"general-{index}" for index in range(count)])
    allocatable = {"cpu": draft.pick(2, 4), "memory": "4Gi", "pods": draft.pick(4, 110)}
    draft.add(pool(count, allocatable=allocatable))
    for number in range(rng.randint(3, 7)):
        rng.choice(workloads)(draft, f"w{number}")
    happenings = [each for _ in range(4) for each in rng.choice(events)(draft, draft.time())]
    settings = {
        "until": span_s,
        "seed": seed,
        "behaviors": draft.behaviors,
        "images": [{"name": "slow:1", "pullTime": 30}, {"name": "typo:1", "missing": True}],
    }
    if draft.chance(0.2):
        settings["podSubnet"] = "10.0.0.0/29"
    return [*draft.documents, scenario(*happenings, **settings)]
