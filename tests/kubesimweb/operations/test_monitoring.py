from datetime import timedelta

import httpx
import pytest
from django.db import connection
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from kubesimweb.accounts.tokens import issue_token
from kubesimweb.operations import readiness
from kubesimweb.runs.lifecycle import cancel_run
from kubesimweb.runs.models import Run
from kubesimweb.workers.models import Worker
from kubesimweb.workers.waking import Queue
from tests.support.manifests import ENDLESS
from tests.support.servers import eventually


def samples(text):
    return {
        " ".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


def test_a_viewers_token_reads_the_queues_the_runs_and_the_workers(client, make_user, queue_run):
    _, token = issue_token(make_user("viewer"), "prometheus")
    oldest, _, _ = queue_run(), queue_run(), queue_run(queue=Queue.STUDIES)
    Run.objects.filter(pk=oldest.pk).update(created_at=timezone.now() - timedelta(hours=1))
    cancel_run(queue_run())
    Worker.objects.heartbeat("alive", 3)
    Worker.objects.create(name="gone", slots=5, alive_until=timezone.now() - timedelta(hours=1))

    metrics = samples(client.get("/metrics", headers={"Authorization": f"Bearer {token}"}).text)

    expected = {
        "kubesim_runs queued": 3,
        "kubesim_runs cancelled": 1,
        "kubesim_runs failed": 0,
        "kubesim_queue_depth runs": 2,
        "kubesim_queue_depth studies": 1,
        "kubesim_queue_depth uploads": 0,
        "kubesim_queue_age_seconds runs": pytest.approx(3600, abs=120),
        "kubesim_workers": 1,
        "kubesim_worker_slots": 3,
        "kubesim_broker_up": 1,
    }
    assert {name: metrics[name] for name in expected} == expected


def test_viewers_are_counted_as_they_come_and_go(server):
    def viewers():
        reply = httpx.get(f"{server.url}/metrics", headers=server.headers, trust_env=False)
        return samples(reply.text)["kubesim_viewers"]

    run = server.launch(ENDLESS)
    try:
        with server.socket(run, "nodes="), server.socket(run, "nodes="):
            eventually(lambda: viewers() == 2)
        eventually(lambda: viewers() == 0)
    finally:
        server.api.delete(f"/runs/{run['id']}")


def test_a_database_that_is_behind_is_alive_but_not_ready(client, signed_in, monkeypatch):
    viewer = signed_in("viewer")
    assert viewer.get("/readyz").status_code == client.get("/healthz?ready").status_code == 200

    monkeypatch.setattr(readiness, "_was_migrated", False)
    connection.cursor().execute("DELETE FROM django_migrations WHERE app = 'studies'")

    assert "migrate" in viewer.get("/readyz").json()["message"]
    assert client.get("/healthz?ready").json()["message"] == "Not ready."
    assert client.get("/healthz").status_code == 200
