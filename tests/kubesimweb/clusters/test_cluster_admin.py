import pytest
import yaml

from kubesimweb.clusters.models import Cluster
from kubesimweb.inputs.saving import create_input
from simulation import Limits, Source
from tests.support.manifests import PASSWORD, POOL, SECRET


@pytest.fixture
def cluster(db):
    text = POOL + '  labels: {fast: "y"}\n'
    return create_input(Cluster, name="shop", sources=[Source("pool.yaml", text.encode())])


@pytest.fixture
def page(editor, cluster):
    """Opens the cluster's page, and gives a function that submits it with some fields changed."""
    url = f"/admin/clusters/cluster/{cluster.pk}/change/"
    context = editor.get(url).context
    forms = [context["adminform"].form]
    for inline in context["inline_admin_formsets"]:
        forms += [inline.formset.management_form, *inline.formset.forms]
    shown = {field.html_name: field.value() for form in forms for field in form}
    shown = {name: value for name, value in shown.items() if value is not None}
    return lambda changes: editor.post(url, shown | changes)


def through_api(editor, cluster):
    saved = editor.get(f"/api/v1/clusters/{cluster.pk}").json()
    return saved, list(yaml.safe_load_all(saved["manifests"]))


def new_node(name):
    return {"nodes-TOTAL_FORMS": 1, "nodes-0-name": name, "nodes-0-allocatable": "cpu: 2\npods: 9"}


def test_an_edit_shows_in_the_api(editor, cluster, page):
    response = page({"pools-0-count": 7, **new_node("edge")})

    saved, (pool, node) = through_api(editor, cluster)
    assert response.status_code == 302
    assert pool["spec"] == yaml.safe_load(POOL)["spec"] | {"count": 7, "labels": {"fast": "y"}}
    assert node["status"]["allocatable"] == {"cpu": 2, "pods": 9}
    assert (saved["resourceVersion"], saved["description"]["totals"]["nodes"]) == ("2", 8)


def test_a_bad_value_is_refused_at_its_field_in_the_words_of_the_api(editor, page):
    text = POOL.replace("16Gi", "16G1")
    status = editor.post("/api/v1/clusters", {"name": "x", "manifests": text}).json()

    response = page({"pools-0-allocatable": "{cpu: 4, memory: 16G1}"})

    (errors,) = response.context["inline_admin_formsets"][0].formset.errors
    assert status["details"]["causes"][0]["message"] in errors["allocatable"][0]


def test_rows_that_are_valid_only_one_by_one_are_refused(editor, cluster, page, settings):
    settings.KUBESIM_LIMITS = Limits(nodes=7)

    response = page({"pools-0-count": 7, **new_node("edge")})

    assert "KUBESIM_MAX_NODES" in response.context["adminform"].form.non_field_errors()[0]
    assert [doc["spec"]["count"] for doc in through_api(editor, cluster)[1]] == [3]


def test_an_edit_of_a_stale_page_is_refused(editor, cluster, page):
    body = {"name": "shop", "manifests": POOL}
    editor.put(f"/api/v1/clusters/{cluster.pk}", body, "application/json")

    assert "Someone changed this" in page({"name": "renamed"}).text


def test_a_secret_is_refused_and_not_shown_again(cluster, page):
    response = page({"others-TOTAL_FORMS": 1, "others-0-manifest": SECRET})

    assert response.status_code == 200
    assert PASSWORD not in response.text
    assert not cluster.others.exists()


def test_a_cluster_can_be_made_and_deleted_in_the_admin(editor):
    counts = {
        f"{rows}-{kind}_FORMS": 0
        for rows in ("pools", "nodes", "others")
        for kind in ("TOTAL", "INITIAL")
    }

    editor.post("/admin/clusters/cluster/add/", {"name": "new", **counts, **new_node("edge")})
    cluster = Cluster.objects.get()
    assert cluster.description["totals"]["nodes"] == 1

    editor.post(f"/admin/clusters/cluster/{cluster.pk}/delete/", {"post": "yes"})
    assert not Cluster.objects.exists()
