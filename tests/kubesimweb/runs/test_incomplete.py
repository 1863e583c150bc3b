import pytest

from kubesimweb.runs.recipes import Recipe
from simulation import Source, load
from tests.support.manifests import POOL, WEB, padded

DATABASE = "{apiVersion: example.com/v1, kind: Database, metadata: {name: a}, spec: {members: 3}}\n"
MISSING = ["database/a"]


def post(server, route, **body):
    return server.api.post(route, json=body).json()


def missing(answer):
    return [each["object"] for each in answer["missing"]]


@pytest.mark.parametrize("pad", [str, padded], ids=["small", "too large to keep as text"])
def test_a_saved_cluster_and_its_runs_input_know_what_was_dropped(server, name, pad):
    cluster = post(server, "/clusters", name=name, manifests=pad(f"{POOL}---\n{DATABASE}"))
    server.api.get(f"/clusters/{cluster['id']}", params={"wait": 60})

    run = server.wait(post(server, "/runs", cluster=cluster["id"], manifests=WEB))
    again = server.wait(server.launch(server.api.get(f"/runs/{run['id']}/input").text))

    assert run["summary"]["complete"] is False
    assert missing(run["summary"]) == missing(again["summary"]) == MISSING


def test_a_study_of_a_saved_workload_is_incomplete(server, name):
    workload = post(server, "/workloads", name=name, manifests=f"{WEB}---\n{DATABASE}")
    started = post(server, "/studies/plan", workload=workload["id"], manifests=POOL)

    study = server.api.get(f"/studies/{started['id']}", params={"wait": 80}).json()

    assert (study["complete"], missing(study["plan"])) == (False, MISSING)
    exported = server.api.get(f"/studies/{study['id']}/export", params={"format": "markdown"})
    assert "**Incomplete" in exported.text


def test_a_kind_that_an_earlier_release_dropped_is_still_missing():
    warning = "Database is not simulated: the pods that its operator would create are missing (a)"

    scenario = Recipe(not_simulated=[warning]).with_lost_kinds(load(Source("a", POOL.encode())))

    assert [str(each) for each in scenario.not_simulated if each.is_missing] == [warning]
