"""Searching by name, on SQLite. test_on_postgresql.py asks the same of PostgreSQL."""

import pytest

from kubesimweb.clusters.models import Cluster
from tests.support.searches import NAMES, SEARCHES


@pytest.mark.parametrize(("text", "found"), SEARCHES.items())
def test_the_run_list_ignores_case_in_every_alphabet(editor, queue_run, text, found):
    for name in NAMES:
        run = queue_run()
        run.name = name
        run.save()

    runs = editor.get("/api/v1/runs", {"search": text}).json()["items"]

    assert [run["name"] for run in reversed(runs)] == found


def test_so_do_the_saved_lists_and_the_admin(editor):
    Cluster.objects.create(name="Большой кластер")

    assert editor.get("/api/v1/clusters", {"search": "БОЛЬШОЙ"}).json()["count"] == 1
    assert "Большой кластер" in editor.get("/admin/clusters/cluster/", {"q": "БОЛЬШОЙ"}).text
