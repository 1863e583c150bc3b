"""Runs that fail by themselves, side by side with one that does not."""

import pytest

from tests.kubesimweb.faults.rig import MANIFESTS, PLUGINS, frames
from tests.support.manifests import SHOP
from tests.support.servers import serve
from tests.support.team import running_team

LIMITS = {"KUBESIM_RUN_SECONDS": 10, "KUBESIM_RUN_MEMORY_MB": 350, "KUBESIM_PLUGINS": PLUGINS}


@pytest.fixture(scope="module", params=["local", "team"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    if request.param == "local":
        running = serve(folder, **LIMITS)
    else:
        backends = map(request.getfixturevalue, ["postgres_server", "redis_server"])
        running = running_team(folder, *backends, **LIMITS)
    with running as server:
        yield server


@pytest.fixture(scope="module")
def runs(server):
    names = ("Hanging", "Greedy", "Raising")
    failing = {name: server.launch(MANIFESTS, scheduler=name) for name in names}
    return failing | {"bystander": server.launch(SHOP)}


@pytest.mark.parametrize(
    ("scheduler", "words"),
    [
        pytest.param("Raising", "not this one", id="its plugin raises"),
        pytest.param("Greedy", "more memory than the limit of 350 MB", id="it runs out of memory"),
        pytest.param("Hanging", "longer than the time limit of 10 s", id="it runs out of time"),
    ],
)
def test_a_run_fails_once_says_why_and_keeps_its_results_so_far(server, runs, scheduler, words):
    *messages, end = server.stream(runs[scheduler])

    run = end["run"]
    streamed = {pod["name"] for frame in frames(messages) for pod in frame.get("pods", ())}
    summary = server.api.get(f"/runs/{run['id']}/summary").json()
    assert (run["status"], run["attempt"]) == ("failed", 1)
    assert words in run["message"]
    assert 0 < len(streamed) == summary["pods"]["total"] <= 801


def test_the_others_are_not_disturbed(server, runs):
    run = server.wait(runs["bystander"])

    assert (run["status"], run["attempt"]) == ("succeeded", 1)


def test_every_log_line_about_a_run_has_its_id_even_a_plugins_own(server, runs):
    run = server.wait(runs["Raising"])

    for said in ("queued by local user", "started on", "about to raise", "failed"):
        assert f" run={run['id']}: {said}" in server.log
