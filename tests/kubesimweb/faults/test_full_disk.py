"""The database's disk fills up while a run is being stored. The disk is a small tmpfs."""

import errno
import secrets
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from kubesimweb.common.database import DISK_FULL
from tests.kubesimweb.faults.rig import Rig, database_of, fault_settings, frames, stored
from tests.support.manifests import SHOP
from tests.support.servers import eventually, serve
from tests.support.team import Team


@pytest.fixture
def disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=48m,mode=0700", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("mounting a tmpfs needs Linux, and root")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    filler = disk / "filler"
    with pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
        filler.write_bytes(bytes(shutil.disk_usage(disk).total))
    try:
        yield
    finally:
        filler.unlink()


@pytest.fixture
def local(disk, tmp_path):
    (tmp_path / "home").symlink_to(disk)
    with serve(tmp_path, workers=1, **fault_settings(tmp_path)) as server:
        yield server


@pytest.fixture
def team(disk, tmp_path, postgres_server, redis_server):
    shutil.chown(disk, "nobody")
    with psycopg.connect(postgres_server.url, autocommit=True) as database:
        database.execute(f"CREATE TABLESPACE small LOCATION '{disk}'")
        database.execute("CREATE DATABASE small TABLESPACE small")
    urls = {"DATABASE_URL": postgres_server.url_of("small"), "REDIS_URL": redis_server.url}
    with Team(tmp_path, **urls, **fault_settings(tmp_path)) as server:
        server.migrate()
        server.start()
        yield server


@pytest.mark.parametrize("setup", ["local", "team"])
def test_a_full_disk_gives_a_clear_error_and_damages_nothing(setup, request, disk):
    server = request.getfixturevalue(setup)
    rig = Rig(server)
    # Neither compression nor the room that SQLite's log already has can make this fit.
    big = {"name": "big", "manifests": f"{SHOP}# {secrets.token_hex(10_000_000)}"}

    with filled(disk):
        assert stored(server, {"id": 1}) == rig.stored

    with rig.half_way() as run:
        with filled(disk):
            refusal = server.api.post("/workloads", json=big).json()
            rig.open_gate()
            # In that same room a run may still fit. Or not even its failure may, and it waits.
            eventually(lambda: server.read(run)["finished_at"] or "not be stored" in server.log)

        assert rig.close_code.result(120) == 1000

    run = server.read(run)
    assert (refusal["code"], refusal["message"]) == (507, DISK_FULL)
    assert (run["status"], run["message"]) in [("failed", DISK_FULL), ("succeeded", "")]
    assert stored(server, run)[0] == rig.stored[0][: run["chunks"]]
    assert frames(rig.viewer.messages) == [f for f in rig.frames if f["chunk"] < run["chunks"]]
    assert server.api.get("/workloads").json()["count"] == 0
    rig.assert_stored_as_if_undisturbed(server.api.post(f"/runs/{run['id']}/rerun").json())
    if setup == "local":
        with database_of(server) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
