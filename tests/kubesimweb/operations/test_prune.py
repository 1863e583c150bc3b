from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from kubesimweb.runs.models import JournalChunk, Run, RunInput, RunPod
from kubesimweb.studies.models import Study
from kubesimweb.tasks import work
from tests.support.manifests import SHOP


def prune(*options):
    call_command("prune", *options, stdout=(said := StringIO()))
    return said.getvalue().strip()


def age(rows, days):
    rows.update(finished_at=timezone.now() - timedelta(days=days))


def work_off():
    while Run.objects.unfinished().exists() or Study.objects.unfinished().exists():
        work("studies")


@pytest.fixture
def study(editor):
    body = {"manifests": SHOP, "schedulers": ["default", "bin-packing"], "seeds": 1}
    assert editor.post("/api/v1/studies/compare", body, "application/json").status_code == 202
    work_off()


def test_only_runs_that_ended_long_ago_go(queue_run):
    old, recent = queue_run(), queue_run()
    work_off()
    waiting = queue_run()
    Run.objects.update(created_at=timezone.now() - timedelta(days=99))
    age(Run.objects.filter(pk=old.pk), 31)
    age(Run.objects.filter(pk=recent.pk), 29)

    assert prune("--days=30", "--dry-run") == "Would delete: runs 1, studies 0."
    assert Run.objects.count() == 3
    assert prune("--days=30") == "Deleted: runs 1, studies 0."

    assert list(Run.objects.all()) == [waiting, recent]
    assert RunInput.objects.count() == 2
    assert {row.run_id for row in (*JournalChunk.objects.all(), *RunPod.objects.all())} == {
        recent.pk
    }


def test_a_study_goes_whole_or_not_at_all(study):
    age(Run.objects.all(), 31)
    assert prune("--days=30") == "Deleted: runs 0, studies 0."
    assert Run.objects.count() == 2

    age(Study.objects.all(), 31)
    assert prune("--days=30") == "Deleted: runs 0, studies 1."
    assert not any(model.objects.exists() for model in (Study, Run, RunInput, JournalChunk))


@pytest.mark.parametrize("options", [[], ["--days=-1"], ["--days=soon"], ["--days=9999999999"]])
def test_it_needs_a_sound_age(options):
    with pytest.raises(CommandError, match="--days"):
        prune(*options)
