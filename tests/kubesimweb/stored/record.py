"""Records this version's database for test_stored_data.py. Run it for each release:

python -m tests.kubesimweb.stored.record
"""

import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from simulation.version import ENGINE_VERSION
from tests.support.manifests import POOL, WEB, jobs
from tests.support.servers import serve


def fill(server):
    def post(route, **body):
        return server.api.post(route, json=body).raise_for_status().json()

    cluster = post("/clusters", name="shop", manifests=POOL)
    workload = post("/workloads", name="web", manifests=WEB)
    first = post("/runs", cluster=cluster["id"], workload=workload["id"], until="30m")
    outage = [{"at": "5m", "fail": "node/general-0"}]
    for run in (
        first,
        post(f"/runs/{first['id']}/what-if", events=outage),
        server.launch(jobs(50), scheduler="bin-packing", seed=3),
    ):
        assert server.wait(run)["status"] == "succeeded"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with serve(folder, workers=1) as server:
            fill(server)
        with closing(sqlite3.connect(server.home / "kubesim.sqlite3")) as database:
            # A worker's name has the machine's in it.
            database.executescript("UPDATE runs_run SET worker = ''; VACUUM")
        data = lzma.compress((server.home / "kubesim.sqlite3").read_bytes())
    Path(__file__).with_name(f"{ENGINE_VERSION}.sqlite3.xz").write_bytes(data)
