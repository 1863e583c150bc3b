import csv
import json

import pytest
import yaml
from click.testing import CliRunner

from kubesimweb.cli import main
from tests.support.manifests import ENDLESS, PASSWORD, POOL, SECRET, SHOP, WEB, jobs, joined, padded
from tests.support.servers import eventually

SCHEDULERS = ["default", "bin-packing"]


def start(server, kind, **body):
    response = server.api.post(f"/studies/{kind}", json=body)
    assert response.status_code == 202, response.text
    return response.json()


def ended(server, study):
    return server.api.get(f"/studies/{study['id']}", params={"wait": 80}).json()


def answer(server, kind, **body):
    study = ended(server, start(server, kind, **body))
    assert study["status"] == "succeeded", study["message"]
    return study


def runs_of(server, study):
    return server.api.get("/runs", params={"study": study["id"]}).json()["items"]


@pytest.fixture(scope="module")
def plan(server):
    return answer(server, "plan", manifests=SHOP, survive="zone")


def test_a_plan_links_each_count_and_each_outage_that_fails_to_an_ordinary_run(server, plan):
    found = plan["plan"]
    trials = found["candidates"][0]["trials"]
    one_fewer = server.api.get(f"/runs/{found['one_fewer']['run']}").json()

    assert (found["pool"], found["count"], found["limit"]) == ("general", 6, "cpu")
    assert plan["sentence"] == found["sentence"]
    assert (plan["progress"], plan["runs_finished"]) == (1, plan["runs_total"])
    stored = [each for each in trials if not (each["case"] and each["passed"])]
    assert {each["run"] for each in stored} == {run["id"] for run in runs_of(server, plan)}
    assert [each["run"] for each in trials if each["count"] == 6 and each["case"]] == [None] * 2
    assert one_fewer["study"] == plan["id"]
    assert one_fewer["summary"]["nodes"] == {"initial": 5, "peak": 5, "final": 5}
    assert "NodeDown" in {each["reason"] for each in one_fewer["summary"]["stuck"]}
    assert "fail: nodes" in server.api.get(f"/runs/{one_fewer['id']}/input").text


def test_a_studys_runs_stay_out_of_the_list_of_runs(server, plan):
    assert {run["study"] for run in server.api.get("/runs").json()["items"]} <= {None}
    listed = server.api.get("/studies", params={"kind": "plan", "search": plan["id"]}).json()
    assert plan["sentence"] in [each["sentence"] for each in listed["items"]]


def test_the_chosen_cluster_can_be_saved(server, plan, name):
    cluster = server.api.get(f"/studies/{plan['id']}/cluster").json()

    saved = server.api.post("/clusters", json=cluster | {"name": name}).json()

    assert [each["kind"] for each in yaml.safe_load_all(cluster["manifests"])] == ["NodePool"]
    assert saved["description"]["totals"]["nodes"] == 6


def test_a_plan_that_finds_no_count_says_why(server):
    study = answer(server, "plan", manifests=SHOP.replace("cpu: 2", "cpu: 5"))

    assert study["plan"]["count"] is None
    assert "could not run even on an empty node" in study["sentence"]
    assert server.api.get(f"/studies/{study['id']}/cluster").status_code == 409


def test_a_matrix_of_saved_clusters_and_schedulers(server, name):
    def saved(route, suffix, manifests):
        body = {"name": f"{name}{suffix}", "manifests": manifests}
        return server.api.post(route, json=body).json()["id"]

    small = saved("/clusters", "-small", POOL.replace("count: 3", "count: 2"))
    body = {"clusters": [saved("/clusters", "", POOL), small], "schedulers": SCHEDULERS}

    study = answer(server, "compare", workload=saved("/workloads", "", WEB), seeds=1, **body)

    variants = study["comparison"]["variants"]
    table = server.api.get(f"/studies/{study['id']}/export", params={"format": "csv"}).text
    pending = [row for row in csv.DictReader(table.splitlines()) if row["metric"] == "pods.pending"]
    assert variants[3]["choices"]["cluster"] == f"{name}-small"
    assert [each["metrics"]["pods.pending"]["mean"] for each in variants] == [0, 0, 1, 1]
    assert [(row["variant"], row["mean"]) for row in pending][3] == (variants[3]["name"], "1")
    assert [(each["field"], each["values"]) for each in study["differences"]] == [
        ("spec.scheduler", SCHEDULERS * 2),
        ("spec.count", ["3", "3", "2", "2"]),
    ]


def test_a_form_with_files_gives_its_lists_as_json(server):
    fields = {"vary": json.dumps({"nodepool/general:count": [3, 2]}), "seeds": "1"}

    response = server.api.post("/studies/compare", data=fields, files={"files": ("a.yaml", SHOP)})

    variants = ended(server, response.json())["comparison"]["variants"]
    assert [each["name"] for each in variants] == ["count=3", "count=2"]


