"""Replies arrive whole, at the client's pace. Only those to other machines are compressed."""

import json
import subprocess
from contextlib import ExitStack

import pytest

import simulation
from simulation import Source
from simulation.results import EXPORTS
from tests.support.browser import chromium
from tests.support.manifests import LONG, WEB, padded
from tests.support.programs import require
from tests.support.servers import (
    LOCAL,
    REMOTE,
    child_of,
    from_afar,
    messages_of,
    stalled_download,
)

# Past 32 MB, glibc returns a freed block to the system at once.
BIG_TEXT = padded(WEB, 40_000_000)


@pytest.fixture(scope="module")
def run(server):
    return server.wait(server.launch(LONG))


@pytest.fixture(scope="module")
def expected():
    return simulation.run(simulation.load(Source("manifests", LONG.encode())))


@pytest.fixture(scope="module")
def big_text(server):
    saved = server.api.post("/workloads", json={"name": "to send", "manifests": BIG_TEXT}).json()
    path = f"/workloads/{saved['id']}"
    assert server.api.get(f"{path}?wait=60").json()["status"] == "ready"
    yield f"{path}/manifests"
    server.api.delete(path)


@pytest.fixture(params=[LOCAL, REMOTE])
def address(request):
    return request.param


@pytest.fixture
def client(server, address):
    with server.client(address=address, follow_redirects=True) as browser:
        browser.get(server.sign_in_url)
        yield browser


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_whole(client, address, run, expected, name):
    reply = client.get(f"/api/v1/runs/{run['id']}/export", params={"format": name})

    assert reply.headers.get("Content-Encoding") == (None if address == LOCAL else "gzip")
    assert reply.content == b"".join(expected.export(name))


def test_a_saved_text_is_whole(client, big_text):
    assert client.get(f"/api/v1{big_text}").content == BIG_TEXT.encode()


def test_a_static_file_is_whole(client):
    path = "/static/ninja/swagger-ui-bundle.js"

    plain = client.get(path, headers={"Accept-Encoding": "identity"}).content

    assert len(plain) > 1_000_000
    assert client.get(path).content == plain


def test_a_session_opens_the_socket(server, client, address, run):
    options = {
        "additional_headers": {"Cookie": f"kubesim_session={client.cookies['kubesim_session']}"},
        "origin": server.url,
        "source_address": (address, 0),
    }

    with server.socket(run, "after=latest", **options) as websocket:
        assert [message["type"] for message in messages_of(websocket)] == ["status", "end"]


def test_a_remote_chromium_shows_the_run_and_saves_a_whole_export(server, run, expected):
    with from_afar(server) as url, chromium() as browser:
        page = browser.new_page()
        page.goto(f"{url}/runs/{run['id']}?token={server.token}")
        page.get_by_text(run["name"]).first.wait_for()
        with page.expect_download() as download:
            page.evaluate(f"location = '/api/v1/runs/{run['id']}/export?format=pods'")

        assert download.value.path().read_bytes() == b"".join(expected.export("pods"))


def test_a_remote_kubectl_lists_every_pod(server, run, tmp_path):
    kubectl = require("kubectl", install="kubectl (conda-forge's kubernetes-client)")
    with from_afar(server) as url:
        config = server.api.post(f"/runs/{run['id']}/kubeconfig", json={"url": url}).json()
        (tmp_path / "config").write_text(json.dumps(config))
        command = [kubectl, "--kubeconfig", tmp_path / "config", "get", "pods", "--no-headers"]

        listed = subprocess.check_output(command, env={"HOME": str(tmp_path)}, timeout=90)

    assert len(listed.splitlines()) == 8000


def test_what_slow_clients_have_yet_to_read_does_not_pile_up(server, big_text):
    web = child_of(server, "daphne")
    server.api.get(big_text)
    before = web.memory_info().rss

    with ExitStack() as stack:
        downloads = [stack.enter_context(stalled_download(server, big_text)) for _ in range(12)]
        grown = web.memory_info().rss - before

        assert downloads[0].read() == BIG_TEXT.encode()
    assert grown < 4 * len(BIG_TEXT)
