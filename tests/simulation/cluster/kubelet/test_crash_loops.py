import pytest

import simulation
from simulation.cluster.controllers.workloads.replica_set import ReplicaSetController
from simulation.cluster.core.clock import Stage
from simulation.cluster.core.live import PodChange
from simulation.cluster.core.skipping import skip_always, skip_if_never_ready
from simulation.journal import RowKind
from simulation.journal.chunk import KIND
from simulation.model.selectors import Selector
from tests.support.documents import budget, deployment, document, pod, pool, scenario, simulate
from tests.support.invariants import run_checked
from tests.support.pod_status import pod_at, restart_count
from tests.support.random_scenarios import scenario_of

CRASHES = {"runtime": 20, "exitCode": 1, "usage": {"cpu": "200m", "memory": "100Mi"}}
SERVICE = document(
    "v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}
)
BARE = pod("web", restartPolicy="Always")
# Its last pods find room a minute after the others.
STAGGERED = [pod("squatter", cpu=2, runtime=60), deployment("web", 4, cpu="700m"), SERVICE]


def untimed_status(deployment):
    """The times on its conditions stand still while crash loops are skipped, as the docs say."""
    status = deployment["status"]
    conditions = [(each["type"], each["status"], each["reason"]) for each in status["conditions"]]
    return status | {"conditions": conditions}


def answers(result, instants_ms):
    yield "summary", result.summary().to_dict()
    yield "series", result.series(buckets=64)
    yield "timeline", result.timeline(mode="bars")
    for at in (f"{at_ms}ms" for at_ms in instants_ms):
        for kind in ("pods", "replicasets", "endpoints"):
            yield f"{kind} at {at}", result.get(kind, at=at)
        yield f"deployments at {at}", list(map(untimed_status, result.get("deployments", at=at)))
        # Different pods' events of one instant have no order that means anything.
        events = sorted(result.get("events", at=at), key=lambda each: each["metadata"]["name"])
        yield f"events at {at}", events
        yield f"metrics at {at}", result.pod_metrics_page(at=at)


def loops_in(run):
    return sum((chunk.columns[KIND] == RowKind.POD_LOOP).sum() for chunk in run.chunks)


def assert_same_answers(skipped, stepped, instants_ms):
    both = answers(skipped.result, instants_ms), answers(stepped.result, instants_ms)
    for (question, got), (_, expected) in zip(*both, strict=True):
        assert got == expected, question


@pytest.mark.parametrize(
    ("documents", "behavior", "event"),
    [
        pytest.param([BARE], {}, None, id="a bare pod"),
        pytest.param([BARE], {"startup": "never"}, None, id="one that is never ready"),
        pytest.param([BARE], {"runtime": 700}, None, id="one whose back-off resets"),
        pytest.param([pod("web", container={"image": "typo:1"})], {}, None, id="a missing image"),
        pytest.param([deployment("web", 3), SERVICE], {}, None, id="a Deployment with a Service"),
        pytest.param(STAGGERED, {}, None, id="a rollout whose pods are never all ready at once"),
        pytest.param(STAGGERED, {}, {"restart": "deployment/web"}, id="and is begun again"),
        pytest.param([BARE, SERVICE], {}, {"delete": "pod/web"}, id="deleted"),
        pytest.param([BARE, SERVICE], {}, {"delete": "service/web"}, id="its Service deleted"),
        pytest.param([BARE], {}, {"fail": "node/general-0"}, id="its node fails"),
        pytest.param(
            [deployment("web", 3)], {}, {"scale": "deployment/web", "replicas": 1}, id="scaled"
        ),
        pytest.param(
            [deployment("web", 3), SERVICE],
            {},
            {"setImage": "deployment/web", "image": "web:2"},
            id="replaced by a rollout",
        ),
        pytest.param(
            [BARE, budget("web", at=5000, minAvailable=1)],
            {},
            {"drain": "node/general-0"},
            id="a budget arrives",
        ),
        pytest.param(
            [BARE, pod("hog", at=5000, container={"image": "hog:1"})],
            {},
            None,
            id="its node runs short of memory at its next start",
        ),
    ],
)
@pytest.mark.parametrize("event_at", [5220, 5400], ids=["while it runs", "while it waits"])
def test_skipping_changes_no_answer(documents, behavior, event, event_at):
    behaviors = [
        {"image": "web:1", **CRASHES, **behavior},
        {"image": "hog:1", "usage": {"memory": "16300Mi"}},
    ]
    events = [{"at": event_at, **event}] if event else []
    images = [{"name": "typo:1", "missing": True}]
    whole = [pool(), *documents, scenario(*events, behaviors=behaviors, images=images, until="3h")]

    skipped, stepped = run_checked(whole, skip_loops=True), run_checked(whole)

    assert loops_in(skipped) > loops_in(stepped) == 0
    instants_ms = [4_889_999, 4_890_000, 4_910_000, event_at * 1000, 6_000_000, 10_800_000]
    assert_same_answers(skipped, stepped, instants_ms)


