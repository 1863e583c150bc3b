"""The faults that both set-ups must survive. test_local.py and test_team.py each run them."""

from contextlib import contextmanager

import pytest

from tests.kubesimweb.faults.rig import MANIFESTS, database_of, frames, stored
from tests.support.manifests import SHOP
from tests.support.servers import eventually, has_ended


@contextmanager
def between_writes(server):
    """SQLite has one writer at a time, so one that froze in a write would hold up all others."""
    with database_of(server) as database:
        if "DATABASE_URL" not in server.env:
            database.execute("BEGIN IMMEDIATE")
        yield


class InEitherSetUp:
    """Needs a `rig` fixture."""

    @pytest.mark.parametrize(
        "victim",
        [
            pytest.param(lambda computing: computing, id="the process that simulates"),
            pytest.param(lambda computing: computing.parent(), id="the one that holds the lease"),
        ],
    )
    def test_part_of_a_worker_is_killed(self, rig, victim):
        with rig.half_way():
            victim(rig.computing).kill()
            eventually(lambda: has_ended(rig.computing))

            assert rig.ends_as_if_undisturbed()["attempt"] > 1

    def test_a_worker_is_frozen_past_its_lease_and_resumed(self, rig):
        with rig.half_way() as run:
            holder = rig.computing.parent()
            with between_writes(rig.server):
                holder.suspend()
            try:
                # Its own simulation goes on, so it wakes to chunks that it would like to store.
                assert rig.finish()["attempt"] > 1
            finally:
                holder.resume()
            eventually(lambda: f"run={run['id']}: stopped" in rig.server.log)

            rig.ends_as_if_undisturbed()

    def test_a_retry_that_differs_begins_the_journal_again_and_viewers_are_told(self, rig):
        with rig.half_way("Erratic") as run:
            before = rig.server.api.get(f"/runs/{run['id']}/summary").json()
            rig.computing.suspend()
            rig.open_gate()
            rig.computing.kill()

            assert rig.finish()["epoch"] == 1

        kinds = [message["type"] for message in rig.viewer.messages]
        afresh = frames(rig.viewer.messages[kinds.index("reset") :])
        undisturbed = rig.server.launch(MANIFESTS, scheduler="Erratic")
        assert before["pods"]["total"] > 0
        assert kinds.count("reset") == 1
        assert afresh == [
            frame | {"cursor": "1" + frame["cursor"][1:]}
            for frame in frames(rig.server.stream(undisturbed))
        ]
        assert stored(rig.server, run) == stored(rig.server, undisturbed)

    def test_a_single_run_does_not_wait_behind_a_study(self, rig):
        server = rig.server
        body = {"manifests": MANIFESTS, "schedulers": ["Gated", "Erratic"], "seeds": 6}
        with rig.half_way() as first:
            # Its first run takes the other slot and stands at the gate, with more queued behind.
            study = server.api.post("/studies/compare", json=body).raise_for_status().json()
            eventually(lambda: server.api.get("/server").json()["running"] == 2)
            single = server.launch(SHOP)
            assert server.api.get("/server").json()["queued"] > 1

            server.api.delete(f"/runs/{first['id']}")

            assert server.wait(single)["status"] == "succeeded"
            server.api.delete(f"/studies/{study['id']}").raise_for_status()

    def test_cancelling_ends_the_computation_and_keeps_what_there_is(self, rig):
        with rig.half_way() as run:
            cancelled = rig.server.api.post(f"/runs/{run['id']}/cancel").json()
            eventually(lambda: has_ended(rig.computing))

            assert rig.close_code.result(60) == 1000

        kept = cancelled["chunks"]
        assert cancelled["status"] == rig.viewer.messages[-1]["run"]["status"] == "cancelled"
        assert stored(rig.server, run)[0] == rig.stored[0][:kept]
        assert frames(rig.viewer.messages) == [f for f in rig.frames if f["chunk"] < kept]

    def test_deleting_a_running_run_leaves_nothing_and_the_worker_goes_on(self, rig):
        with rig.half_way() as run:
            rig.open_gate()
            rig.server.api.delete(f"/runs/{run['id']}").raise_for_status()
            eventually(lambda: has_ended(rig.computing))

        with database_of(rig.server) as database:
            for table in ("runs_journalchunk", "runs_runpod"):
                rows = database.execute(f"SELECT * FROM {table} WHERE run_id = {run['id']}")
                assert rows.fetchall() == []
        assert f"run={run['id']}: met an internal error" not in rig.server.log
        assert rig.server.wait(rig.server.launch(SHOP))["status"] == "succeeded"
