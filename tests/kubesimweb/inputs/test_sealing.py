"""However a large upload ends, nothing of it stays in the database's rows, files or log."""

import os
import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgpack
import psycopg
import pytest
import zstandard
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.utils.crypto import salted_hmac

from kubesimweb.inputs.sealing import fetch, seal, unseal
from kubesimweb.workers.isolation import JobFailed
from kubesimweb.workers.models import ParcelPiece
from simulation import Source
from tests.support.manifests import ENDLESS, SHOP, padded
from tests.support.servers import eventually, serve

BIG = padded(SHOP) + f"# {secrets.token_hex(600_000)}\n"
PIECES = "SELECT substr(data, 100, 32) FROM workers_parcelpiece WHERE length(data) > 200"


class Database:
    def __init__(self, server, postgres):
        self._server, self._postgres = server, postgres

    def _rows(self, query):
        with closing(
            psycopg.connect(self._postgres.url, autocommit=True)
            if self._postgres
            else sqlite3.connect(f"file:{self._server.home}/kubesim.sqlite3?mode=ro", uri=True)
        ) as connection:
            cursor = connection.execute(query)
            return [row[0] for row in cursor.fetchall()] if cursor.description else []

    def waiting(self):
        """A sample of each piece that waits."""
        return set(self._rows(PIECES))

    def on_disk(self, samples):
        files = self._server.home.glob("kubesim.sqlite3*")
        if self._postgres:
            # Unlike CHECKPOINT, this also writes out what is cached of unlogged tables.
            self._rows("CREATE DATABASE flushing STRATEGY file_copy")
            self._rows("DROP DATABASE flushing")
            data = Path(self._rows("SHOW data_directory")[0])
            (oid,) = self._rows("SELECT oid FROM pg_database WHERE datname = current_database()")
            files = [*(data / "base" / str(oid)).iterdir(), *(data / "pg_wal").glob("0*")]
        contents = []
        for file in files:
            with suppress(FileNotFoundError):
                contents.append(file.read_bytes())
        return {sample for sample in samples if any(sample in each for each in contents)}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def backend(request, tmp_path_factory):
    postgres = request.getfixturevalue("postgres_server") if request.param != "sqlite" else None
    settings = {"DATABASE_URL": postgres.url} if postgres else {}
    with serve(tmp_path_factory.mktemp("sealing"), workers=1, **settings) as server:
        yield server, Database(server, postgres)


def test_every_way_in_and_every_way_out(backend):
    server, database = backend
    blocker = server.launch(ENDLESS)
    eventually(lambda: server.read(blocker)["status"] == "running")

    def send(route, name, text=BIG, **fields):
        reply = server.api.post(route, json={"name": name, "manifests": text, **fields})
        return f"{'/studies' if 'studies' in route else route}/{reply.json()['id']}"

    def is_dropped_by(method, path, **options):
        before = database.waiting()
        server.api.request(method, path, **options).raise_for_status()
        return bool(before - database.waiting())

    bad, study = BIG + "---\nkind: [", ("/studies/compare", "study")
    read = [send("/workloads", "read"), send("/runs", "read"), send(*study, seeds=1)]
    failed = [send("/clusters", "bad", bad), send("/runs", "bad", bad), send(*study, bad)]
    deleted = [send("/workloads", "deleted"), send("/runs", "deleted"), send(*study)]
    cancelled = [send("/runs", "cancelled"), send(*study)]
    replaced = send("/workloads", "replaced")
    samples = database.waiting()
    assert len(database.on_disk(samples)) >= 12

    assert all(is_dropped_by("DELETE", path) for path in deleted)
    assert all(is_dropped_by("POST", f"{path}/cancel") for path in cancelled)
    assert is_dropped_by("PUT", replaced, json={"name": "replaced", "manifests": BIG})
    samples |= database.waiting()
    server.api.delete(f"/runs/{blocker['id']}")

    endings = [server.api.get(f"{path}?wait=80").json()["status"] for path in read + failed]
    assert endings == ["ready", "succeeded", "succeeded", "invalid", "failed", "failed"]
    assert database.waiting() == set()
    eventually(lambda: not database.on_disk(samples), seconds=20)


def test_an_upload_that_has_lost_a_piece_is_not_read(db):
    ticket = seal([Source("a.yaml", BIG.encode())], pools={"general": 2})
    assert unseal(fetch(ticket)) == ([Source("a.yaml", BIG.encode())], {"pools": {"general": 2}})

    ParcelPiece.objects.last().delete()

    with pytest.raises(JobFailed, match="Send it again"):
        fetch(ticket)


def test_one_that_the_first_release_left_waiting_opens():
    cipher = AESGCM(salted_hmac("kubesim.upload", b"key", algorithm="sha256").digest())
    content, nonce = zstandard.compress(msgpack.packb([[["a.yaml", b"text"]], {}])), os.urandom(12)

    stored = b"\x01" + nonce + cipher.encrypt(nonce, content, b"\x01")

    assert unseal(fetch(stored)) == ([Source("a.yaml", b"text")], {})
