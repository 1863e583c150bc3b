"""A study's steps, taken by hand: no broker is there to deliver anything."""

import signal
from datetime import timedelta

import pytest
from django.utils import timezone

from kubesimweb.runs.execution import execute_next_run
from kubesimweb.runs.lifecycle import cancel_run, delete_run
from kubesimweb.runs.models import Run, RunInput
from kubesimweb.runs.recipes import Recipe
from kubesimweb.studies.bodies import body_of
from kubesimweb.studies.lifecycle import delete_study, launch_study, recover_studies
from kubesimweb.studies.models import Study
from kubesimweb.studies.steps import step_next_study
from kubesimweb.workers.waking import Queue
from simulation import Source
from tests.support.manifests import SHOP, jobs
from tests.support.servers import eventually, serve


@pytest.fixture
def study(make_user):
    return body_of("plan")(manifests=SHOP).start(make_user("admin"))


def work_until_idle(study):
    while step_next_study("a") or execute_next_run("a", Queue.STUDIES):
        pass
    study.refresh_from_db()


def test_it_is_due_only_when_there_is_something_to_look_at(study):
    assert step_next_study("a")
    assert not step_next_study("a")
    assert execute_next_run("a", Queue.STUDIES)
    assert step_next_study("b")


def test_a_step_whose_worker_vanished_is_taken_again(study):
    Study.objects.due().claim_first("vanished")
    assert not step_next_study("a")

    Study.objects.update(lease_expires_at=timezone.now() - timedelta(seconds=5))
    recover_studies(Study.objects.expired())
    work_until_idle(study)

    assert (study.status, study.answer["count"]) == ("succeeded", 3)


def test_a_run_that_was_measured_may_be_deleted_meanwhile(study):
    step_next_study("a"), execute_next_run("a", Queue.STUDIES), step_next_study("a")

    delete_run(Run.objects.get(status="succeeded"))
    work_until_idle(study)

    assert study.answer["count"] == 3


@pytest.mark.parametrize(("withdraw", "word"), [(cancel_run, "cancelled"), (delete_run, "deleted")])
def test_withdrawing_a_run_that_it_needs_cancels_it(study, withdraw, word):
    step_next_study("a")

    withdraw(Run.objects.get())
    work_until_idle(study)

    assert study.status == "cancelled"
    assert word in study.message


@pytest.mark.parametrize(
    ("kind", "arguments", "begins"),
    [
        ("plan", {"pools": [], "survive": None, "max_wait_ms": 0, "check": True}, "general has 3"),
        ("headroom", {"target": "deploy/web", "at_ms": 90_000}, "1 more replica"),
        ("compare", {"schedulers": [], "vary": {}, "seeds": 1, "metrics": []}, "For the input"),
    ],
)
def test_a_large_request_that_the_first_release_left_unread_is_answered(
    db, kind, arguments, begins
):
    request = {
        "options": {"scheduler": None, "seed": None, "until": None},
        "fold_nodes": False,
        "choices": [{}],
        "size_bytes": [10**7],
        "arguments": arguments,
    }
    recipes = [Recipe([Source("shop.yaml", SHOP.encode())])]
    study = launch_study(kind, request, recipes, loads=1, actor=None, name="old")
    assert study.question is None

    work_until_idle(study)

    assert study.sentence.startswith(begins)
    assert study.answer.get("at_seconds", 90) == 90


def test_seeds_share_an_input_and_deleting_leaves_nothing(make_user):
    study = body_of("compare")(manifests=SHOP, seeds=3).start(make_user("admin"))
    work_until_idle(study)
    assert (Run.objects.count(), RunInput.objects.count()) == (3, 1)

    delete_study(study)

    assert (Run.objects.count(), RunInput.objects.count()) == (0, 0)


def test_the_admin_shows_its_runs_and_cancels_it(study, editor):
    step_next_study("a")
    link = f"/admin/runs/run/?trial__study={study.pk}"

    assert link in editor.get(f"/admin/studies/study/{study.pk}/change/").text
    assert "3 nodes of general" in editor.get(link).text
    editor.post("/admin/studies/study/", {"action": "cancel", "_selected_action": [study.pk]})
    assert [Study.objects.get().status, Run.objects.get().status] == ["cancelled"] * 2


def test_it_survives_the_whole_server_being_killed(tmp_path):
    with serve(tmp_path, workers=1, KUBESIM_LEASE_SECONDS="3") as server:
        body = {"manifests": jobs(300), "seeds": 4, "until": "1m"}
        url = f"/studies/{server.api.post('/studies/compare', json=body).json()['id']}"
        eventually(lambda: server.api.get(url).json()["runs_finished"])
        server.stop(signal.SIGKILL)

        server.start()

        study = server.api.get(url, params={"wait": 80}).json()
        assert (study["status"], study["runs_finished"]) == ("succeeded", 4)
        assert server.api.get("/runs", params={"study": study["id"]}).json()["count"] == 4
        assert study["comparison"]["variants"][0]["metrics"]["pods.total"]["values"] == [300] * 4
