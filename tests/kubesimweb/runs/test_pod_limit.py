"""Every route that takes an `until` counts the pods that it leads to."""

import pytest
import yaml

from kubesimweb.runs.models import Run
from tests.support.documents import deployment, pool, scenario, stream

TICKING = [pool(), deployment("web"), stream("s", arrivals={"every": "1s"}, runtime="1s")]


@pytest.mark.parametrize(
    ("route", "fields"),
    [
        ("runs", {"manifests": yaml.safe_dump_all(TICKING)}),
        ("runs/{}/what-if", {}),
        ("runs/{}/what-if", {"pools": {"general": 2}}),
        ("studies/compare", {"manifests": yaml.safe_dump_all(TICKING)}),
        ("studies/plan", {"run": None}),
        ("studies/headroom", {"run": None, "target": "deploy/web"}),
    ],
)
def test_an_until_that_passes_it_is_refused(editor, queue_run, route, fields):
    run = queue_run(yaml.safe_dump_all([*TICKING, scenario(until="1m")]))
    body = {name: value or run.pk for name, value in fields.items()} | {"until": "3650d"}

    reply = editor.post(f"/api/v1/{route.format(run.pk)}", body, "application/json")

    assert reply.status_code == 422
    assert "KUBESIM_MAX_PODS" in reply.json()["message"]
    assert Run.objects.count() == 1


def test_an_until_that_keeps_a_long_scenario_under_it_is_not(editor):
    body = {"manifests": yaml.safe_dump_all([*TICKING, scenario(until="3650d")]), "until": "1m"}

    run = editor.post("/api/v1/runs", body, "application/json").json()
    again = editor.post(
        f"/api/v1/runs/{run['id']}/what-if", {"pools": {"general": 2}}, "application/json"
    )

    assert again.status_code == 202
