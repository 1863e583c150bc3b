"""Random changes to a small cluster, with the scheduler checked against one that starts afresh."""

import random
from dataclasses import replace

import pytest

import simulation
from simulation.loading import read_object
from simulation.loading.scheduler_config import read_scheduler_config
from simulation.model.pods import Pod
from simulation.model.scenario import Settings
from simulation.model.taints import Taint
from simulation.scheduler import Dispatcher, NodeLocalPlugin, Rejection, Unplaced, register
from simulation.scheduler.failures import Preemption
from simulation.scheduler.state import cache as cache_module
from simulation.testing import make_node, make_pod
from tests.support.documents import deployment, document, pool, stream
from tests.support.scheduling import (
    HOSTNAME,
    PREFERRED,
    REQUIRED,
    ZONE,
    priority_class,
    scheduler_config,
    spread,
    term,
)

APPS = ("web", "db", "job")
RULES = (
    lambda app: {},
    lambda app: {},
    lambda app: {"gpus": 0.4},
    lambda app: {"gpus": 1},
    lambda app: {"host_ports": [80]},
    lambda app: {"nodeSelector": {ZONE: "a"}},
    lambda app: {"tolerations": [{"operator": "Exists"}]},
    lambda app: {"preemptionPolicy": "Never"},
    lambda app: {"topologySpreadConstraints": spread(app)},
    lambda app: {"topologySpreadConstraints": spread(app, HOSTNAME, hard=False)},
    lambda app: {"affinity": {"podAffinity": {REQUIRED: [term(app, ZONE)]}}},
    lambda app: {"affinity": {"podAntiAffinity": {REQUIRED: [term(app)]}}},
    lambda app: {"affinity": {"podAntiAffinity": {REQUIRED: [term(app, ZONE)]}}},
    lambda app: {
        "affinity": {"podAffinity": {PREFERRED: [{"weight": 9, "podAffinityTerm": term(app)}]}}
    },
)


class Sociable(NodeLocalPlugin):
    def cache_key(self, pod):
        return pod.shape.labels["app"]

    def filter(self, pod, nodes):
        if pod.shape.labels["app"] == "job":
            yield Rejection("needs a web pod", nodes.count_pods("app=web") == 0)

    def score(self, pod, nodes):
        return nodes.requested("pods") * 7