@pytest.mark.parametrize("seed", [*range(10), 216])
def test_nor_in_random_scenarios(seed):
    documents = scenario_of(seed, span_s=8000)

    skipped, stepped = run_checked(documents, skip_loops=True), run_checked(documents)

    assert_same_answers(skipped, stepped, [2_500_000, 4_000_000, 8_000_000])


@pytest.mark.parametrize("startup", [0, "never"], ids=["ready between crashes", "never ready"])
@pytest.mark.parametrize(
    "workload",
    [
        pytest.param([pod(f"p{n}", at=n, restartPolicy="Always") for n in range(100)], id="bare"),
        pytest.param([deployment("web", 100), SERVICE], id="in a Deployment"),
        pytest.param(
            [*[pod(f"squatter{n}", cpu=3, runtime=60) for n in range(5)], deployment("web", 100)],
            id="in a rollout that never completes",
        ),
    ],
)
def test_a_month_of_a_hundred_crash_loops_makes_a_small_journal(workload, startup):
    settings = scenario(behaviors=[CRASHES | {"startup": startup}], until="30d")

    chunks = list(simulation.Simulation(simulation.load([pool(5), *workload, settings])))

    assert sum(chunk.columns.shape[1] for chunk in chunks) < 15_000
    assert sum(len(chunk.to_bytes()) for chunk in chunks) < 100_000
    assert sum((chunk.columns[KIND] == RowKind.POD_LOOP).sum() for chunk in chunks) == 100


def test_a_month_of_restarts_is_counted():
    result = simulate(pool(), BARE, scenario(behaviors=[CRASHES], until="30d"))

    # Five restarts take 410 s, and each of the others 320 s.
    restarts = 5 + (30 * 86_400 - 410) // 320
    assert restart_count(pod_at(result, "web")) == restarts
    assert result.summary().to_dict()["disruptions"]["restarts"] == restarts


def a_day_of_crashes(workload, **behavior):
    settings = scenario(behaviors=[CRASHES | behavior], until="1d")
    return simulation.Simulation(simulation.load([pool(), workload, settings]))


RESTARTS_IN_A_DAY = 5 + (86_400 - 410) // 320


@pytest.mark.parametrize(
    ("answer", "behavior", "sees_every_restart"),
    [
        pytest.param((), {}, True, id="it says nothing"),
        pytest.param((), {"startup": "never"}, True, id="nor of a pod that is never ready"),
        pytest.param((skip_if_never_ready,), {}, True, id="it acts on readiness, which changes"),
        pytest.param((skip_if_never_ready,), {"startup": "never"}, False, id="which never does"),
        pytest.param((skip_always,), {}, False, id="it needs neither"),
    ],
)
def test_a_watcher_sees_every_turn_unless_it_allows_skipping(answer, behavior, sees_every_restart):
    run, changes = a_day_of_crashes(BARE, **behavior), []
    run.cluster.informer.watch("default", Selector(), lambda _, each: changes.append(each), *answer)

    list(run)

    assert (changes.count(PodChange.RESTARTED) == RESTARTS_IN_A_DAY) == sees_every_restart


def test_so_does_an_owner(monkeypatch):
    monkeypatch.delattr(ReplicaSetController, "may_skip")
    run = a_day_of_crashes(deployment("web", 1))

    list(run)

    assert [each.restarts for each in run.cluster.pods.by_key.values()] == [RESTARTS_IN_A_DAY]


def test_a_controller_that_polls_is_given_pods_that_are_up_to_date():
    run, seen = a_day_of_crashes(BARE), []

    def poll(_):
        (found,) = run.cluster.informer.pods("default", Selector())
        seen.append((found.restarts, found.ready))

    # The 105th restart is at 32,410 s, and the 205th at 64,410 s. Each runs for 20 s.
    run.cluster.clock.call_at(32_415_000, Stage.EVENTS, poll, None)
    run.cluster.clock.call_at(64_435_000, Stage.EVENTS, poll, None)
    list(run)

    assert seen == [(105, True), (205, False)]
