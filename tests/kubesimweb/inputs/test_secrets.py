"""No path stores, logs or echoes a Secret or a kubeconfig."""

import sqlite3
from contextlib import closing, suppress

import pytest
import zstandard

from kubesimweb.runs.lifecycle import cancel_run
from kubesimweb.runs.models import RunInput
from kubesimweb.workers.models import ParcelPiece
from tests.support.manifests import KUBECONFIG, PASSWORD, SECRET, SHOP, joined, padded

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def readable(value):
    """A stored value, and whatever is compressed in it."""
    data = value if isinstance(value, bytes) else str(value).encode()
    if ZSTD_MAGIC in data:
        with suppress(zstandard.ZstdError):
            data += (
                zstandard.ZstdDecompressor()
                .decompressobj()
                .decompress(data[data.index(ZSTD_MAGIC) :])
            )
    return data


def everything_kept(server):
    kept = [server.log.encode()]
    for path in server.home.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            kept.append(path.read_bytes())
    with closing(sqlite3.connect(server.home / "kubesim.sqlite3")) as database:
        for table in ("runs_runinput", "runs_journalchunk"):
            rows = database.execute(f"SELECT * FROM {table} ORDER BY id DESC LIMIT 5")
            kept += [readable(value) for row in rows for value in row]
    return b"".join(kept)


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(joined(SHOP, SECRET), id="a Secret among manifests"),
        pytest.param(joined(SHOP, KUBECONFIG), id="a kubeconfig"),
        pytest.param(joined(SHOP, SECRET + "  broken: [\n"), id="a Secret that is bad YAML"),
        pytest.param(padded(joined(SHOP, SECRET)), id="a Secret in a big upload"),
    ],
)
def test_no_route_keeps_or_repeats_it(server, name, text):
    parent = server.wait(server.launch(SHOP))
    said = [server.api.post("/preview", json={"manifests": text}).text]
    for route, listing, download in [
        ("/clusters", "/clusters", "manifests"),
        ("/workloads", "/workloads", "manifests"),
        ("/runs", "/runs", "input"),
        (f"/runs/{parent['id']}/what-if", "/runs", "input"),
    ]:
        reply = server.api.post(route, json={"name": name, "manifests": text})
        said.append(reply.text)
        if reply.is_success:
            url = f"{listing}/{reply.json()['id']}"
            said += [
                server.api.get(f"{url}?wait=60").text,
                server.api.get(f"{url}/{download}").text,
            ]

    assert PASSWORD not in "".join(said)
    assert PASSWORD.encode() not in everything_kept(server)


@pytest.mark.parametrize(
    "request_parts",
    [
        pytest.param({"content": SECRET}, id="YAML sent in place of JSON"),
        pytest.param({"json": {"manifests": {"data": PASSWORD}}}, id="an object in place of text"),
        pytest.param({"json": {"data": {"password": PASSWORD}}}, id="a Secret as the body"),
    ],
)
def test_a_malformed_request_is_not_quoted(server, request_parts):
    reply = server.api.post("/runs", **request_parts)

    assert reply.is_client_error
    assert PASSWORD not in reply.text + server.log


def test_an_upload_that_waits_for_a_worker_is_unreadable(editor):
    body = {"name": "dump", "manifests": padded(joined(SHOP, SECRET))}

    editor.post("/api/v1/workloads", body, "application/json")

    assert PASSWORD.encode() not in readable(ParcelPiece.objects.get().data)


def test_cancelling_a_run_erases_input_that_was_never_read(queue_run):
    run = queue_run(padded(joined(SHOP, SECRET)))
    assert PASSWORD.encode() not in readable(ParcelPiece.objects.get().data)

    cancel_run(run)

    assert RunInput.objects.get().sealed is None
    assert not ParcelPiece.objects.exclude(data=b"").exists()


@pytest.mark.parametrize("name", [pytest.param("app", id="saved"), pytest.param("", id="refused")])
def test_the_admin_does_not_show_it_again(editor, name):
    form = {"name": name, "manifests": joined(SHOP, SECRET), "_continue": "1"}

    page = editor.post("/admin/workloads/workload/add/", form, follow=True).text

    assert "enough for a weekday" in page
    assert PASSWORD not in page
