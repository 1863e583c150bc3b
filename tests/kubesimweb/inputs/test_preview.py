import json

import pytest
import yaml

from kubesimweb.examples import all_examples
from tests.support.documents import document, pod, scenario, stream
from tests.support.manifests import ENDLESS, POOL, SECRET, SHOP, WEB, joined, padded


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


def test_it_gives_capacity_and_demand(preview):
    answer = preview(manifests=SHOP)

    assert answer["capacity"]["zones"] == {"a": 2, "b": 1}
    assert set(answer["demand"]["requested"]["cpu"]) == {10_000}


def test_a_warning_has_its_file_line_and_field(preview):
    files = [{"name": "pool.yaml", "text": POOL}, {"name": "web.yaml", "text": WEB}]
    files[1]["text"] = WEB.replace("replicas:", "replica:")

    (warning,) = preview(files=files)["warnings"]

    assert (warning["file"], warning["line"], warning["field"]) == ("web.yaml", 6, "spec.replica")
    assert "Did you mean replicas?" in warning["message"]


@pytest.mark.parametrize(
    ("selector", "doubt"),
    [
        ("''", "acts on every node"),
        ("{}", "acts on every node"),
        ("topology.kubernetes.io/zone=c", "is one of: a, b"),
        ("zone=a", "No node has the label zone"),
        ("topology.kubernetes.io/zone=b", None),
        ("kubernetes.io/hostname=general-2", None),
        ("null", None),
    ],
)
def test_an_events_selector_is_doubted_if_it_chooses_all_or_nothing(preview, selector, doubt):
    events = f"spec:\n  events:\n  - at: 1m\n    fail: nodes\n    selector: {selector}\n"
    text = f"apiVersion: kubesim/v1\nkind: Scenario\n{events}"

    warnings = preview(manifests=joined(text, SHOP))["warnings"]

    assert [(doubt in w["message"], w["line"]) for w in warnings] == [(True, 7)] * bool(doubt)


@pytest.mark.parametrize(
    ("replicas", "stuck"), [(6, []), (8, ["2 pods of Deployment default/web fit no node"])]
)
def test_a_trial_run_finds_pods_that_fit_only_one_by_one(preview, replicas, stuck):
    text = SHOP.replace("replicas: 5", f"replicas: {replicas}")

    answer = preview(manifests=text, trial=True)

    assert (answer["unfit"], answer["trial"]["finished"]) == ([], True)
    assert [each.partition(":")[0] for each in answer["trial"]["stuck"][:1]] == stuck


def test_half_an_input_is_tried_only_if_it_can_run_alone(preview):
    trials = [preview(manifests=text, partial=True, trial=True)["trial"] for text in (WEB, SHOP)]

    assert [trial and trial["finished"] for trial in trials] == [None, True]


def test_a_trial_run_is_brief_and_says_when_it_did_not_finish(preview):
    assert not preview(manifests=ENDLESS, trial=True)["trial"]["finished"]
    assert preview(manifests=SHOP.replace("count: 3", "count: 3000"), trial=True)["trial"] is None


def test_it_names_the_credentials_that_saving_would_replace(preview):
    text = WEB.replace("image: web,", "image: web, env: [{name: DB_PASSWORD, value: hunter2}],")

    answer = preview(manifests=text, partial=True)

    assert answer["redacted"] == [{"object": "Deployment web", "field": "DB_PASSWORD"}]


def test_imported_files_keep_their_comments_and_all_their_objects(preview):
    items = "- {apiVersion: acme.io/v1, kind: Widget, mode: 0400} # beside\n"
    listed = f"# above\napiVersion: v1\nkind: List\nitems:\n{items}"
    flow = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}} # in brackets\n"
    texts = [WEB, listed, flow, '{"apiVersion": "acme.io/v1", "kind": "Gadget"}']
    files = [{"name": f"{n}.yaml", "text": text} for n, text in enumerate(texts)]

    text = preview(files=files, partial=True)["manifests"]

    assert text == joined(WEB, listed, flow, "apiVersion: acme.io/v1\nkind: Gadget\n")


def test_folding_keeps_comments_and_other_objects_and_the_names_of_nodes(preview):
    node = "apiVersion: v1\nkind: Node\nmetadata: {name: %s}\nstatus: {allocatable: {cpu: 4}}\n"
    pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  nodeName: %s # pinned\n"
    pod += "  containers: [{name: c, image: c}]\n"
    widget = "apiVersion: acme.io/v1\nkind: Widget # kept\n"
    text = "# Heading\n" + joined(node % "a", node % "b", pod % "b", widget)

    folded = preview(manifests=text, partial=True, fold_nodes=True)["manifests"]

    *_, pool = yaml.safe_load_all(folded)
    assert pool["spec"]["count"] == 2
    assert folded.startswith(joined("# Heading\n", pod % "b", widget))


