"""Many small runs, posted at once, while workers are killed at random."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from random import Random
from typing import Any

import psutil

import simulation
from benchmarks.processes import Server
from benchmarks.speed import Figure
from benchmarks.under_load.setting import SLOTS, Setting, child, jobs

_CLIENTS = 20
_MANIFESTS = jobs(100)
_PATIENCE_SECONDS = 900


def kills(setting: Setting) -> Iterator[Figure]:
    seeds = range(setting.scaled(500))
    scenario = simulation.load(simulation.Source("manifests", _MANIFESTS.encode()))
    expected = [simulation.run(scenario, seed=seed).summary().to_dict() for seed in seeds]

    with setting.server() as server:
        began = time.monotonic()
        _Clients(server).run_all(seeds[: len(seeds) // 5])
        yield Figure("undisturbed", len(seeds) // 5 / (time.monotonic() - began), "runs/s")

        clients, done = _Clients(server), threading.Event()
        with ThreadPoolExecutor(1) as pool:
            killing = pool.submit(_kill_at_random, server, done)
            began = time.monotonic()
            try:
                runs = clients.run_all(seeds)
            finally:
                done.set()

    right = sum(run.get("summary") == summary for run, summary in zip(runs, expected, strict=True))
    failures = sum(count for code, count in Counter(clients.codes).items() if code >= 500)
    yield Figure(
        f"with {killing.result()} kills", len(seeds) / (time.monotonic() - began), "runs/s"
    )
    yield Figure("  runs that were retried", sum(run.get("attempt", 0) > 1 for run in runs), "runs")
    yield Figure("  runs with the right summary", right, "runs", ("at least", len(seeds)))
    yield Figure(f"  5xx in {len(clients.codes)} replies", failures, "", ("at most", 0))


class _Clients:
    def __init__(self, server: Server) -> None:
        self.codes: list[int] = []
        self._server = server
        self._deadline = time.monotonic() + _PATIENCE_SECONDS

    def run_all(self, seeds: range) -> list[Any]:
        with ThreadPoolExecutor(_CLIENTS) as pool:
            return list(pool.map(self._wait, list(pool.map(self._post, seeds))))

    def _post(self, seed: int) -> Any:
        return self._ask("POST", "/runs", json={"manifests": _MANIFESTS, "seed": seed})

    def _wait(self, run: Any) -> Any:
        while run["status"] in ("queued", "running") and time.monotonic() < self._deadline:
            run = self._ask("GET", f"/runs/{run['id']}?wait=30")
        return run

    def _ask(self, method: str, path: str, **options: Any) -> Any:
        reply = self._server.api.request(method, path, **options)
        self.codes.append(reply.status_code)
        return reply.json()


def _kill_at_random(server: Server, done: threading.Event) -> int:
    """The whole worker, one of its slots, or a process that simulates: all the server's own."""
    rng, count = Random(0), 0
    # The pause starts once a run is simulated, or each kill would hit the first after a restart.
    while _busy_worker(server, done) and not done.wait(rng.uniform(0, 4)):
        if processes := _busy_worker(server, done):
            with suppress(psutil.NoSuchProcess):
                rng.choice(processes).kill()
                count += 1
    return count


def _busy_worker(server: Server, done: threading.Event) -> list[psutil.Process]:
    """Its processes, as soon as it simulates a run."""
    while not done.wait(0.05):
        with suppress(psutil.NoSuchProcess):
            worker = child(server, "celery")
            if len(parts := worker.children(recursive=True)) > SLOTS:
                return [worker, *parts]
    return []
