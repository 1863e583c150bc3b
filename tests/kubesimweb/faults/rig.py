"""Catches a run half-way, watches it as a browser would, and compares it with an untouched one."""

import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
from websockets.exceptions import ConnectionClosedError, InvalidHandshake
from websockets.sync.client import connect

from simulation import Chunk
from tests.support.manifests import jobs
from tests.support.servers import eventually

MANIFESTS = jobs(1800)
PLUGINS = Path(__file__).with_name("plugins.py")


def fault_settings(folder):
    """On a slow machine so short a lease also runs out unprovoked, which must do no harm."""
    quick_recovery = {"KUBESIM_LEASE_SECONDS": 3, "KUBESIM_MAX_ATTEMPTS": 50}
    return {"KUBESIM_PLUGINS": PLUGINS, "GATE_FOLDER": folder, **quick_recovery}


@contextmanager
def database_of(server):
    if url := server.env.get("DATABASE_URL"):
        database = psycopg.connect(url, autocommit=True)
    else:
        database = sqlite3.connect(
            server.home / "kubesim.sqlite3", timeout=60, isolation_level=None
        )
    with closing(database):
        yield database


def stored(server, run):
    """The run's journal, pod rows and summary."""
    own = f"WHERE run_id = {run['id']}"
    with database_of(server) as database:
        chunks = database.execute(f'SELECT data FROM runs_journalchunk {own} ORDER BY "index"')
        digests = [Chunk.from_bytes(data).digest() for (data,) in chunks.fetchall()]
        columns = "number, name, node, state, created_ms, bound_ms, ended_ms"
        pods = database.execute(f"SELECT {columns} FROM runs_runpod {own} ORDER BY 1").fetchall()
    return digests, pods, server.api.get(f"/runs/{run['id']}/summary").raise_for_status().json()


def frames(messages):
    return [message for message in messages if "cursor" in message]


class Viewer:
    """Reconnects from its last cursor, to each of `ports` in turn."""

    def __init__(self, run, ports, headers):
        self.messages = []
        self.wanted = True
        self._urls = [f"ws://127.0.0.1:{port}/ws/runs/{run['id']}" for port in ports]
        self._headers = headers

    def watch(self):
        """Gives the code with which the server ended the stream."""
        while self.wanted:
            try:
                return self._watch_once()
            except ConnectionClosedError as closed:
                if closed.rcvd:
                    return closed.rcvd.code
            except (OSError, InvalidHandshake):
                pass
            self._urls.append(self._urls.pop(0))
            time.sleep(0.1)
        return None

    def _watch_once(self):
        cursors = [frame["cursor"] for frame in frames(self.messages)]
        url = self._urls[0] + (f"?after={cursors[-1]}" if cursors else "")
        with connect(url, additional_headers=self._headers, proxy=None) as websocket:
            while self.wanted:
                with suppress(TimeoutError):
                    self.messages.append(message := json.loads(websocket.recv(0.5)))
                    if message["type"] == "end":
                        return 1000
                    if "cursor" in message:
                        websocket.send(json.dumps({"ack": message["cursor"]}))
        return None


class Rig:
    def __init__(self, server, *, ports=None):
        self.server = server
        self._ports = ports or [server.port]
        self._gate = Path(server.env["GATE_FOLDER"])
        undisturbed = server.launch(MANIFESTS, scheduler="Gated")
        self.frames = frames(server.stream(undisturbed))
        self.stored = stored(server, undisturbed)

    @contextmanager
    def half_way(self, scheduler="Gated"):
        """A run that stands at the gate, and has a viewer who has seen part of it."""
        for mark in self._gate.glob("waiting-*"):
            mark.unlink()
        (self._gate / "closed").touch()
        self.run = self.server.launch(MANIFESTS, scheduler=scheduler)
        self.viewer = Viewer(self.run, self._ports, self.server.headers)
        with ThreadPoolExecutor(1) as pool:
            self.close_code = pool.submit(self.viewer.watch)
            try:
                eventually(lambda: frames(self.viewer.messages))
                self.computing = eventually(self.waiting_processes).pop()
                yield self.run
            finally:
                self.viewer.wanted = False
                self.open_gate()

    def waiting_processes(self):
        waiting = set()
        for mark in self._gate.glob("waiting-*"):
            with suppress(psutil.NoSuchProcess):
                waiting.add(psutil.Process(int(mark.name.removeprefix("waiting-"))))
        return waiting

    def open_gate(self):
        (self._gate / "closed").unlink(missing_ok=True)

    def finish(self):
        """Lets the run go on, and gives it as its viewer last saw it."""
        self.open_gate()
        assert self.close_code.result(120) == 1000, self.server.log
        run = self.viewer.messages[-1]["run"]
        assert run["status"] == "succeeded", run["message"]
        return run

    def ends_as_if_undisturbed(self):
        run = self.finish()
        assert frames(self.viewer.messages) == self.frames
        assert "reset" not in [message["type"] for message in self.viewer.messages]
        self.assert_stored_as_if_undisturbed(run)
        return run

    def assert_stored_as_if_undisturbed(self, run):
        assert self.server.wait(run)["summary"] == self.stored[-1]
        assert stored(self.server, run) == self.stored
