import pytest
import yaml

from tests.support.manifests import POOL, SHOP, WEB, joined, padded

BAD = POOL.replace("16Gi", "16G1").replace("count: 3", "count: many")
both_kinds = pytest.mark.parametrize("route", ["/clusters", "/workloads"])


def save(server, route, name, manifests):
    return server.api.post(route, json={"name": name, "manifests": manifests})


def parsed(server, route, saved):
    return server.api.get(f"{route}/{saved['id']}", params={"wait": 60}).json()


@both_kinds
def test_create_list_replace_and_delete(server, route, name):
    created = save(server, route, name, POOL)
    url = f"{route}/{created.json()['id']}"
    change = {"name": name, "manifests": SHOP, "resourceVersion": created.json()["resourceVersion"]}

    assert (created.status_code, created.json()["status"]) == (201, "ready")
    assert server.api.get(route, params={"search": name.upper()}).json()["count"] == 1
    assert server.api.put(url, json=change).status_code == 200
    assert server.api.put(url, json=change).json()["reason"] == "Conflict"
    assert server.api.get(url).json()["description"]["totals"]["pods"] == 5
    assert server.api.get(f"{url}/manifests").text == server.api.get(url).json()["manifests"]
    assert server.api.delete(url).status_code == 204
    assert server.api.get(url).json()["reason"] == "NotFound"


@both_kinds
def test_a_name_is_taken_once(server, route, name):
    save(server, route, name, POOL)

    status = save(server, route, name, POOL).json()

    assert (status["code"], status["reason"]) == (409, "AlreadyExists")


def test_bad_input_lists_every_problem_with_its_place(server, name):
    status = server.api.post("/clusters", data={"name": name}, files={"files": ("pool.yaml", BAD)})

    places = [(c["file"], c["line"], c["field"]) for c in status.json()["details"]["causes"]]
    assert status.status_code == 422
    assert places == [("pool.yaml", 5, "spec.count"), ("pool.yaml", 6, "spec.allocatable.memory")]


def test_a_reply_can_be_edited_and_sent_back_once(server, name):
    read = server.api.post("/workloads", json={"name": name, "manifests": WEB}).json()
    edited = read | {"manifests": WEB.replace("replicas: 5", "replicas: 6")}

    first, second = (server.api.put(f"/workloads/{read['id']}", json=edited) for _ in range(2))

    assert first.json()["manifests"] == edited["manifests"]
    assert second.json()["reason"] == "Conflict"


def test_a_workload_keeps_its_text(server, name):
    assert save(server, "/workloads", name, WEB).json()["manifests"] == WEB


def test_files_as_windows_saves_them_keep_their_comments(server, name):
    files = [
        ("files", ("web.yaml", WEB.replace("\n", "\r\n").encode("utf-16"))),
        ("files", ("pool.yaml", POOL.encode("utf-8-sig"))),
    ]
    url = f"/workloads/{save(server, '/workloads', name, WEB).json()['id']}"

    saved = server.api.put(url, data={"name": name}, files=files).json()

    assert "# enough for a weekday" in saved["manifests"]
    assert list(yaml.safe_load_all(saved["manifests"])) == list(
        yaml.safe_load_all(joined(WEB, POOL))
    )


@pytest.mark.parametrize(
    ("beside", "suffix"),
    [
        pytest.param([], "", id="alone"),
        pytest.param(
            [("files", ("web.yaml", WEB))], ".csv", id="beside manifests, named like a file"
        ),
    ],
)
def test_a_saved_trace_still_runs(server, name, beside, suffix):
    trace = "name,arrival,runtime,cpu,memory\na,0,10,1,1Gi\nb,5,10,1,1Gi\n"
    files = [("files", ("trace.csv", trace)), *beside]
    saved = server.api.post("/workloads", data={"name": name + suffix}, files=files).json()

    run = server.wait(server.launch(POOL, workload=saved["id"]))

    assert run["summary"]["pods"]["succeeded"] == 2


def test_a_cluster_gives_back_every_field_in_order(server, name):
    node = """\
apiVersion: v1
kind: Node
metadata: {name: edge, labels: {fast: "y", size: "1e3"}, annotations: {kubesim/at: 5m}}
spec: {unschedulable: true}
status: {allocatable: {cpu: "2", pods: "10"}}
"""
    priority = (
        "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: a}, value: 1}\n"
    )
    text = joined(node, priority, POOL + "  bootTime: 90\n  autoscale: {min: 1, max: 9}\n")

    shown = save(server, "/clusters", name, text).json()["manifests"]

    assert list(yaml.safe_load_all(shown)) == list(yaml.safe_load_all(text))
    assert save(server, "/clusters", f"{name}-again", shown).json()["manifests"] == shown


@both_kinds
def test_a_big_upload_is_parsed_by_a_worker(server, route, name):
    accepted = save(server, route, name, padded(SHOP))

    assert (accepted.status_code, accepted.json()["status"]) == (202, "parsing")
    saved = parsed(server, route, accepted.json())
    assert saved["status"] == "ready"
    run = server.wait(server.api.post("/runs", json={route.strip("/s"): saved["id"]}).json())
    assert run["summary"]["pods"]["running"] == 5


def test_a_big_replacement_that_is_invalid_loses_nothing_and_cannot_be_launched(server, name):
    url = f"/workloads/{save(server, '/workloads', name, WEB).json()['id']}"

    saved = server.api.put(url, json={"name": name, "manifests": padded(BAD)}).json()
    saved = parsed(server, "/workloads", saved)

    assert saved["status"] == "invalid"
    assert [problem["line"] for problem in saved["problems"]] == [5, 6]
    assert saved["manifests"] == WEB
    assert server.api.post("/runs", json={"workload": saved["id"]}).status_code == 409
