from concurrent.futures import ThreadPoolExecutor

import pytest

import simulation
from kubesimweb.examples import all_examples
from simulation import Source
from tests.support.manifests import ENDLESS, POOL, SHOP, WEB, jobs, padded
from tests.support.servers import eventually


def summary_of(text, **options):
    scenario = simulation.load(Source("input", text.encode()))
    return simulation.run(scenario, **options).summary().to_dict()


def post(server, route, **body):
    return server.api.post(route, json=body).json()


def test_a_run_gives_the_same_summary_as_the_library(server):
    options = {"scheduler": "bin-packing", "seed": 7, "until": "20s"}

    run = server.wait(server.launch(jobs(300), **options))

    assert (run["status"], run["progress"], run["launched_by"]) == ("succeeded", 1, "local user")
    assert {option: run[option] for option in options} == options
    assert run["summary"] == summary_of(jobs(300), **options)
    assert run["summary"] == summary_of(server.api.get(f"/runs/{run['id']}/input").text)


def test_files_and_options_can_be_sent_as_a_form(server):
    files = [("files", ("pool.yaml", POOL)), ("files", ("web.yaml", WEB))]

    reply = server.api.post("/runs", data={"seed": "3", "until": "90"}, files=files)

    run = server.wait(reply.json())
    assert reply.headers["Location"] == f"/api/v1/runs/{run['id']}"
    assert (run["name"], run["seed"], run["until"]) == ("pool.yaml, web.yaml", 3, "1m30s")


def test_an_example_is_launched_by_name(server):
    example = all_examples()[0]

    run = server.wait(post(server, "/runs", example=example.name))

    assert run["summary"] == summary_of(example.text)


def test_later_edits_never_change_a_run(server, name):
    cluster = post(server, "/clusters", name=name, manifests=POOL)
    workload = post(server, "/workloads", name=name, manifests=WEB)
    run = server.wait(post(server, "/runs", cluster=cluster["id"], workload=workload["id"]))

    smaller = {"name": name, "manifests": POOL.replace("count: 3", "count: 1")}
    server.api.put(f"/clusters/{cluster['id']}", json=smaller).raise_for_status()
    server.api.delete(f"/workloads/{workload['id']}").raise_for_status()
    again = post(server, f"/runs/{run['id']}/rerun")
    server.api.delete(f"/runs/{run['id']}").raise_for_status()

    assert server.wait(again)["summary"] == run["summary"] == summary_of(SHOP)


@pytest.mark.parametrize(
    ("body", "field", "reason"),
    [
        pytest.param({"manifests": None}, "manifests", "FieldValueRequired", id="no input"),
        pytest.param({"cluster": 10**9}, "cluster", "FieldValueNotFound", id="no such cluster"),
        pytest.param({"example": "none"}, "example", "FieldValueNotFound", id="no such example"),
        pytest.param({"scheduler": "x"}, "scheduler", "FieldValueNotSupported", id="a scheduler"),
        pytest.param({"until": "soon"}, "until", "FieldValueInvalid", id="not a duration"),
        pytest.param({"seed": 2**63}, "seed", "FieldValueInvalid", id="a seed past 64 bits"),
        pytest.param({"name": "a\0"}, "name", "FieldValueInvalid", id="a control character"),
        pytest.param({"sede": 1}, "sede", "FieldValueNotSupported", id="a misspelt field"),
    ],
)
def test_a_bad_launch_names_the_field(server, body, field, reason):
    status = post(server, "/runs", **{"manifests": SHOP, **body})

    assert (status["kind"], status["code"], status["reason"]) == ("Status", 422, "Invalid")
    assert [(c["field"], c["reason"]) for c in status["details"]["causes"]] == [(field, reason)]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        pytest.param({"json": []}, ["must be a JSON object"], id="a list"),
        pytest.param({"content": SHOP}, ["not JSON", '{"manifests"'], id="bare YAML"),
        pytest.param({"json": {"sed": 1}}, ["Did you mean seed?"], id="a misspelt field"),
        pytest.param({"json": {"name": "a\nb"}}, ["control characters"], id="a line break"),
        pytest.param(
            {"json": {"scheduler": "{x}", "until": "soon"}},
            ["no scheduler {x}", "not a duration"],
            id="two problems at once",
        ),
    ],
)
def test_a_bad_body_is_explained_in_plain_words(server, body, words):
    message = server.api.post("/runs", **body).json()["message"]

    assert [phrase for phrase in words if phrase in message] == words


def test_parameters_are_named_and_written_as_elsewhere(server):
    run = server.launch(SHOP)

    assert server.api.get(f"/runs/{run['id']}?wait=1m").json()["status"] == "succeeded"
    status = server.api.get(f"/runs/{run['id']}/pods?labelSelector=a in").json()
    assert [cause["field"] for cause in status["details"]["causes"]] == ["labelSelector"]


@pytest.mark.parametrize(
    ("method", "route", "reason"),
    [
        pytest.param("GET", "/nowhere", "NotFound", id="an unknown route"),
        pytest.param("GET", f"/runs/{10**30}", "NotFound", id="an id past 64 bits"),
        pytest.param("PUT", "/runs", "MethodNotAllowed", id="a wrong method"),
        pytest.param("POST", "/runs", "Invalid", id="no body"),
        pytest.param("GET", "/runs?limit=-1", "Invalid", id="a bad parameter"),
    ],
)
def test_every_error_is_a_status(server, method, route, reason):
    reply = server.api.request(method, route)

    assert (reply.json()["reason"], reply.json()["code"]) == (reason, reply.status_code)


