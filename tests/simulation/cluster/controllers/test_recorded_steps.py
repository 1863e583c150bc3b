"""Step by step against Kubernetes 1.34.3, whose answers are in recorded_steps.json.

The API server, controller manager and scheduler were real. After each step the cluster was left
to settle, and then observed. A stand-in for the kubelet acted at once on each image's tag, and
removed deleted pods unless their grace period was a day.
"""

import json
from functools import partial
from pathlib import Path

import pytest

from simulation.model.objects import merge_patch
from tests.support.documents import pool, scenario, simulate
from tests.support.observations import observe

CASES = json.loads(Path(__file__).with_name("recorded_steps.json").read_text())
STEP_SECONDS = 120
APPS = ("agent", "db", "web", "work")
KUBELET = {
    "images": [{"name": f"{app}:missing", "missing": True} for app in APPS],
    "behaviors": [
        {"image": "work:1", "runtime": "2d"},
        {"image": "work:fails", "runtime": 1, "exitCode": 1},
        {"image": "work:succeeds", "runtime": 1},
        *({"image": f"{app}:unready", "startup": "never"} for app in APPS),
    ],
}


def timed(obj, at):
    obj = merge_patch(obj, {"metadata": {"annotations": {"kubesim/at": str(at)}}})
    holder = obj.get("spec", {}).get("template")
    if holder is None:
        return obj
    # Without a probe a pod is always ready, and the recording's pods took no time to stop.
    grace = holder["spec"].get("terminationGracePeriodSeconds", 1)
    probe = {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}}
    containers = [each | probe for each in holder["spec"]["containers"]]
    spec = {"terminationGracePeriodSeconds": grace, "containers": containers}
    return merge_patch(obj, {"spec": {"template": {"spec": spec}}})


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_step_ends_as_it_did_in_kubernetes(case):
    steps = {index * STEP_SECONDS: step for index, step in enumerate(case["steps"])}
    actions = [(at, action) for at, step in steps.items() for action in step["do"]]
    objects = [timed(action, at) for at, action in actions if "kind" in action]
    events = [action | {"at": at} for at, action in actions if "kind" not in action]
    until = len(steps) * STEP_SECONDS

    result = simulate(pool(case["nodes"]), *objects, scenario(*events, until=until, **KUBELET))

    seen = [observe(partial(result.get, at=at + STEP_SECONDS - 1)) for at in steps]
    assert seen == [step["then"] for step in steps.values()]
