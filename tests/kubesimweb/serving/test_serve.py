import signal
import subprocess
import sys

import httpx
import psutil
import pytest

from kubesimweb.home import LocalServer, local_server
from tests.support.manifests import SHOP
from tests.support.servers import ROOT, eventually, has_ended, serve


def test_a_client_finds_the_local_server(server, monkeypatch):
    monkeypatch.setenv("KUBESIM_HOME", str(server.home))

    assert local_server() == LocalServer(server.url, server.token)
    assert (server.home / "server.json").stat().st_mode & 0o077 == 0


def test_the_docs_page_needs_no_other_host(server):
    page = server.api.get("/docs").text
    script = httpx.get(f"{server.url}/static/ninja/swagger-ui-bundle.js", trust_env=False)

    assert "/static/ninja/swagger-ui-bundle.js" in page
    assert script.status_code == 200


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        pytest.param({}, "already running", id="the data folder is in use"),
        pytest.param({"KUBESIM_HOME": "{tmp}"}, "Choose another --port", id="the port is taken"),
    ],
)
def test_a_second_server_says_what_is_in_its_way(server, tmp_path, settings, words):
    env = server.env | {name: value.format(tmp=tmp_path) for name, value in settings.items()}
    command = [sys.executable, "-m", "kubesimweb", "serve", "--port", str(server.port)]

    second = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=60)

    assert second.returncode == 1
    assert words in second.stderr
    assert "Traceback" not in second.stderr


def test_a_request_past_the_limit_is_refused_and_ctrl_c_leaves_nothing_behind(tmp_path):
    with serve(tmp_path, workers=1, KUBESIM_MAX_INPUT_BYTES="1Mi") as server:
        too_big = server.api.post("/runs", json={"manifests": SHOP + "#" * 2**20})
        of_unknown_length = server.api.post("/runs", content=iter([b" " * 2**20] * 2))
        assert too_big.json()["code"] == of_unknown_length.json()["code"] == 413

        processes = psutil.Process(server.process.pid).children(recursive=True)
        assert server.stop(signal.SIGINT) == 0
        eventually(lambda: all(map(has_ended, processes)))
        assert not (server.home / "server.json").exists()
        assert "Traceback" not in server.log