def test_big_input_that_is_invalid_fails_the_run_with_its_problems(server):
    run = server.wait(server.launch(padded(SHOP.replace("16Gi", "16G1"))))

    assert run["status"] == "failed"
    assert [problem["line"] for problem in run["problems"]] == [6]
    assert server.api.post(f"/runs/{run['id']}/rerun").status_code == 409


def test_retries_with_one_key_start_one_run(server, name):
    def launch(seed):
        body = {"manifests": SHOP, "name": name, "seed": seed}
        return server.api.post("/runs", json=body, headers={"Idempotency-Key": name})

    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(launch, [1] * 6))

    assert {(reply.status_code, reply.json()["id"]) for reply in replies} == {
        (202, run["id"]) for run in server.api.get("/runs", params={"search": name}).json()["items"]
    }
    assert len({reply.json()["id"] for reply in replies}) == 1
    assert launch(2).json()["reason"] == "Conflict"


def test_a_cancelled_run_keeps_its_results_so_far(server):
    run = server.launch(ENDLESS)
    eventually(lambda: server.read(run)["chunks"])

    cancelled = post(server, f"/runs/{run['id']}/cancel")

    assert (cancelled["status"], cancelled["summary"]) == ("cancelled", None)
    eventually(lambda: f"run={run['id']}: stopped" in server.log)
    assert server.read(run)["chunks"] == cancelled["chunks"]
    assert server.api.get(f"/runs/{run['id']}/summary").json()["pods"]["total"] > 0


def test_a_run_can_be_renamed_and_found(server, name):
    run = server.wait(server.launch(SHOP))

    server.api.patch(f"/runs/{run['id']}", json={"name": name})

    found = server.api.get("/runs", params={"search": name, "status": "succeeded"}).json()
    assert found == {"items": [run | {"name": name}], "count": 1}


@pytest.mark.parametrize(
    ("change", "running", "pending"),
    [
        pytest.param({"pools": {"general": 2}}, 4, 1, id="a smaller pool"),
        pytest.param({"manifests": WEB.replace("s: 5", "s: 8")}, 6, 2, id="a replaced object"),
        pytest.param({"manifests": WEB.replace("web", "api")}, 6, 4, id="an added object"),
        pytest.param(
            {"events": [{"at": "1m", "scale": "deployment/web", "replicas": 7}]},
            6,
            1,
            id="an event",
        ),
        pytest.param({"scheduler": "bin-packing"}, 5, 0, id="another scheduler"),
    ],
)
def test_what_if(server, change, running, pending):
    parent = server.launch(SHOP, seed=4, until="10m")

    run = server.wait(post(server, f"/runs/{parent['id']}/what-if", **change))

    summary = run["summary"]
    assert (summary["pods"]["running"], summary["pods"]["pending"]) == (running, pending)
    assert (summary["seed"], summary["simulated_seconds"], summary["warnings"]) == (4, 600, [])
    assert (run["parent"], len(run["changes"])) == (parent["id"], 1)


def test_what_is_not_simulated_is_still_said_after_saving_and_in_a_what_if(server, name):
    resizer = (
        "{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: a}}"
    )
    cluster = post(server, "/clusters", name=name, manifests=f"{SHOP}---\n{resizer}")
    run = post(server, "/runs", cluster=cluster["id"])

    for _ in range(2):
        run = post(server, f"/runs/{run['id']}/what-if", pools={"general": 4})

    (warning,) = server.wait(run)["summary"]["warnings"]
    assert "VerticalPodAutoscaler is not simulated" in warning


def test_a_what_if_reschedules_a_dumped_pod_and_says_what_it_leaves_out(server):
    lone = (
        "{apiVersion: v1, kind: Pod, metadata: {name: lone}, status: {phase: Running},"
        " spec: {nodeName: general-2, containers: [{name: main, image: lone}]}}"
    )
    resizer = (
        "{apiVersion: autoscaling.k8s.io/v1, kind: VerticalPodAutoscaler, metadata: {name: a}}"
    )
    parent = server.launch(f"{SHOP}---\n{lone}")
    url = f"/runs/{parent['id']}/what-if"

    summary = server.wait(post(server, url, pools={"general": 2}, manifests=resizer))["summary"]

    assert summary["pods"]["running"] == 5
    assert "VerticalPodAutoscaler is not simulated" in summary["warnings"][0]


def test_what_if_names_the_pools_that_there_are(server):
    status = post(server, f"/runs/{server.launch(SHOP)['id']}/what-if", pools={"gpu": 2})

    assert "it has general" in status["message"]


def test_the_queue_is_shown_in_a_fixed_number_of_queries(
    editor, queue_run, django_assert_max_num_queries
):
    queue_run(queue="studies")
    for _ in range(10):
        queue_run()

    with django_assert_max_num_queries(6):
        runs = editor.get("/api/v1/runs").json()["items"]

    assert [run["queue_position"] for run in reversed(runs)] == [11, *range(1, 11)]
    assert runs[0]["workers"] == 0
