"""Starts kubesim as a user would, and measures it."""

import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import httpx
import orjson

from benchmarks.control_plane import free_port, wait_until

KUBESIM = (sys.executable, "-m", "kubesimweb")
# getrusage counts in bytes on macOS, and in kibibytes elsewhere.
_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Measured:
    """Of the whole process, from its start to its exit."""

    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    answer: Any


def measure(*arguments: object, **environment: str) -> Measured:
    """Run `kubesim ARGUMENTS -o json`."""
    command = [*KUBESIM, *map(str, arguments), "-o", "json"]
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment)
    assert process.stdout is not None
    with process.stdout:
        output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - began
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    megabytes = usage.ru_maxrss * _RSS_UNIT_BYTES / 1e6
    return Measured(usage.ru_utime + usage.ru_stime, wall_seconds, megabytes, orjson.loads(output))


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    home: Path
    pid: int
    api: httpx.Client

    def finished(self, path: str) -> Any:
        """Wait for the run or study at this path to succeed."""
        while True:
            state = self.api.get(path, params={"wait": 30}).raise_for_status().json()
            if state["status"] == "succeeded":
                return state
            if state["status"] not in ("queued", "running"):
                raise RuntimeError(f"{path} {state['status']}: {state['message']}")


@contextmanager
def serving(workers: int, log: IO[str] | None = None, **settings: str) -> Iterator[Server]:
    """A `kubesim serve` on loopback, with data of its own and its workers up."""
    port, token = free_port(), secrets.token_hex()
    url = f"http://127.0.0.1:{port}"
    headers = {"Authorization": f"Bearer {token}"}
    api = httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=120, trust_env=False)

    def is_up() -> bool:
        with suppress(httpx.TransportError):
            return bool(api.get("/server").json()["workers"])
        return False

    with TemporaryDirectory() as home, api:
        own = {"KUBESIM_HOME": home, "KUBESIM_TOKEN": token, "DATABASE_URL": "", "REDIS_URL": ""}
        command = [*KUBESIM, "serve", "--port", str(port), "--workers", str(workers)]
        environment = os.environ | own | settings
        output = subprocess.DEVNULL
        with subprocess.Popen(command, env=environment, stdout=output, stderr=log) as process:
            try:
                wait_until("the server", is_up, 120)
                yield Server(url, token, Path(home), process.pid, api)
            finally:
                process.send_signal(signal.SIGINT)
