"""Real servers on loopback: `kubesim serve`, Redis and PostgreSQL."""

import glob
import json
import os
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psutil
import pytest
from websockets.sync.client import connect

from tests.support.programs import require
from tests.support.tiers import skip_if_quick

ROOT = Path(__file__).parents[2]
TOKEN = "test-token"
START_SECONDS = 120
LOCAL = "127.0.0.1"
# The server takes any other address for another machine's. Only Linux has more than one on
# loopback without being told to.
REMOTE = "127.0.0.2" if sys.platform == "linux" else LOCAL


def eventually(condition, *, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def clean_environment(**settings):
    """Ours, less anything that would point a server at the developer's own data."""
    ours = ("KUBESIM_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "CELERY_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return kept | {name: str(value) for name, value in settings.items()}


class Server:
    """A `kubesim serve`. It can be stopped and started again, on the same port and data.

    `api` and `socket` reach it as a remote client does, since those are a team's users.
    """

    token = TOKEN

    def __init__(self, folder, *, workers=2, **settings):
        skip_if_quick()
        self.home = Path(folder) / "home"
        self.log_path = Path(folder) / "serve.log"
        self.env = clean_environment(KUBESIM_HOME=self.home, KUBESIM_TOKEN=TOKEN, **settings)
        self.workers = workers
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.sign_in_url = f"{self.url}/?token={TOKEN}"
        self.headers = {"Authorization": f"Bearer {TOKEN}"}
        self.api = self.client("/api/v1", headers=self.headers)
        self.process = None

    def client(self, path="", *, address=REMOTE, **options):
        transport = httpx.HTTPTransport(local_address=address, trust_env=False)
        return httpx.Client(base_url=self.url + path, transport=transport, timeout=90, **options)

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self):
        self.log_path.parent.mkdir(parents=True, exist_ok=True)
        options = ["--port", str(self.port), "--workers", str(self.workers)]
        with self.log_path.open("a") as log:
            known = log.tell()
            self.process = subprocess.Popen(
                [sys.executable, "-m", "kubesimweb", "serve", *options],
                cwd=ROOT,
                env=self.env,
                stdout=log,
                stderr=log,
            )

        def printed_its_link():
            assert self.process.poll() is None, self.log
            return self.sign_in_url.encode() in self.log_path.read_bytes()[known:]

        eventually(printed_its_link, seconds=START_SECONDS)

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def launch(self, manifests, **options):
        response = self.api.post("/runs", json={"manifests": manifests, **options})
        assert response.status_code == 202, response.text
        return response.json()

    def read(self, run):
        return self.api.get(f"/runs/{run['id']}").raise_for_status().json()

    def wait(self, run, seconds=80):
        """The run, once it has ended."""
        run = self.api.get(f"/runs/{run['id']}", params={"wait": seconds}).json()
        assert run["finished_at"], f"{run}\n{self.log}"
        return run

    def socket(self, run, query="", **options):
        options.setdefault("additional_headers", self.headers)
        options.setdefault("source_address", (REMOTE, 0))
        return connect(
            f"ws://127.0.0.1:{self.port}/ws/runs/{run['id']}?{query}", proxy=None, **options
        )

    def stream(self, run, query=""):
        """Every message up to `end`, each acknowledged."""
        with self.socket(run, query) as websocket:
            yield from messages_of(websocket)


@contextmanager
def from_afar(server):
    """A URL that makes a remote client of a program that cannot choose its own address."""

    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def relay(client, *_):
        with socket.create_connection((LOCAL, server.port), source_address=(REMOTE, 0)) as upstream:
            threading.Thread(target=copy, args=[client, upstream], daemon=True).start()
            copy(upstream, client)

    with socketserver.ThreadingTCPServer((LOCAL, 0), relay) as listener:
        listener.daemon_threads = True
        threading.Thread(target=listener.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://{LOCAL}:{listener.server_address[1]}"
        finally:
            listener.shutdown()


@contextmanager
def stalled_download(server, path):
    """The reply to a client that has read its headers, and takes no more until it is told to."""
    connection = HTTPConnection(LOCAL, server.port, timeout=90)
    connection.sock = socket.socket()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
    connection.sock.settimeout(connection.timeout)
    connection.sock.bind((REMOTE, 0))
    connection.sock.connect((LOCAL, server.port))
    with closing(connection):
        connection.request("GET", f"/api/v1{path}", headers=server.headers)
        yield connection.getresponse()


def child_of(server, module):
    """The process of `kubesim serve` that runs `daphne` or `celery`."""
    children = psutil.Process(server.process.pid).children()
    (found,) = [process for process in children if module in process.cmdline()]
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def messages_of(websocket, seconds=80):
    while True:
        message = json.loads(websocket.recv(seconds))
        if "cursor" in message:
            websocket.send(json.dumps({"ack": message["cursor"]}))
        yield message
        if message["type"] == "end":
            return


@contextmanager
def serve(folder, *, workers=2, **settings):
    """A running server. `settings` are environment variables."""
    server = Server(folder, workers=workers, **settings)
    with server.api, _running(server):
        yield server


class Redis:
    def __init__(self, folder):
        self.program = require("redis-server", install="Redis (apt install redis-server)")
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.process = None

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            [self.program, *options], cwd=self.folder, stdout=subprocess.DEVNULL
        )
        eventually(lambda: _accepts(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


class Postgres:
    def __init__(self, folder):
        # Debian keeps the server's programs off the PATH.
        path = os.pathsep.join([os.environ["PATH"], *glob.glob("/usr/lib/postgresql/*/bin")])  # noqa: PTH207
        initdb = require("initdb", install="PostgreSQL (apt install postgresql)", path=path)
        self.programs = Path(initdb).resolve().parent
        self.port = free_port()
        self.url = self.url_of("postgres")
        self.process = None
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(folder, user)
        self._options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        arguments = ["--username=kubesim", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        subprocess.run([initdb, *arguments, "--no-sync", "data"], check=True, **self._options)

    def url_of(self, database):
        return f"postgresql://kubesim@127.0.0.1:{self.port}/{database}"

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port)]
        command = [self.programs / "postgres", "-D", "data", "-F", "-k", "", *address]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._options)
        probe = [self.programs / "pg_isready", "--quiet", "--username=kubesim", *address]
        eventually(lambda: subprocess.run(probe).returncode == 0)

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(60)


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _running(server):
    try:
        server.start()
        yield server
    finally:
        if server.process:
            server.stop()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="module")
def redis_server(tmp_path_factory):
    with _running(Redis(tmp_path_factory.mktemp("redis"))) as running:
        yield running


@pytest.fixture(scope="module")
def postgres_server():
    # Not under pytest's own folder, which only its owner may enter.
    with tempfile.TemporaryDirectory() as folder, _running(Postgres(folder)) as running:
        yield running
