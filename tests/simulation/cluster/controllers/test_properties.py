from collections import Counter
from functools import cache

import pytest

from simulation.cluster.controllers.policy.budgets import Budgets
from simulation.cluster.controllers.workloads import deployment_sizes
from tests.support.invariants import run_checked
from tests.support.random_scenarios import scenario_of
from tests.support.random_workloads import EVENTS, WORKLOADS

SEEDS = range(60)


def checked(seed):
    return run_checked(scenario_of(seed, span_s=600, workloads=WORKLOADS, events=EVENTS))


@cache
def judged(seed):
    run = checked(seed)
    last_ms = max(run.states, default=0)
    run.states = {at_ms: run.states[at_ms] for at_ms in run.states if at_ms == last_ms}
    run.assert_journal_agrees_with_engine()
    addresses = [each["spec"]["clusterIP"] for each in run.result.get("services")]
    assert len(set(addresses)) == len(addresses)
    return run.witness.seen


@pytest.mark.parametrize("seed", SEEDS)
def test_controllers_keep_their_promises(seed):
    judged(seed)


def test_the_scenarios_put_every_promise_to_the_test():
    seen = sum(map(judged, SEEDS), Counter())

    assert min(seen[kind] for kind in ("eviction", "quota", "surge", "unavailability")) >= 10


@pytest.mark.parametrize(
    ("owner", "name", "faulty"),
    [
        pytest.param(Budgets, "refusal", lambda *_: None, id="a budget that is ignored"),
        pytest.param(
            deployment_sizes, "grown", lambda bounds, *_: bounds.replicas, id="too great a surge"
        ),
        pytest.param(
            deployment_sizes, "shrunk", lambda *args: [0] * len(args[2]), id="too few available"
        ),
    ],
)
def test_the_checks_notice_a_fault(monkeypatch, owner, name, faulty):
    monkeypatch.setattr(owner, name, faulty)

    with pytest.raises(AssertionError, match="default/"):
        list(map(checked, SEEDS))
