"""The database of every released version migrates, and all that it holds still opens."""

import lzma
from pathlib import Path

import pytest

from simulation.results import EXPORTS
from simulation.version import ENGINE_VERSION
from tests.support.manifests import WEB
from tests.support.servers import serve

DATABASES = sorted(Path(__file__).parent.glob("*.sqlite3.xz"))
VIEWS = ("input", "overview", "timeline", "series", "pods", "nodes", "events")


def test_this_version_has_a_database():
    assert f"{ENGINE_VERSION}.sqlite3.xz" in [path.name for path in DATABASES], "run record.py"


@pytest.mark.parametrize("database", DATABASES, ids=lambda path: path.name)
def test_every_run_opens_whole(database, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/kubesim.sqlite3").write_bytes(lzma.decompress(database.read_bytes()))

    with serve(tmp_path, workers=1) as server:

        def get(route):
            return server.api.get(route).raise_for_status()

        runs = get("/runs").json()["items"]
        assert len(runs) == 3
        assert get("/workloads/1").json()["manifests"] == WEB
        assert "NodePool" in get("/clusters/1").json()["manifests"]
        for run in runs:
            url, pods = f"/runs/{run['id']}", run["summary"]["pods"]
            streamed = {pod["id"] for m in server.stream(run) for pod in m.get("pods", ())}
            pod = get(f"{url}/rows/pods").json()["items"][0]["name"]

            assert get(f"{url}/summary").json()["pods"] == pods
            assert len(streamed) == pods["total"]
            exports = [f"export?format={export}" for export in EXPORTS]
            for view in (*VIEWS, *exports, f"pods/default/{pod}/explain"):
                assert get(f"{url}/{view}").content, view
            assert server.wait(server.api.post(f"{url}/rerun").json())["status"] == "succeeded"
