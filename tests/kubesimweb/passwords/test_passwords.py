"""Passwords outside Secrets are not stored, and those that 0.1.0 stored reach no viewer.

0.1.0.sqlite3.xz has shop.yaml as that release saved it: cluster 1, workloads 1 and 2 (with another
password), run 1, its what-if that patches the password, and a comparison, a plan and a headroom.
0.1.0-varied.sqlite3.xz also has study 4, a comparison that varies an env value.
"""

import lzma
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import pytest
import zstandard

import simulation
from simulation.model.placeholders import placeholder
from simulation.results import EXPORTS
from tests.support.manifests import padded
from tests.support.servers import ROOT, Server, serve

HERE = Path(__file__).parent
SHOP = (HERE / "shop.yaml").read_text()
VIEWS = (
    *("", "/input", "/summary", "/pods", "/events", "/objects/deployments", "/objects/rs"),
    *(f"/export?format={export}" for export in EXPORTS),
)
ENV_VALUE = "deployment/web:template.spec.containers[0].env[0].value"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def manage(server, *arguments):
    command = [sys.executable, "-m", "kubesimweb", "manage", *arguments]
    done = subprocess.run(command, cwd=ROOT, env=server.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("passwords")
    (folder / "home").mkdir()
    database = lzma.decompress((HERE / "0.1.0.sqlite3.xz").read_bytes())
    (folder / "home/kubesim.sqlite3").write_bytes(database)
    with serve(folder, workers=1) as server:
        token = manage(server, "createtoken", "reader", "--role", "viewer").split()[-1]
        with server.client("/api/v1", headers={"Authorization": f"Bearer {token}"}) as viewer:
            server.viewer = viewer
            yield server


def post(server, route, **body):
    return server.api.post(route, json=body).raise_for_status().json()


def all_shown_to(client):
    def ids(route):
        return [item["id"] for item in client.get(route).json()["items"]]

    studies = ids("/studies")
    runs = ids("/runs") + [run for study in studies for run in ids(f"/runs?study={study}")[:2]]
    routes = [
        *(
            f"/{kind}/{each}{view}"
            for kind in ("clusters", "workloads")
            for each in ids(f"/{kind}")
            for view in ("", "/manifests")
        ),
        *(f"/studies/{study}" for study in studies),
        *(f"/runs/{run}{view}" for run in runs for view in VIEWS),
        "/studies/runs?ids=1,2",
        "/studies/2/cluster",
    ]
    return {route: client.get(route).raise_for_status().text for route in routes}


def with_a_password(shown):
    return [route for route, text in shown.items() if "CANARY-" in text]


def all_stored(server):
    stored = [server.log.encode()]
    for path in server.home.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            stored.append(path.read_bytes())
    with closing(sqlite3.connect(server.home / "kubesim.sqlite3")) as database:
        query = "SELECT frozen FROM runs_runinput UNION SELECT data FROM runs_journalchunk"
        for (data,) in database.execute(query):
            frame = data[data.index(ZSTD_MAGIC) :]
            stored.append(zstandard.ZstdDecompressor().decompressobj().decompress(frame))
    return b"".join(stored)


def pods_made(server, route, **body):
    return server.wait(post(server, route, **body))["summary"]["pods"]["total"]


def applied_later(password):
    deployment = SHOP.split("---\n")[-1].replace("CANARY-env", password)
    return deployment.replace("  annotations:\n", "  annotations:\n    kubesim/at: 5m\n")


def test_what_was_stored_opens_whole_for_an_editor(upgraded):
    shown = all_shown_to(upgraded.api)

    assert shown["/workloads/1/manifests"] == SHOP
    for route in ("/clusters/1", "/runs/1/input", "/runs/1/pods", "/studies/1"):
        assert "CANARY-env" in shown[route]


def test_it_is_masked_for_a_viewer_and_for_kubectl(upgraded, kubectl_with):
    kubectl = kubectl_with(upgraded.viewer.post("/runs/2/kubeconfig", json={}).json())

    shown = all_shown_to(upgraded.viewer)
    shown |= {each: kubectl(each) for each in ("get all -o yaml", "describe pods")}

    assert with_a_password(shown) == []
    assert "DB_PASSWORD" in shown["describe pods"]
    assert [route for route, text in shown.items() if placeholder("CANARY-env") in text] == []
    assert shown["/runs/2/summary"] == upgraded.api.get("/runs/2/summary").text


@pytest.mark.parametrize(("password", "pods"), [("CANARY-env", 2), ("CANARY-other", 4)])
def test_a_what_if_on_it_rolls_out_only_a_new_password(upgraded, password, pods):
    assert pods_made(upgraded, "/runs/1/what-if", manifests=applied_later(password)) == pods


def test_scrubbing_leaves_no_password_and_every_result(upgraded):
    summary = upgraded.api.get("/runs/2/summary").json()
    assert b"CANARY-" in all_stored(upgraded)

    assert "clusters and workloads 3" in manage(upgraded, "scrubpasswords")

    assert b"CANARY-" not in all_stored(upgraded)
    assert with_a_password(all_shown_to(upgraded.api)) == []
    assert upgraded.api.get("/runs/2/summary").json() == summary
    assert pods_made(upgraded, "/runs/2/rerun") == 4
    assert "clusters and workloads 0, runs 0" in manage(upgraded, "scrubpasswords")


def test_scrubbing_renames_the_variants_that_a_password_named(tmp_path):
    stopped = Server(tmp_path)
    stopped.home.mkdir()
    path = stopped.home / "kubesim.sqlite3"
    path.write_bytes(lzma.decompress((HERE / "0.1.0-varied.sqlite3.xz").read_bytes()))
    stopped.log_path.touch()

    manage(stopped, "migrate")
    manage(stopped, "scrubpasswords")

    assert b"CANARY-" not in all_stored(stopped)
    with closing(sqlite3.connect(path)) as database:
        (sentence,) = database.execute("SELECT sentence FROM studies_study WHERE id = 4").fetchone()
    assert "value=<redacted> #2 gives the same figures" in sentence


@pytest.mark.parametrize("text", [SHOP, padded(SHOP)], ids=["small", "large"])
def test_nothing_new_stores_or_shows_one(upgraded, name, text):
    manage(upgraded, "scrubpasswords")
    for kind in ("clusters", "workloads"):
        saved = post(upgraded, f"/{kind}", name=name, manifests=text)
        assert upgraded.api.get(f"/{kind}/{saved['id']}?wait=60").json()["status"] == "ready"
    run = upgraded.wait(post(upgraded, "/runs", manifests=text))
    upgraded.wait(post(upgraded, f"/runs/{run['id']}/what-if", manifests=applied_later("CANARY-2")))
    study = post(upgraded, "/studies/compare", workloads=[2, saved["id"]], seeds=1)
    assert upgraded.api.get(f"/studies/{study['id']}?wait=80").json()["differences"]

    stored = all_stored(upgraded)

    assert b"CANARY-" not in stored
    assert placeholder("CANARY-env").encode() not in stored
    assert placeholder("PLAIN-debug") not in "".join(all_shown_to(upgraded.viewer).values())
    assert run["summary"] == simulation.run(simulation.load(HERE / "shop.yaml")).summary().to_dict()


@pytest.mark.parametrize("text", [SHOP, padded(SHOP)], ids=["small", "large"])
def test_a_comparison_neither_stores_nor_shows_a_password_that_it_varies(upgraded, text):
    vary = {ENV_VALUE: ["VARIED-1", "VARIED-2"], "deployment/web:replicas": [1]}

    study = post(upgraded, "/studies/compare", manifests=text, vary=vary, seeds=1)

    study = upgraded.api.get(f"/studies/{study['id']}?wait=80").json()
    assert [list(each["choices"].values()) for each in study["comparison"]["variants"]] == [
        ["<redacted> #1", "1"],
        ["<redacted> #2", "1"],
    ]
    twice = {"manifests": SHOP, "vary": {ENV_VALUE: ["VARIED-1"] * 2}}
    assert "<redacted> is given twice" in upgraded.api.post("/studies/compare", json=twice).text
    assert b"VARIED-" not in all_stored(upgraded)


def test_a_saved_workload_keeps_the_rest_for_editors_and_says_what_it_lost(upgraded, name):
    saved = post(upgraded, "/workloads", name=name, manifests=SHOP)

    assert [(each["object"], each["field"]) for each in saved["redacted"]] == [
        ("ConfigMap settings", "mail.conf"),
        ("Broker orders", "apiKey"),
        ("Deployment web", "kubectl.kubernetes.io/last-applied-configuration"),
        *(("Deployment web", field) for field in ("--token", "DB_PASSWORD", "CACHE", "X-Api-Key")),
    ]
    kept = saved["manifests"].splitlines()
    assert [line for line in SHOP.splitlines() if ("CANARY-" in line) == (line in kept)] == []
    assert "PLAIN-" not in upgraded.viewer.get(f"/workloads/{saved['id']}").text
    same = applied_later("CANARY-env")
    assert pods_made(upgraded, "/runs", workload=saved["id"], manifests=same) == 2
