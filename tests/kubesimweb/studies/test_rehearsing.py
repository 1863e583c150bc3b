"""An audit on a server, whose trials are jobs without runs."""

from datetime import timedelta

import pytest
from django.utils import timezone

import simulation
from kubesimweb.runs.models import Run
from kubesimweb.studies import rehearsing
from kubesimweb.studies.bodies import body_of
from kubesimweb.studies.lifecycle import cancel_study, recover_trials
from kubesimweb.studies.models import Study, StudyTrial
from kubesimweb.studies.rehearsing import rehearse_next_trials
from kubesimweb.studies.steps import step_next_study
from tests.support.manifests import POOL, WEB, joined

# One replica on 30 nodes, which makes two parts.
LONELY = joined(POOL.replace("count: 3", "count: 30"), WEB.replace("replicas: 5", "replicas: 1"))


@pytest.fixture
def audit(make_user):
    study = body_of("audit")(manifests=LONELY).start(make_user("admin"))
    assert step_next_study("a")
    return study


def one_trial(study, worker="a"):
    """The worker leaves after one trial, since other work waits."""
    worked = rehearse_next_trials(worker, lambda: True)
    study.refresh_from_db()
    return worked


def lose_a_trial():
    StudyTrial.objects.waiting().claim_first("vanished")
    past = timezone.now() - timedelta(seconds=5)
    StudyTrial.objects.exclude(lease_expires_at=None).update(lease_expires_at=past)
    recover_trials(StudyTrial.objects.expired())


def test_workers_share_the_parts_and_findings_show_as_they_come(audit):
    assert one_trial(audit, "a")
    assert (audit.status, audit.progress) == ("running", 0.5)
    assert audit.answer["sentence"] == "1 risk in 32 rehearsals so far: 1 outage."

    assert one_trial(audit, "b")

    assert audit.answer == simulation.audit(
        simulation.load(simulation.Source("a", LONELY.encode()))
    )
    assert (audit.status, Run.objects.count(), one_trial(audit)) == ("succeeded", 0, False)


@pytest.mark.parametrize(("rivals", "status"), [(0, "succeeded"), (1, "running")])
def test_a_long_turn_ends_only_if_another_study_waits(audit, monkeypatch, rivals, status):
    monkeypatch.setattr(rehearsing, "_TURN_SECONDS", 0)
    for _ in range(rivals):
        body_of("audit")(manifests=LONELY).start(audit.launched_by)
        assert step_next_study("a")

    assert rehearse_next_trials("a", lambda: False)

    assert Study.objects.get(pk=audit.pk).status == status


def test_a_cancelled_audit_keeps_its_findings_and_rehearses_no_more(audit):
    one_trial(audit)

    cancel_study(audit)

    assert not one_trial(audit)
    assert (audit.status, len(audit.answer["findings"])) == ("cancelled", 1)
    assert "so far" in audit.answer["sentence"]


def test_a_part_whose_worker_vanished_is_rehearsed_again(audit):
    lose_a_trial()

    assert rehearse_next_trials("a", lambda: False)

    assert Study.objects.get().status == "succeeded"


def test_a_part_that_keeps_killing_its_worker_fails_the_audit(audit):
    for _ in range(10):
        lose_a_trial()

    assert Study.objects.get().status == "failed"


def test_a_finding_is_watched_as_two_ordinary_runs(server):
    url = f"/studies/{server.api.post('/studies/audit', json={'manifests': LONELY}).json()['id']}"
    (finding,) = server.api.get(url, params={"wait": 80}).json()["audit"]["findings"]

    ids = server.api.post(f"{url}/watch", json={"number": 0}).json()

    runs = [server.api.get(f"/runs/{ids[each]}", params={"wait": 80}).json() for each in ids]
    down = [run["summary"]["workloads"][finding["workload"]]["unavailable_seconds"] for run in runs]
    assert down == [0, finding["down_seconds"]] == [0, 350]
    assert server.api.post(f"{url}/watch", json={"number": 1}).status_code == 404
