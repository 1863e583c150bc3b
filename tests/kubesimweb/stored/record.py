"""Records this version's database for test_stored_data.py. Run it for each release:

python -m tests.kubesimweb.stored.record
"""

import json
import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import simulation
from kubesimweb.examples import all_examples
from simulation import Simulation, Source
from simulation.journal import RowKind
from simulation.journal.chunk import KIND
from simulation.version import ENGINE_VERSION
from tests.support import random_workloads
from tests.support.manifests import POOL, WEB, jobs
from tests.support.random_scenarios import scenario_of
from tests.support.servers import serve

_MOST_ROWS = 12_000
_SEEDS = 40


def candidates():
    for example in all_examples():
        yield example.text
    controllers = {"workloads": random_workloads.WORKLOADS, "events": random_workloads.EVENTS}
    for seed in range(_SEEDS):
        for options in ({}, controllers):
            items = scenario_of(seed, **options)
            yield json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


def row_kinds(manifests):
    """Those of its journal; none if that is too long to keep."""
    engine, kinds = Simulation(simulation.load(Source("manifests", manifests.encode()))), []
    while not engine.done and len(kinds) <= _MOST_ROWS:
        kinds += engine.step().columns[KIND].tolist()
    return set(kinds) if len(kinds) <= _MOST_ROWS else set()


def varied_inputs():
    """A few inputs whose journals together have as many kinds of row as all the candidates'."""
    kinds_by_input = {manifests: row_kinds(manifests) for manifests in candidates()}
    missing = set().union(*kinds_by_input.values())
    unused = [
        name for name, kind in vars(RowKind).items() if name.isupper() and kind not in missing
    ]
    print("No run has these rows:", ", ".join(unused))
    while missing:
        richest = max(kinds_by_input, key=lambda each: len(kinds_by_input[each] & missing))
        missing -= kinds_by_input[richest]
        yield richest


def fill(server):
    def post(route, **body):
        return server.api.post(route, json=body).raise_for_status().json()

    post("/tokens", name="ci")
    saved = {
        "cluster": post("/clusters", name="shop", manifests=POOL)["id"],
        "workload": post("/workloads", name="web", manifests=WEB)["id"],
    }
    first = post("/runs", **saved, until="30m")
    for run in (
        first,
        post(f"/runs/{first['id']}/what-if", events=[{"at": "5m", "fail": "node/general-0"}]),
        server.launch(jobs(700), name="two chunks", scheduler="bin-packing", seed=3),
        *map(server.launch, varied_inputs()),
    ):
        assert server.wait(run)["status"] == "succeeded"
    for study in (
        post("/studies/compare", **saved, schedulers=["default", "bin-packing"], seeds=2),
        post("/studies/plan", **saved, survive="node"),
        post("/studies/headroom", **saved, target="deployment/web"),
    ):
        assert server.api.get(f"/studies/{study['id']}?wait=80").json()["status"] == "succeeded"


def leave_work_waiting(server):
    """What an upgrade finds in the queue, the next version must finish."""
    server.launch(jobs(20))
    server.api.post(f"/runs/{server.launch(jobs(20))['id']}/cancel").raise_for_status()
    server.api.post("/studies/plan", json={"manifests": jobs(20)}).raise_for_status()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with serve(folder, workers=1) as server:
            fill(server)
        with serve(folder, workers=0) as server:
            leave_work_waiting(server)
        with closing(sqlite3.connect(server.home / "kubesim.sqlite3")) as database:
            # A worker's name has the machine's in it.
            database.executescript(
                "UPDATE runs_run SET worker = ''; UPDATE studies_study SET worker = ''; VACUUM"
            )
        data = lzma.compress((server.home / "kubesim.sqlite3").read_bytes())
    Path(__file__).with_name(f"{ENGINE_VERSION}.sqlite3.xz").write_bytes(data)
    print(f"Recorded {len(data):,} bytes.")
