"""What the cases share: a fresh server each, its processes, and inputs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks import scenarios
from benchmarks.control_plane import wait_until
from benchmarks.processes import Server, serving

SLOTS = 2


@dataclass(frozen=True)
class Setting:
    """`scale` multiplies every count. `backends` may hold DATABASE_URL and REDIS_URL."""

    scale: float
    backends: Mapping[str, str]
    log: Path

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    @contextmanager
    def server(self) -> Iterator[Server]:
        settings = {"KUBESIM_LOG_LEVEL": "DEBUG", **self.backends}
        with self.log.open("a") as log, serving(SLOTS, log, **settings) as server:
            yield server

    def batch(self) -> str:
        """45,000 pods on 1,500 nodes. A bigger run has more chunks, but not bigger ones."""
        return scenarios.as_json("batch", 0.3 * self.scale).decode()


def jobs(count: int) -> str:
    return f"""
apiVersion: kubesim/v1
kind: NodePool
metadata: {{name: general}}
spec: {{count: 5, allocatable: {{cpu: 4, memory: 16Gi}}}}
---
apiVersion: kubesim/v1
kind: PodStream
metadata: {{name: job}}
spec:
  count: {count}
  arrivals: {{poisson: {{perMinute: 60}}}}
  runtime: {{exponential: {{mean: 17s}}}}
  template:
    spec:
      containers: [{{name: job, image: job, resources: {{requests: {{cpu: 1}}}}}}]
"""


def launch(server: Server, manifests: str) -> int:
    run_id: int = (
        server.api.post("/runs", json={"manifests": manifests}).raise_for_status().json()["id"]
    )
    return run_id


def read(server: Server, run_id: int) -> Any:
    return server.api.get(f"/runs/{run_id}").raise_for_status().json()


@contextmanager
def all_slots_busy(server: Server) -> Iterator[list[int]]:
    runs = [launch(server, jobs(5_000_000)) for _ in range(SLOTS)]
    try:
        wait_until("the runs to start", lambda: all(read(server, run)["chunks"] for run in runs))
        yield runs
    finally:
        for run in runs:
            server.api.post(f"/runs/{run}/cancel").raise_for_status()


def child(server: Server, module: str) -> psutil.Process:
    """`daphne` or `celery`. Raises NoSuchProcess while it is being started again."""
    for process in psutil.Process(server.pid).children():
        if module in process.cmdline():
            return process
    raise psutil.NoSuchProcess(0, module)


def percentile_ms(seconds: Sequence[float], percent: int) -> float:
    return float(np.percentile(seconds, percent)) * 1000
