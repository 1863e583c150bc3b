"""Many viewers of one live run. Lag is from a chunk's commit to the arrival of its messages."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime

from websockets.asyncio.client import ClientConnection, connect

from benchmarks.processes import Server
from benchmarks.speed import Figure
from benchmarks.under_load.setting import Setting, all_slots_busy, child, launch, percentile_ms

# Parsing whole messages would make this process, not the server, the thing that is measured.
_HEAD = re.compile(rb'{"type":"(\w+)"(?:,"cursor":"(\d+-(\d+)-\d+)")?')
_AS_THE_DASHBOARD = "nodes="
_PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class _Watched:
    lags_seconds: list[float]
    megabytes_each: float
    web_megabytes: float


def viewers(setting: Setting) -> Iterator[Figure]:
    many, stalled = setting.scaled(200), setting.scaled(50)

    def watch(queries: list[str], stalled: int = 0) -> _Watched:
        with setting.server() as server:
            return asyncio.run(_watch(setting, server, queries, stalled))

    alone = watch([""])
    yield Figure("1 viewer of everything: p99 lag", percentile_ms(alone.lags_seconds, 99), "ms")
    yield Figure("  it is sent", alone.megabytes_each, "MB")
    crowds = {
        "in the dashboard": [_AS_THE_DASHBOARD] * many,
        "of 20 nodes each": [_window_of(viewer) for viewer in range(many)],
        "of everything": [""] * many,
    }
    for title, queries in crowds.items():
        lag_ms = percentile_ms(watch(queries).lags_seconds, 99)
        yield Figure(f"{many} viewers {title}: p99 lag", lag_ms, "ms", ("at most", 500))
    more_megabytes = watch([""], stalled).web_megabytes - alone.web_megabytes
    yield Figure("web process with 1 viewer", alone.web_megabytes, "MB")
    yield Figure(
        f"  more for each of {stalled} stalled", more_megabytes / stalled, "MB", ("at most", 1)
    )


def _window_of(viewer: int) -> str:
    return "nodes=" + ",".join(f"c16-{node}" for node in range(viewer, viewer + 20))


async def _watch(setting: Setting, server: Server, queries: list[str], stalled: int) -> _Watched:
    async with AsyncExitStack() as sockets, asyncio.timeout(_PATIENCE_SECONDS):
        # The run stays queued until everyone is there, so that all of it is seen live.
        with ExitStack() as until_connected:
            until_connected.enter_context(all_slots_busy(server))
            run_id = launch(server, setting.batch())
            url = f"{server.url.replace('http', 'ws', 1)}/ws/runs/{run_id}"
            headers = {"Authorization": f"Bearer {server.token}"}

            async def join(query: str) -> ClientConnection:
                opening = connect(
                    f"{url}?{query}", additional_headers=headers, proxy=None, ping_interval=None
                )
                websocket = await opening
                sockets.callback(websocket.transport.abort)
                return websocket

            following = [asyncio.create_task(_follow(await join(query))) for query in queries]
            for _ in range(stalled):
                (await join("")).transport.pause_reading()
        web, peak_bytes = child(server, "daphne"), 0
        while (await asyncio.wait(following, timeout=0.5))[1]:
            peak_bytes = max(peak_bytes, web.memory_info().rss)

    chunks = server.finished(f"/runs/{run_id}")["chunks"]
    commits = _commit_times(setting, run_id)
    lags: list[float] = []
    for arrivals, _ in (task.result() for task in following):
        if [chunk for chunk, _ in arrivals] != list(range(chunks)):
            raise RuntimeError("a viewer missed a chunk, or saw one twice")
        lags += (arrived - commits[chunk] for chunk, arrived in arrivals)
    return _Watched(lags, following[0].result()[1] / 1e6, peak_bytes / 1e6)


async def _follow(websocket: ClientConnection) -> tuple[list[tuple[int, float]], int]:
    """When each chunk's last message came, and the bytes of them all."""
    arrivals: list[tuple[int, float]] = []
    size_bytes = 0
    while True:
        message = await websocket.recv(decode=False)
        size_bytes += len(message)
        head = _HEAD.match(message)
        assert head, message[:100]
        if head[1] == b"end":
            return arrivals, size_bytes
        if head[2]:
            if arrivals and arrivals[-1][0] == int(head[3]):
                arrivals.pop()
            arrivals.append((int(head[3]), time.time()))
            await websocket.send(b'{"ack":"%s"}' % head[2], text=True)


def _commit_times(setting: Setting, run_id: int) -> dict[int, float]:
    """From the worker's log. Of an earlier server's run with this id, each line is superseded."""
    lines = re.findall(
        rf"^(\S+ \S+) DEBUG \S+ run={run_id}: stored chunk (\d+)$", setting.log.read_text(), re.M
    )
    return {
        int(chunk): datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp()
        for stamp, chunk in lines
    }
