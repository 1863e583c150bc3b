"""Whole scenarios, with the answers that a real Kubernetes 1.34.3 control plane gave."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import simulation
from tests.support.documents import condition, names, terminating
from tests.support.pod_status import is_ready

FOLDER = Path(__file__).with_name("scenarios")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
CHECKS = [
    pytest.param(file, check, id=f"{file} {check['selector']} at {check['at'] or 'the end'}")
    for file, case in EXPECTED.items()
    for check in case["checks"]
]


@cache
def result_of(file):
    return simulation.run(simulation.load(FOLDER / file))


def facts_about(pods):
    leaving = terminating(pods)
    staying = [pod for pod in pods if pod not in leaving]
    by_phase = {
        phase.lower(): [pod for pod in staying if pod["status"]["phase"] == phase]
        for phase in ("Running", "Pending", "Succeeded", "Failed")
    }
    unfinished = by_phase["running"] + by_phase["pending"]
    per_node = Counter(pod["spec"]["nodeName"] for pod in by_phase["running"])
    return {phase: len(group) for phase, group in by_phase.items()} | {
        "terminating": len(leaving),
        "ready": sum(map(is_ready, staying)),
        "per_node": sorted(per_node.values(), reverse=True),
        "names": sorted(names(unfinished)),
        "images": Counter(pod["spec"]["containers"][0]["image"] for pod in unfinished),
        "messages": [
            condition(pod, "PodScheduled").get("message", "") for pod in by_phase["pending"]
        ],
    }


def test_every_scenario_has_answers():
    assert sorted(path.name for path in FOLDER.glob("*.yaml")) == sorted(EXPECTED)


@pytest.mark.parametrize(("file", "check"), CHECKS)
def test_pods_are_as_recorded(file, check):
    facts = facts_about(result_of(file).get("pods", at=check["at"], selector=check["selector"]))

    wanted = {key: check[key] for key in check if key not in ("at", "selector", "message")}
    assert {key: facts[key] for key in wanted} == wanted
    if "message" in check:
        assert any(check["message"] in message for message in facts["messages"])
