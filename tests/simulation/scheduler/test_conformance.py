"""Answers recorded from kube-scheduler 1.34.3. Never edit a recording: record it again."""

import json
import lzma
from pathlib import Path

import pytest

import simulation
from simulation.explaining.loaded import dispatcher_for
from simulation.model.obstacles import obstacles_in
from simulation.scheduler import Unplaced
from tests.support.scheduling import scheduler_config

RECORDINGS = Path(__file__).with_name("recordings")
KEYS = ("feasible", "scores", "best", "message", "preemption")


def recorded(name):
    with lzma.open(RECORDINGS / name, "rt") as lines:
        return [json.loads(line) for line in lines]


def decided(scenario, key):
    """What a real cycle does, in the terms of a recording."""
    dispatcher, pod = dispatcher_for(scenario, key)
    dispatcher.enqueue(pod)
    decision = dispatcher.attempt(0)
    if not isinstance(decision, Unplaced):
        ((_, choice),) = decision
        return choice.node_name, choice.ties
    if not decision.nominations:
        return decision.message, None
    (nomination,) = decision.nominations
    victims = sorted(victim.key for victim in nomination.victims)
    return decision.message, {"node": nomination.node_name, "victims": victims}


def differences(case):
    config = [scheduler_config(**case["config"])] if case["config"] else []
    scenario = simulation.load([*case["objects"], case["pod"], *config])
    metadata, expect = case["pod"]["metadata"], case["expect"]
    key = f"{metadata.get('namespace', 'default')}/{metadata['name']}"
    explained = simulation.explain(scenario, key).to_dict()
    for field in KEYS:
        if explained.get(field) != expect.get(field):
            yield case["name"], field, explained.get(field), expect.get(field)
    if message := expect.get("message"):
        obstacles = obstacles_in(message)
        counted = {each["reason"]: each["count"] for each in explained["reasons"]}
        read = {reason: nodes for reason, nodes in obstacles if nodes}
        if read != counted or not all(each.rule for each in obstacles):
            yield case["name"], "the obstacles read from the message", obstacles, counted
    allowed = [(node, len(expect["best"])) for node in expect["best"]]
    outcome = decided(scenario, key)
    if outcome not in (allowed or [(expect["message"], expect.get("preemption"))]):
        yield case["name"], "the compiled cycle", outcome, expect


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("first", 625),
        pytest.param("seed-101", 1125, marks=pytest.mark.slow),
        pytest.param("seed-202", 1000, marks=pytest.mark.slow),
        ("odd-corners", 45),
    ],
)
def test_every_recorded_answer_is_matched(name, count, compile_after):
    compile_after(0)
    cases = recorded(f"{name}.jsonl.xz")

    assert len(cases) == count
    assert [each for case in cases for each in differences(case)] == []


@pytest.mark.parametrize("nodes_until_compiled", [0, 10**12], ids=["compiled", "plain"])
def test_a_large_cluster_is_sampled_as_recorded(nodes_until_compiled, compile_after):
    """Pods placed in turn on 330 nodes in uneven zones, with the default percentage to score."""
    compile_after(nodes_until_compiled)
    (recording,) = recorded("sampling.json.xz")
    cluster = simulation.load([*recording["nodes"], recording["steps"][0]["pod"]])
    dispatcher, _ = dispatcher_for(cluster, "p0")
    cache, scheduler = dispatcher.cache, dispatcher.policy.scheduler

    for step in recording["steps"]:
        _, pod = dispatcher_for(
            simulation.load([step["pod"]], partial=True), step["pod"]["metadata"]["name"]
        )
        found = scheduler.examine(pod, cache.snapshot(), scheduler.offset)
        choice = scheduler.schedule(pod, cache.snapshot(), cache)
        cache.add_pod(pod, step["node"])

        names = [cache.columns.names[row] for row in found.scored]
        totals = dict(zip(names, sum(found.scores.values()), strict=True)) if found.scores else {}
        assert (found.examined, totals) == (step["evaluated"], step["totals"])
        best = [name for name in totals if totals[name] == totals[step["node"]]] or [step["node"]]
        assert (choice.node_name in best, choice.ties) == (True, len(best))