class World:
    """Plays the cluster's part for a dispatcher, and keeps its own record of the state."""

    def __init__(self, seed, scheduler):
        self.random = rng = random.Random(seed)
        self.settings = Settings(scheduler=scheduler, seed=seed)
        self.dispatcher = Dispatcher(self.settings, None)
        self.nodes, self.services = {}, {}
        self.pending, self.assumed, self.bound, self.nominated = [], {}, [], {}
        self.made = self.now_ms = 0
        self.shapes = [
            make_pod(
                cpu=rng.choice(["300m", 1, 2]),
                labels={"app": rng.choice(APPS)},
                priority=rng.choice([0, 0, 5, 9]),
                **rng.choice(RULES)(rng.choice(APPS)),
            ).shape
            for _ in range(6)
        ]

    def change(self):
        changes = (
            *[self.create] * 6,
            *[self.delete] * 3,
            *[self.put_node] * 2,
            *[self.bind] * 3,
            *(self.remove_node, self.relabel, self.terminate, self.toggle_service, self.try_out),
        )
        self.now_ms += self.random.choice([0, 300, 20_000])
        self.random.choice(changes)()

    def create(self):
        self.made += 1
        self.pending.append(Pod(self.made, f"p{self.made}", self.random.choice(self.shapes)))
        self.dispatcher.enqueue(self.pending[-1])

    def delete(self):
        leaving = [pod for pod in self.bound if pod.terminating]
        if pods := leaving or [*self.pending, *self.assumed, *self.bound]:
            self.remove(self.random.choice(pods))

    def terminate(self):
        if staying := [pod for pod in self.bound if not pod.terminating]:
            pod = self.random.choice(staying)
            pod.terminating = True
            self.dispatcher.mark_terminating(pod)

    def remove(self, pod):
        self.dispatcher.remove_pod(pod)
        self.assumed.pop(pod, None)
        self.nominated.pop(pod, None)
        self.pending = [each for each in self.pending if each is not pod]
        self.bound = [each for each in self.bound if each is not pod]

    def bind(self):
        for pod, name in list(self.assumed.items()):
            del self.assumed[pod]
            if name in self.nodes and self.random.random() < 0.9:
                pod.node_name, pod.started_ms = name, self.now_ms
                self.dispatcher.confirm(pod)
                self.bound.append(pod)
            else:
                self.dispatcher.forget(pod, self.now_ms)
                self.pending.append(pod)

    def relabel(self):
        if pods := [*self.pending, *self.bound]:
            pod = self.random.choice(pods)
            old, pod.shape = pod.shape, replace(pod.shape, labels={"app": self.random.choice(APPS)})
            self.dispatcher.update_pod(pod, old)

    def put_node(self):
        rng = self.random
        node = make_node(
            f"n{rng.randrange(6)}", cpu=rng.choice([2, 4]), gpus=2, zone=rng.choice("abc")
        )
        effect = rng.choice(["NoSchedule", "PreferNoSchedule", None, None, None])
        self.nodes[node.name] = replace(node, taints=(Taint("k", effect),) if effect else ())
        self.dispatcher.put_node(self.nodes[node.name])

    def remove_node(self):
        if len(self.nodes) > 2:
            name = self.random.choice(list(self.nodes))
            for pod in [each for each in self.bound if each.node_name == name]:
                self.remove(pod)
            self.dispatcher.remove_node(self.nodes.pop(name).name)
            self.assumed = {p: "" if on == name else on for p, on in self.assumed.items()}
            self.nominated = {p: on for p, on in self.nominated.items() if on != name}

    def toggle_service(self):
        app = self.random.choice(APPS)
        if app in self.services:
            self.dispatcher.remove_object(self.services.pop(app))
        else:
            spec = {"selector": {"app": app}, "ports": [{"port": 80}]}
            self.services[app] = read_object(document("v1", "Service", app, spec=spec))
            self.dispatcher.put_object(self.services[app])

    def try_out(self):
        with self.dispatcher.dry_run() as dry_run:
            dry_run.add_node(make_node("extra", zone="d"))
            moving = dry_run.vacate(self.random.choice(list(self.nodes))) if self.nodes else []
            for pod in moving + self.pending:
                dry_run.place(pod)

    def settle(self):
        for _ in range(2000):
            decision = self.dispatcher.attempt(self.now_ms)
            if decision is None and self.dispatcher.next_attempt_ms() is None:
                return
            if decision is None:
                self.now_ms = self.dispatcher.next_attempt_ms()
            elif isinstance(decision, Unplaced):
                self.apply(decision)
            else:
                for pod, choice in decision:
                    self.pending.remove(pod)
                    self.nominated.pop(pod, None)
                    self.assumed[pod] = choice.node_name
        pytest.fail("the queue never goes quiet")

    def apply(self, unplaced):
        for pod in unplaced.unnominated:
            self.nominated.pop(pod, None)
        self.nominated.update((each.pod, each.node_name) for each in unplaced.nominations)
        for victim in (victim for each in unplaced.nominations for victim in each.victims):
            if victim in self.assumed:
                self.remove(victim)
            else:
                victim.terminating = True
                self.dispatcher.mark_terminating(victim)

    def afresh(self):
        fresh = Dispatcher(self.settings, None)
        for node in self.nodes.values():
            fresh.put_node(node)
        for service in self.services.values():
            fresh.put_object(service)
        for pod, name in (*((pod, pod.node_name) for pod in self.bound), *self.assumed.items()):
            if name:
                devices = pod.gpu_devices
                fresh.cache.add_pod(pod, name)
                assert pod.gpu_devices == devices
        for pod, name in self.nominated.items():
            fresh.cache.nominate(pod, fresh.cache.nodes[name])
        for name, info in self.dispatcher.cache.nodes.items():
            fresh.cache.nodes[name].preempted = info.preempted
        return fresh


def answer(dispatcher, pod):
    """All that the scheduler says of a pod, with nodes by name."""
    nodes = dispatcher.cache.snapshot()
    found, names = dispatcher.policy.examine(pod, nodes, None), nodes.names
    prepared = dispatcher.policy.scheduler.prepared_for(pod.shape, dispatcher.cache)
    assert prepared.blocked(pod).tolist() == found.diagnosis.blocked.tolist()
    outcome = found.failure and found.failure.preemption
    preemption = outcome if isinstance(outcome, Preemption) else None
    return {
        "feasible": sorted(nodes.where(~found.diagnosis.blocked).names),
        "message": found.failure and found.failure.message,
        "victims": preemption and sorted(victim.shape.priority for victim in preemption.victims),
        "scores": {
            (plugin, names[row]): score
            for plugin, scores in found.scores.items()
            for row, score in zip(found.scored, scores, strict=True)
        },
    }


def worlds(seeds, scheduler):
    register(Sociable)
    for seed in seeds:
        world = World(seed, scheduler)
        for step in range(80):
            for _ in range(world.random.choice([1, 1, 3])):
                world.change()
            world.settle()
            if world.nodes:
                yield world, f"seed {seed}, step {step}"


SEEDS = 20


