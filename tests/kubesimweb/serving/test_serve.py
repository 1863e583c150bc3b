import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import psutil
import pytest

from kubesimweb.home import LocalServer, local_server
from tests.support.manifests import SHOP
from tests.support.servers import ROOT, clean_environment, eventually, has_ended, serve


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
    assert server.token not in second.stdout + second.stderr


@pytest.mark.slow
def test_on_ipv6_in_a_folder_that_everyone_can_read_all_that_it_keeps_is_private(tmp_path):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    tmp_path.chmod(0o755)
    env = clean_environment(KUBESIM_HOME=tmp_path)
    command = [sys.executable, "-m", "kubesimweb", "serve", "--host=::1", "--port=0", "--workers=0"]

    with subprocess.Popen(
        command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, umask=0
    ) as process:
        try:
            url, token = process.stdout.readline().split()[-1].split("/?token=")
            with httpx.Client(base_url=url, trust_env=False) as client:
                headers = {"Authorization": f"Bearer {token}"}
                run = client.post("/api/v1/runs", json={"manifests": SHOP}, headers=headers)
                csrf = client.get("/login").cookies["kubesim_csrf"]
                form = {"username": "a", "password": "b", "csrfmiddlewaretoken": csrf}
                client.post("/login", data=form)
            modes = {path.name: path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")}
        finally:
            process.terminate()

    with closing(sqlite3.connect(tmp_path / "kubesim.sqlite3")) as database:
        clients = database.execute("SELECT ip_address FROM axes_accessattempt").fetchall()
    assert (url.rpartition(":")[0], run.status_code, clients) == ("http://[::1]", 202, [("::1",)])
    assert {"kubesim.sqlite3-wal", "kubesim.sqlite3-shm", "runs", "token"} < modes.keys()
    assert modes == dict.fromkeys(modes, 0)


def test_what_an_older_release_left_readable_is_made_private_and_nothing_else(tmp_path):
    (tmp_path / "broker/runs").mkdir(parents=True)
    ours = ["kubesim.sqlite3", "kubesim.sqlite3-wal", "secret-key", "broker/runs/1.json"]
    for name in [*ours, "notes.txt"]:
        (tmp_path / name).touch()
    for path in tmp_path.rglob("*"):
        path.chmod(0o755)

    command = [sys.executable, "-c", "import kubesimweb.settings"]
    subprocess.run(command, cwd=ROOT, env=clean_environment(KUBESIM_HOME=tmp_path), check=True)

    assert [p.name for p in tmp_path.rglob("*") if p.stat().st_mode & 0o077] == ["notes.txt"]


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
