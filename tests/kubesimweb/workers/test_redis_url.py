"""Each form of REDIS_URL, with both of our clients, against a real Redis."""

import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

import pytest
import redis

from tests.support.certificates import write_certificate
from tests.support.manifests import SHOP
from tests.support.programs import require
from tests.support.servers import ROOT, clean_environment, eventually, free_port, serve

PASSWORD = "p@ss/w;rd"
URLS = {
    "TLS": "rediss://:{password}@127.0.0.1:{port}/3?ssl_ca_certs={folder}/redis.pem",
    "a socket": "unix://:{password}@{folder}/redis.sock?db=4",
}
TRY_BOTH_CLIENTS = """
import asyncio, django, redis
django.setup()
from channels.layers import get_channel_layer
from kubesimweb.workers.waking import Queue, wake_worker
wake_worker(Queue.RUNS)
try:
    asyncio.run(get_channel_layer().group_add("run-1", "viewer"))
except redis.ConnectionError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def fill_in():
    program = require("redis-server", install="Redis (apt install redis-server)")
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder:
        write_certificate(pem := Path(folder, "redis.pem"))
        port, socket = free_port(), Path(folder, "redis.sock")
        options = (
            f"--bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no --tls-cert-file "
            f"{pem} --tls-key-file {pem} --unixsocket {socket} --requirepass {PASSWORD}"
        )
        command = [program, *options.split(), "--save", ""]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
            try:
                eventually(socket.exists)
                parts = {"password": quote(PASSWORD, safe=""), "port": port, "folder": folder}
                yield lambda url: url.format(**parts)
            finally:
                process.kill()


def try_both_clients(url, folder):
    env = clean_environment(
        KUBESIM_HOME=folder, REDIS_URL=url, DJANGO_SETTINGS_MODULE="kubesimweb.settings"
    )
    command = [sys.executable, "-c", TRY_BOTH_CLIENTS]
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("form", URLS)
def test_both_clients_reach_the_same_database_and_a_worker_is_woken(fill_in, tmp_path, form):
    url = fill_in(URLS[form])

    tried = try_both_clients(url, tmp_path)

    assert (tried.stdout, tried.stderr) == ("", "")
    with redis.from_url(url) as database:
        assert database.exists("runs", "asgi:group:run-1") == 2
    with serve(tmp_path, workers=1, REDIS_URL=url) as server:
        assert server.wait(server.launch(SHOP))["status"] == "succeeded"
    assert "WARNING" not in server.log


@pytest.mark.parametrize(
    "url",
    [
        pytest.param(URLS["TLS"].partition("?")[0], id="from an unknown authority"),
        pytest.param(URLS["TLS"].replace("127.0.0.1", "localhost"), id="for another host"),
    ],
)
def test_both_clients_refuse_a_certificate(fill_in, tmp_path, url):
    tried = try_both_clients(fill_in(url), tmp_path)

    assert "CERTIFICATE_VERIFY_FAILED" in tried.stdout, "the channel layer"
    assert "CERTIFICATE_VERIFY_FAILED" in tried.stderr, "Celery"


def test_a_url_that_cannot_be_read_is_refused_without_its_password(tmp_path):
    tried = try_both_clients("redis://:sesame/1@127.0.0.1:1/0", tmp_path)

    assert "REDIS_URL must be like" in tried.stderr
    assert "sesame" not in tried.stderr