def test_headroom_of_a_runs_own_input(server):
    run = server.launch(SHOP, scheduler="bin-packing")

    study = answer(server, "headroom", run=run["id"], target="deploy/web")

    assert (study["headroom"]["more"], study["headroom"]["limit"]) == (1, "cpu")
    assert {each["scheduler"] for each in runs_of(server, study)} == {"bin-packing"}


def test_a_run_is_compared_with_its_what_if(server):
    run = server.wait(server.launch(SHOP, until="10m"))
    change = {"pools": {"general": 2}, "scheduler": "bin-packing"}
    other = server.wait(server.api.post(f"/runs/{run['id']}/what-if", json=change).json())

    found = server.api.get("/studies/runs", params={"ids": f"{run['id']},{other['id']}"}).json()

    assert "1 more pending" in found["comparison"]["sentence"]
    assert "lower availability of default/deployment/web" in found["comparison"]["sentence"]
    assert [tuple(each.values()) for each in found["differences"]] == [
        ("scenario", "spec.scheduler", SCHEDULERS),
        ("nodepool/general", "spec.count", ["3", "2"]),
    ]


def test_the_choices_for_a_form(server):
    choices = server.api.post("/studies/choices", json={"manifests": SHOP}).json()

    pool = {"name": "general", "count": 3, "price_per_hour": None, "zones": ["a", "b"]}
    assert (choices["pools"], choices["workloads"]) == ([pool], ["default/deployment/web"])


@pytest.mark.parametrize(
    ("kind", "body", "field"),
    [
        pytest.param("plan", {"pools": ["gpu"]}, "pools", id="an unknown pool"),
        pytest.param("plan", {"max_wait": "soon"}, "max_wait", id="a wait that is no duration"),
        pytest.param("plan", {"run": 2**40}, "run", id="an unknown run"),
        pytest.param("headroom", {"target": "deploy/api"}, "target", id="an unknown workload"),
        pytest.param("compare", {"schedulers": ["best"]}, "scheduler", id="an unknown scheduler"),
        pytest.param("compare", {"schedulers": "default"}, "schedulers", id="a list that is none"),
        pytest.param("compare", {"vary": {"count": [1]}}, "vary", id="a parameter with no target"),
        pytest.param("compare", {"seeds": 501, "schedulers": SCHEDULERS}, "seeds", id="1,002 runs"),
    ],
)
def test_a_bad_request_names_its_field(server, kind, body, field):
    status = server.api.post(f"/studies/{kind}", json={"manifests": SHOP, **body}).json()

    assert (status["code"], status["details"]["causes"][0]["field"]) == (422, field)


def test_a_big_input_is_read_by_a_worker_which_keeps_no_secret(server):
    big = padded(joined(SHOP, SECRET))
    bad = ended(server, start(server, "plan", manifests=big, pools=["gpu"]))
    good = answer(server, "plan", manifests=big)

    assert (bad["status"], bad["problems"][0]["field"]) == ("failed", "pools")
    assert good["plan"]["count"] == 3
    for file in server.home.glob("*.sqlite3*"):
        assert PASSWORD.encode() not in file.read_bytes()


def test_cancelling_stops_its_runs_and_deleting_removes_them(server):
    study = start(server, "compare", manifests=ENDLESS, schedulers=SCHEDULERS, seeds=20)
    eventually(lambda: any(run["status"] == "running" for run in runs_of(server, study)))
    assert len(runs_of(server, study)) < 40, "a later study would wait behind them all"

    cancelled = server.api.post(f"/studies/{study['id']}/cancel").json()

    runs = runs_of(server, study)
    assert {cancelled["status"], *(run["status"] for run in runs)} == {"cancelled"}
    assert server.api.delete(f"/studies/{study['id']}").status_code == 204
    assert server.api.get(f"/runs/{runs[0]['id']}").status_code == 404
    assert server.api.get(f"/studies/{study['id']}").status_code == 404


def test_a_run_that_fails_fails_its_study(server):
    pinned = WEB.replace("      containers:", "      nodeName: general-0\n      containers:")

    study = ended(server, start(server, "compare", manifests=joined(POOL, pinned), seeds=1))

    assert study["status"] == "failed"
    assert "makes pods without end" in study["message"]


def test_the_command_line_gives_the_same_comparison(server, tmp_path):
    (tmp_path / "jobs.yaml").write_text(jobs(40))
    words = f"compare -f {tmp_path} --scheduler default --scheduler random --seeds 2 -o json"

    local = json.loads(CliRunner().invoke(main, words).stdout)
    body = {"manifests": jobs(40), "schedulers": ["default", "random"], "seeds": 2}
    served = answer(server, "compare", **body)["comparison"]

    for variant in (*local["variants"], *served["variants"]):
        del variant["runs"]
    assert served == local
