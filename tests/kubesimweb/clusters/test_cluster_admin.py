import pytest
import yaml

from kubesimweb.clusters.models import Cluster, ClusterText
from kubesimweb.inputs.saving import create_input
from simulation import Limits, Source
from tests.support.manifests import PASSWORD, POOL, SECRET, WEB, joined


@pytest.fixture
def cluster(db, request):
    text = getattr(request, "param", POOL + '  labels: {fast: "y"}\n')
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


COMMENTED = """\
# Production
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 3 # for now
  allocatable: {cpu: 4, memory: 16Gi}
  # Two are enough
  zones: [a, b]
---
apiVersion: v1
kind: List
items:
- apiVersion: v1 # the old one
  kind: Node
  metadata: {name: old}
  status: {allocatable: {cpu: 1}}
# Not simulated
- {apiVersion: acme.io/v1, kind: Widget, metadata: {name: w}, mode: 0400}
"""
OLD_NODE = COMMENTED[COMMENTED.index("- apiVersion: v1") : COMMENTED.index("# Not simulated")]


@pytest.mark.parametrize("cluster", [COMMENTED], indirect=True, ids=[""])
@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({}, "", ""),
        ({"pools-0-count": 7}, "count: 3", "count: 7"),
        ({"pools-0-name": "big"}, "name: general", "name: big"),
        ({"pools-0-allocatable": "{cpu: 4, pods: 9}"}, "cpu: 4, memory: 16Gi", "pods: 9, cpu: 4"),
        ({"pools-0-zones": "[a]"}, "[a, b]", "[a]"),
        ({"pools-0-zones": ""}, "  zones: [a, b]\n", ""),
        ({"pools-0-boot_time": "90s"}, "[a, b]\n", "[a, b]\n  bootTime: 90s\n"),
        ({"nodes-0-DELETE": "on"}, OLD_NODE, ""),
    ],
)
def test_an_edit_changes_only_its_own_part_of_the_text(editor, cluster, page, changes, old, new):
    assert page(changes).status_code == 302

    assert through_api(editor, cluster)[0]["manifests"] == COMMENTED.replace(old, new)


SHARED = """\
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general, labels: &labels {disk: ssd}} # both
spec: {count: 1, allocatable: {cpu: 1}, labels: *labels}
"""


@pytest.mark.parametrize("cluster", [SHARED], indirect=True, ids=[""])
def test_an_edit_of_an_alias_leaves_its_anchor_and_keeps_the_comments(editor, cluster, page):
    page({"pools-0-labels": "{disk: hdd}"})

    saved, (pool,) = through_api(editor, cluster)
    assert (pool["metadata"]["labels"], pool["spec"]["labels"]) == (
        {"disk": "ssd"},
        {"disk": "hdd"},
    )
    assert "# both" in saved["manifests"]


def test_a_cluster_that_has_only_rows_opens_and_is_edited(editor, cluster, page):
    """As version 0.1.0 stored it."""
    before = through_api(editor, cluster)[1]
    ClusterText.objects.all().delete()
    assert through_api(editor, cluster)[1] == before

    page({"pools-0-count": 7})

    assert through_api(editor, cluster)[1][0]["spec"] == before[0]["spec"] | {"count": 7}


def test_a_clusters_text_loses_its_credentials(editor):
    env = "env: [{name: DB_PASSWORD, value: hunter2}]"
    text = joined(POOL, WEB.replace("image: web", f"image: web, {env}"), SECRET)

    saved = editor.post("/api/v1/clusters", {"name": "x", "manifests": text}).json()

    assert saved["redacted"] == [{"object": "Deployment web", "field": "DB_PASSWORD"}]
    stored = ClusterText.objects.get().text
    assert ("hunter2" in stored, PASSWORD in stored, "# enough" in stored) == (False, False, True)


def test_an_empty_cluster_has_an_empty_text(editor, db):
    cluster = Cluster.objects.create(name="empty")

    assert through_api(editor, cluster)[0]["manifests"] == ""
