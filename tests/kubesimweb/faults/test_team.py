"""Faults of the team set-up: two web processes and a worker, on PostgreSQL and Redis."""

import subprocess
from contextlib import contextmanager

import pytest
import redis

from tests.kubesimweb.faults.in_either_setup import InEitherSetUp
from tests.kubesimweb.faults.rig import MANIFESTS, Rig, database_of, fault_settings
from tests.support.servers import eventually, has_ended
from tests.support.team import running_team


@pytest.fixture(scope="module")
def rig(tmp_path_factory, postgres_server, redis_server):
    folder = tmp_path_factory.mktemp("team")
    settings = fault_settings(folder)
    with running_team(folder, postgres_server, redis_server, webs=2, **settings) as team:
        # Runs are launched through one web process and, at first, watched through the other.
        yield Rig(team, ports=[web.port for web in reversed(team.webs)])


@contextmanager
def down(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def launch(rig):
    return rig.server.launch(MANIFESTS, scheduler="Gated")


def start_study(rig):
    body = {"manifests": MANIFESTS, "schedulers": ["Gated", "default"], "seeds": 2}
    return rig.server.api.post("/studies/compare", json=body).raise_for_status().json()


def read_study(rig, study, wait=0):
    return rig.server.api.get(f"/studies/{study['id']}", params={"wait": wait}).json()


def runs_of(rig, study):
    return rig.server.api.get("/runs", params={"study": study["id"]}).json()["items"]


@contextmanager
def study_half_way(rig):
    """One of its runs stands at the gate, and the others are queued or done."""
    with rig.half_way() as single:
        study = start_study(rig)
        eventually(lambda: len(rig.waiting_processes()) == 2)
        yield study
        rig.server.api.delete(f"/runs/{single['id']}")


class TestTeam(InEitherSetUp):
    def test_a_study_is_cancelled_and_its_runs_stop_computing(self, rig):
        with study_half_way(rig) as study:
            (computing,) = rig.waiting_processes() - {rig.computing}

            cancelled = rig.server.api.post(f"/studies/{study['id']}/cancel").json()

            eventually(lambda: has_ended(computing))
            runs = {run["id"]: run["status"] for run in runs_of(rig, study)}
        assert rig.server.wait(launch(rig))["status"] == "succeeded"
        assert cancelled["status"] == read_study(rig, study)["status"] == "cancelled"
        assert {"cancelled"} <= set(runs.values()) <= {"cancelled", "succeeded"}
        assert {run["id"]: run["status"] for run in runs_of(rig, study)} == runs

    def test_a_study_outlasts_a_restart_of_everything(self, rig, postgres_server, redis_server):
        with study_half_way(rig) as study:
            rig.server.stop()
            with down(postgres_server), down(redis_server):
                rig.open_gate()
            rig.server.start()

        resumed, undisturbed = (read_study(rig, each, 80) for each in (study, start_study(rig)))
        assert resumed["status"] == "succeeded", resumed["message"]
        names = [sorted(run["name"] for run in runs_of(rig, s)) for s in (resumed, undisturbed)]
        assert names[0] == names[1]
        assert max(run["attempt"] for run in runs_of(rig, study)) > 1
        for variant in (*resumed["comparison"]["variants"], *undisturbed["comparison"]["variants"]):
            del variant["runs"]
        assert resumed["comparison"] == undisturbed["comparison"]

    def test_a_wake_up_is_acknowledged_late_so_that_it_holds_its_slot(self, rig, redis_server):
        with rig.half_way(), redis.from_url(redis_server.url) as broker:
            assert broker.hlen("unacked") >= 1

            rig.ends_as_if_undisturbed()

    def test_the_worker_is_killed_and_another_starts_while_redis_is_down(self, rig, redis_server):
        with rig.half_way() as run:
            rig.server.workers[0].kill()
            with down(redis_server):
                rig.server.start()
                eventually(lambda: rig.server.read(run)["status"] == "queued")

            assert rig.ends_as_if_undisturbed()["attempt"] > 1

    def test_a_worker_freezes_in_a_transaction_that_has_locked_the_run(self, rig):
        with rig.half_way(), database_of(rig.server) as database:
            holder = rig.computing.parent()
            with database.transaction():
                database.execute("LOCK runs_journalchunk IN EXCLUSIVE MODE")
                rig.open_gate()
                blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation IS NOT NULL"
                eventually(lambda: database.execute(blocked).fetchall())
                holder.suspend()
            try:
                assert rig.finish()["attempt"] > 1
            finally:
                holder.resume()
            eventually(lambda: has_ended(rig.computing))

            rig.ends_as_if_undisturbed()

    def test_redis_is_flushed(self, rig, redis_server):
        with rig.half_way(), redis.from_url(redis_server.url) as broker:
            # The worker has two slots, so the second of these waits in Redis.
            others = [launch(rig), launch(rig)]
            assert broker.keys("asgi:group:run-*")
            broker.flushall()

            rig.ends_as_if_undisturbed()
        for run in others:
            rig.assert_stored_as_if_undisturbed(run)

    def test_redis_is_restarted_and_a_run_is_launched_while_it_is_down(self, rig, redis_server):
        with rig.half_way(), down(redis_server):
            launched_meanwhile = launch(rig)

            rig.ends_as_if_undisturbed()

        rig.assert_stored_as_if_undisturbed(launched_meanwhile)

    def test_postgresql_is_restarted(self, rig, postgres_server):
        with rig.half_way():
            with down(postgres_server):
                status = rig.server.api.get("/runs").json()

            assert (status["code"], status["reason"]) == (503, "ServiceUnavailable")
            eventually(lambda: rig.server.api.get("/runs").is_success)
            rig.ends_as_if_undisturbed()

    def test_a_web_process_is_killed_and_its_viewer_goes_on_at_the_other(self, rig):
        with rig.half_way():
            rig.server.webs[1].kill()

            rig.ends_as_if_undisturbed()

    def test_a_backup_taken_half_way_is_restored_and_the_run_is_finished(
        self, rig, postgres_server
    ):
        name = rig.server.env["DATABASE_URL"].rpartition("/")[2]

        def run_program(program, *arguments, **options):
            address = ["--host=127.0.0.1", f"--port={postgres_server.port}", "--username=kubesim"]
            command = [postgres_server.programs / program, *address, *arguments]
            return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout

        with rig.half_way() as run:
            dump = run_program("pg_dump", "--format=custom", name)
            rig.server.stop()
        run_program("createdb", "restored")
        run_program("pg_restore", "--dbname=restored", "--exit-on-error", input=dump)
        swap = f"ALTER DATABASE {name} RENAME TO replaced; ALTER DATABASE restored RENAME TO {name}"
        run_program("psql", "--dbname=postgres", f"--command={swap}")
        rig.server.start()

        rig.assert_stored_as_if_undisturbed(run)
