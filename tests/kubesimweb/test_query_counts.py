"""A page of many items takes as many queries as a page of one."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from kubesimweb.tasks import work
from tests.support.manifests import POOL, SHOP, WEB

MANY = 4


@pytest.mark.parametrize(
    ("make", "body", "listing"),
    [
        pytest.param("clusters", {"manifests": POOL}, "clusters", id="clusters"),
        pytest.param("workloads", {"manifests": WEB}, "workloads", id="workloads"),
        pytest.param("runs", {"manifests": SHOP}, "runs", id="runs"),
        pytest.param("studies/plan", {"manifests": SHOP}, "studies", id="studies"),
        pytest.param("runs", {"manifests": SHOP}, "runs/{id}/pods", id="pods"),
        pytest.param("runs", {"manifests": SHOP}, "runs/{id}/events", id="events"),
    ],
)
def test_queries_do_not_grow_with_the_page(editor, make, body, listing):
    made = [
        editor.post(f"/api/v1/{make}", body | {"name": str(n)}, "application/json").json()
        for n in range(MANY)
    ]
    work("runs")

    def queries_for(limit):
        with CaptureQueriesContext(connection) as queries:
            page = editor.get(f"/api/v1/{listing.format(**made[0])}?limit={limit}").json()
        assert len(page["items"]) == limit
        return len(queries)

    queries_for(1)  # Opens the journal.
    assert queries_for(2) == queries_for(MANY)