@pytest.mark.parametrize("scheduler", ["default", "Sociable"])
@pytest.mark.slow
def test_cached_answers_equal_answers_computed_afresh(scheduler, monkeypatch):
    monkeypatch.setattr(cache_module, "_SHAPES_BEFORE_SWEEP", 2)
    for world, where in worlds(range(SEEDS // 2), scheduler):
        if world.random.random() < 0.1:
            world.dispatcher.cache.trim()
        fresh = world.afresh()
        for pod in [Pod(-1, "probe", shape) for shape in world.shapes] + list(world.nominated):
            assert answer(world.dispatcher, pod) == answer(fresh, pod), where


@pytest.mark.parametrize("scheduler", ["default", "Sociable"])
@pytest.mark.slow
def test_an_idle_queue_holds_no_pod_that_could_be_placed_or_could_preempt(scheduler):
    waited = 0
    for world, where in worlds(range(100, 100 + SEEDS), scheduler):
        fresh = world.afresh()
        for pod in {(p.shape, p in world.nominated and p): p for p in world.pending}.values():
            found = answer(fresh, pod)
            assert (found["feasible"], found["victims"]) == ([], None), (where, pod)
            waited += 1
    assert waited > 1000


CURVE = {"shape": [{"utilization": 10, "score": 2}, {"utilization": 70, "score": 9}]}


@pytest.mark.parametrize(
    "strategy",
    [
        {"type": "LeastAllocated"},
        {"type": "MostAllocated", "resources": [{"name": "cpu", "weight": 3}, {"name": "memory"}]},
        {"type": "RequestedToCapacityRatio", "requestedToCapacityRatio": CURVE},
        {
            "type": "LeastAllocated",
            "resources": [{"name": "ephemeral-storage"}, {"name": "memory"}, {"name": "cpu"}],
        },
    ],
    ids=lambda strategy: f"{strategy['type']}-{len(strategy.get('resources', ()))}",
)
def test_the_compiled_loops_give_the_same_journal(strategy, compile_after):
    args = {"name": "NodeResourcesFit", "args": {"scoringStrategy": strategy}}
    config = scheduler_config({"pluginConfig": [args]})
    assert read_scheduler_config(config).profiles[0].fit.strategy == strategy["type"]
    arrivals = {"arrivals": {"poisson": {"perMinute": 200}}, "runtime": "3m"}
    scenario = simulation.load(
        [
            config,
            priority_class("high", 10),
            pool(90, name="small", cpu=2, zones=["a", "b"]),
            pool(70, name="large", cpu=3, memory="5Gi", zones=["a", "b", "c"]),
            pool(10, name="bare", cpu=1),
            deployment("web", 120, cpu="130m"),
            deployment("api", 60, topologySpreadConstraints=spread("api")),
            deployment("db", 30, affinity={"podAntiAffinity": {REQUIRED: [term("db")]}}),
            deployment("ui", 30, topologySpreadConstraints=spread("ui", hard=False)),
            stream("batch", cpu="700m", count=600, **arrivals),
            stream(
                "rush",
                cpu=1,
                count=150,
                at="2m",
                pod_spec={"priorityClassName": "high"},
                **arrivals,
            ),
        ]
    )

    def journal(nodes_until_compiled):
        compile_after(nodes_until_compiled)
        chunks = list(simulation.Simulation(scenario, until="10m"))
        assert simulation.Result(chunks).summary().to_dict()["disruptions"]["preemptions"] > 20
        return [chunk.digest() for chunk in chunks]

    assert journal(0) == journal(10**12)


def test_the_compiled_loops_agree_across_blocks_and_once_a_pod_requests_nothing(compile_after):
    idle = stream("idle", count=300, at="1m", arrivals={"every": "200ms"}, runtime="1m")
    del idle["spec"]["template"]["spec"]["containers"][0]["resources"]
    sized = {"container": {"resources": {"requests": {"cpu": "700m", "memory": "1Gi"}}}}
    taints = [{"key": "kept", "effect": "NoSchedule"}]
    scenario = simulation.load(
        [
            pool(300, name="small", cpu=1),
            pool(280, name="kept", taints=taints),
            pool(90, name="large", cpu=3),
            stream("batch", pod_spec=sized, count=900, arrivals={"every": "100ms"}, runtime="80s"),
            idle,
        ]
    )

    def journal(nodes_until_compiled):
        compile_after(nodes_until_compiled)
        return [chunk.digest() for chunk in simulation.Simulation(scenario)]

    assert journal(0) == journal(10**12)


@pytest.mark.parametrize("nodes_until_compiled", [0, 10**12])
def test_pods_that_request_nothing_weigh_on_a_shape_that_was_placed_before_them(
    compile_after, nodes_until_compiled
):
    compile_after(nodes_until_compiled)
    sized = {"container": {"resources": {"requests": {"cpu": "100m", "memory": "1Gi"}}}}
    unsized = {"container": {"resources": {}}, "nodeName": "general-0"}
    documents = [
        pool(2),
        stream("job", pod_spec=sized, count=20, arrivals={"every": "10s"}, runtime="1s"),
        stream("idle", pod_spec=unsized, count=10, at="5s"),
    ]

    jobs = simulation.run(simulation.load(documents)).get("pods", selector="app=job")

    later = [job for job in jobs if job["metadata"]["name"] != "job-0"]
    assert [job["spec"]["nodeName"] for job in later] == ["general-1"] * 19
