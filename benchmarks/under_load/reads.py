"""Reads of the API while every slot simulates, and how soon cancelling frees a slot."""

import time
from collections.abc import Iterator

from benchmarks.processes import Server
from benchmarks.speed import Figure
from benchmarks.under_load.setting import (
    SLOTS,
    Setting,
    all_slots_busy,
    child,
    jobs,
    launch,
    percentile_ms,
)

_VIEWS = ("", "/summary", "/pods?at=20m", "/nodes", "/events", "/series", "/timeline")
_CANCEL_PATIENCE_SECONDS = 60


def reads(setting: Setting) -> Iterator[Figure]:
    rounds = setting.scaled(60)
    with setting.server() as server:
        for _ in range(setting.scaled(100)):
            launch(server, jobs(10))
        run = f"/runs/{launch(server, jobs(5000))}"
        server.finished(run)
        paths = ["/runs", "/clusters", "/studies", f"{run}/pods/default/job-4000/explain"]
        paths += (run + view for view in _VIEWS)

        idle = _time_reads(server, paths, rounds)
        with all_slots_busy(server):
            busy = _time_reads(server, paths, rounds)
            simulating = len(child(server, "celery").children(recursive=True)) - SLOTS
        cancelled = time.monotonic()
        while len(child(server, "celery").children(recursive=True)) > SLOTS:
            assert time.monotonic() - cancelled < _CANCEL_PATIENCE_SECONDS
            time.sleep(0.01)
        cancel_seconds = time.monotonic() - cancelled

    every_idle, every_busy = (
        [s for each in times.values() for s in each] for times in (idle, busy)
    )
    slowest = max(busy, key=lambda path: percentile_ms(busy[path], 95))
    yield Figure("reads, idle: p95", percentile_ms(every_idle, 95), "ms")
    title = f"reads, {simulating} runs simulating: p95"
    yield Figure(title, percentile_ms(every_busy, 95), "ms", ("at most", 100))
    yield Figure(f"  the slowest, {slowest}", percentile_ms(busy[slowest], 95), "ms")
    yield Figure("from cancel until the simulations are gone", cancel_seconds, "s", ("at most", 2))


def _time_reads(server: Server, paths: list[str], rounds: int) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = {path: [] for path in paths}
    for path in paths * rounds:
        began = time.perf_counter()
        server.api.get(path).raise_for_status()
        seconds[path].append(time.perf_counter() - began)
    return seconds
