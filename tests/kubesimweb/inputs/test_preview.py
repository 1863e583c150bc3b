import json

import pytest
import yaml

from kubesimweb.examples import all_examples
from tests.support.documents import scenario
from tests.support.manifests import POOL, SECRET, SHOP, WEB, joined, padded


@pytest.fixture
def preview(editor):
    return lambda **body: editor.post("/api/v1/preview", body, "application/json").json()


def test_it_says_what_was_understood_and_skipped(preview):
    answer = preview(manifests=joined(SHOP, SECRET))

    assert answer["valid"]
    assert answer["description"]["understood"] == {"NodePool": 1, "Deployment": 1}
    assert answer["description"]["skipped"] == {"Secret": 1}


def test_bad_input_comes_back_with_its_problems_for_the_editor(preview):
    text = POOL.replace("16Gi", "16G1")

    answer = preview(files=[{"name": "pool.yaml", "text": text}])

    assert not answer["valid"]
    assert [(p["file"], p["line"]) for p in answer["problems"]] == [("pool.yaml", 6)]
    assert answer["manifests"] == text


def test_it_gives_what_a_launch_form_starts_from(preview):
    answer = preview(manifests=joined(SHOP, json.dumps(scenario(seed=3, until=90))))

    assert answer["settings"] == {"scheduler": "default", "seed": 3, "until": "1m30s"}
    assert answer["pools"] == [{"name": "general", "count": 3}]


@pytest.mark.parametrize(
    ("fold_nodes", "kinds"),
    [
        pytest.param(False, ["Node", "Node"], id="a JSON list becomes a document per object"),
        pytest.param(True, ["NodePool"], id="alike nodes fold into a pool"),
    ],
)
def test_a_dump_comes_back_as_yaml_to_edit(preview, fold_nodes, kinds):
    status = {"allocatable": {"cpu": "4", "pods": "110"}}
    nodes = [{"metadata": {"name": name}, "status": status} for name in "ab"]
    dump = json.dumps({"apiVersion": "v1", "kind": "NodeList", "items": nodes})

    text = preview(manifests=dump, partial=True, fold_nodes=fold_nodes)["manifests"]

    assert [document["kind"] for document in yaml.safe_load_all(text)] == kinds


def test_a_check_alone_does_not_send_the_text_back(preview):
    answer = preview(manifests=SHOP, check_only=True)

    assert (answer["valid"], answer["manifests"]) == (True, None)


def test_big_input_is_not_looked_at(preview):
    assert preview(manifests=padded(SHOP))["too_large"]


def selecting(label):
    return WEB + f"      nodeSelector: {{{label}}}\n"


@pytest.mark.parametrize(
    ("pool", "workload", "obstacle"),
    [
        pytest.param(POOL, WEB.replace("cpu: 2", "cpu: 4"), None, id="an exact fit is a fit"),
        pytest.param(POOL, WEB.replace("cpu: 2", "cpu: 5"), "5 cpu, of 4", id="too big"),
        pytest.param(
            POOL + "  taints: [{key: gpu, effect: NoSchedule}]\n",
            WEB,
            "does not tolerate gpu",
            id="a taint",
        ),
        pytest.param(POOL, selecting("disk: ssd"), "node selector", id="a label that no node has"),
        pytest.param(POOL, selecting("topology.kubernetes.io/zone: b"), None, id="a later zone"),
        pytest.param(POOL, selecting("kubernetes.io/hostname: general-2"), None, id="a named node"),
    ],
)
def test_pods_that_fit_no_pool(preview, pool, workload, obstacle):
    answer = preview(manifests=joined(pool, workload))

    assert answer["valid"]
    assert [obstacle in unfit["message"] for unfit in answer["unfit"]] == [True] * bool(obstacle)


def test_examples_are_listed_and_valid(editor, preview):
    listed = editor.get("/api/v1/examples").json()["items"]

    assert [item["name"] for item in listed] == [example.name for example in all_examples()] != []
    for item in listed:
        text = editor.get(f"/api/v1/examples/{item['name']}").json()["manifests"]
        assert preview(manifests=text)["problems"] == []