def test_the_trial_run_and_the_demand_follow_the_options_of_a_launch(preview):
    # Spread out, the small pods leave no node empty for the large one.
    pods = [*(pod(name, cpu=2) for name in "abc"), pod("large", cpu=4, at="10m")]
    text = joined(POOL, json.dumps(pods))

    def tried(**options):
        answer = preview(manifests=text, trial=True, **options)
        assert answer["settings"] == {"scheduler": "default", "seed": 0, "until": None}
        return bool(answer["trial"]["stuck"]), max(answer["demand"]["requested"]["cpu"])

    assert tried() == (True, 10_000)
    assert tried(scheduler="bin-packing") == (False, 10_000)
    assert tried(until="5m") == tried(until="5m", partial=True) == (False, 6000)


def test_the_trial_run_takes_the_seed(preview):
    def unmet(seed):
        spec = scenario(until="20m", expect=[{"metric": "pods.total", "atMost": 0}])
        random = stream("s", cpu=1, arrivals={"poisson": {"perMinute": 2}}, runtime="1s")
        text = joined(POOL, json.dumps([random, spec]))
        return tuple(preview(manifests=text, trial=True, seed=seed)["trial"]["unmet"])

    assert unmet(1) == unmet(1) != unmet(2)


@pytest.mark.parametrize(
    ("at_least", "events", "is_unmet"),
    [(5, [], False), (6, [], True), (6, [{"at": "1m", "fail": "node/general-0"}], False)],
)
def test_a_trial_run_that_is_the_whole_run_checks_expectations(preview, at_least, events, is_unmet):
    spec = scenario(events=events, expect=[{"metric": "pods.running", "atLeast": at_least}])

    trial = preview(manifests=joined(SHOP, json.dumps(spec)), trial=True)["trial"]

    assert bool(trial["unmet"]) == is_unmet


def test_half_an_input_is_told_all_that_a_run_of_it_would_be(preview):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "wbe"}
    spec = {"scaleTargetRef": target, "maxReplicas": 9}
    scaler = document("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)

    def said(**options):
        answer = preview(manifests=joined(SHOP, json.dumps(scaler)), trial=True, **options)
        return {each["message"] for each in answer["warnings"]} | {*answer["trial"]["warnings"]}

    assert said(partial=True) == said() != set()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_list_with_a_secret_keeps_the_comments_of_its_other_items(preview, place, newline):
    items = [
        f"- apiVersion: acme.io/v1 # beside {n}\n  kind: Widget\n  mode: 0400\n" for n in (0, 1)
    ]
    secret = "# was hunter1\n- apiVersion: v1 # hunter3\n  kind: Secret\n  stringData:\n"
    items.insert(place, secret + "    password: hunter2\n# or hunter4\n")
    listed = f"# above\napiVersion: v1\nitems:\n{''.join(items)}kind: List # below\n"
    listed = listed.replace("\n", newline)

    text = preview(files=[{"name": "all.yaml", "text": listed}], partial=True)["manifests"]

    assert "hunter" not in text
    assert all(each in text for each in ("# above", "# beside 0", "# beside 1", "# below", "0400"))
    assert text.count("\n") == listed.count("\n")


def test_a_list_that_cannot_keep_its_comments_says_so(preview):
    item = "- {apiVersion: v1, kind: Secret, stringData: {a: *shared}} # beside\n"
    listed = f"apiVersion: v1\nkind: List\nmetadata: {{x: &shared hunter2}}\nitems:\n{item}"

    text = preview(manifests=listed, partial=True)["manifests"]

    assert "hunter" not in text
    assert "and any comments with them" in text


def test_a_duration_that_leaves_out_an_event_is_warned_of(preview):
    text = joined(SHOP, json.dumps(scenario({"at": "1h", "fail": "node/general-0"})))

    assert preview(manifests=text, until="1h")["warnings"] == []
    (warning,) = preview(manifests=text, until="5m")["warnings"]
    assert warning["message"] == "The run ends at 5m, before the event at 1h"


def test_a_trial_run_tells_of_pods_that_die(preview):
    limited = {"resources": {"limits": {"memory": "1Gi"}}}
    hungry = pod("hungry", restartPolicy="Never", container=limited)
    spec = scenario(behaviors=[{"usage": {"memory": "2Gi"}}])

    trial = preview(manifests=joined(POOL, json.dumps([hungry, spec])), trial=True)["trial"]

    assert trial["warnings"] == ["Out-of-memory kills: 1", "Failed pods: 1"]
