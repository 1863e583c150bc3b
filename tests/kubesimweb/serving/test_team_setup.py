"""The same server on real PostgreSQL and Redis."""

from contextlib import ExitStack

import psycopg
import pytest
import redis

import simulation
from simulation import Source
from tests.support.manifests import LONG, POOL, SHOP, WEB, padded
from tests.support.servers import eventually, messages_of, serve, stalled_download


@pytest.fixture(scope="module")
def team(tmp_path_factory, postgres_server, redis_server):
    settings = {"DATABASE_URL": postgres_server.url, "REDIS_URL": redis_server.url}
    folder = tmp_path_factory.mktemp("team")
    with serve(folder, workers=1, **settings) as server:
        yield server


def test_a_run_streams_through_redis_and_postgresql(team, postgres_server, redis_server):
    run = team.launch(LONG)

    with team.socket(run) as websocket, redis.from_url(redis_server.url) as broker:
        eventually(lambda: broker.keys(f"asgi:group:run-{run['id']}"))
        messages = list(messages_of(websocket))

    expected = simulation.run(simulation.load(Source("manifests", LONG.encode())))
    states = {pod["name"]: pod["state"] for m in messages for pod in m.get("pods", ())}
    assert messages[-1]["run"]["summary"] == expected.summary().to_dict()
    assert list(states.values()) == ["succeeded"] * 8000
    assert team.api.get(f"/runs/{run['id']}/rows/pods").json() == expected.pod_rows()
    with psycopg.connect(postgres_server.url) as database:
        rows = database.execute("SELECT state, count(*) FROM runs_runpod GROUP BY state")
        assert rows.fetchall() == [("succeeded", 8000)]
    assert not (team.home / "kubesim.sqlite3").exists()


def test_saved_input_and_big_uploads(team):
    cluster = team.api.post("/clusters", json={"name": "shop", "manifests": SHOP}).json()
    again = team.api.post("/clusters", json={"name": "shop", "manifests": POOL})
    big = {"name": "api", "manifests": padded(WEB.replace("web", "api"))}
    workload = team.api.post("/workloads", json=big).json()
    team.api.get(f"/workloads/{workload['id']}?wait=60")

    run = team.api.post("/runs", json={"cluster": cluster["id"], "workload": workload["id"]}).json()

    assert again.json()["reason"] == "AlreadyExists"
    assert team.wait(run)["summary"]["pods"]["total"] == 10


def test_downloads_leave_the_pool_of_connections_to_other_requests(team):
    text = padded(WEB, 12_000_000)
    saved = team.api.post("/workloads", json={"name": "long", "manifests": text}).json()
    path = f"/workloads/{saved['id']}"
    assert team.api.get(f"{path}?wait=60").json()["status"] == "ready"

    with ExitStack() as stack:
        downloads = [
            stack.enter_context(stalled_download(team, f"{path}/manifests")) for _ in range(22)
        ]

        assert {download.status for download in downloads} == {200}
        assert team.api.get("/runs").status_code == 200
        assert team.api.get(f"{team.url}/readyz").status_code == 200
        assert downloads[0].read().decode() == text
