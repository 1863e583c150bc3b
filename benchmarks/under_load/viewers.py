"""Many viewers of one live run. Lag is from a chunk's commit to the arrival of its messages."""

import asyncio
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.extensions import ClientExtensionFactory, Extension
from websockets.frames import Frame
from websockets.typing import ExtensionName

from benchmarks.processes import Server
from benchmarks.speed import Figure
from benchmarks.under_load.setting import Setting, all_slots_busy, child, launch, percentile_ms

# Each viewer receives every byte, but expands and parses only a message's beginning. The rest is
# work for a viewer's own machine, and would make this process the thing that is measured.
_HEAD_BYTES = 100
_HEAD = re.compile(rb'{"type":"(\w+)"(?:,"cursor":"(\d+-(\d+)-\d+)")?')
_AS_THE_DASHBOARD = "nodes="
_PATIENCE_SECONDS = 900


class _HeadOnlyDeflate(ClientExtensionFactory, Extension):
    """Asks for compression, as browsers and the websockets library do."""

    name = ExtensionName("permessage-deflate")
    received_bytes = 0

    def get_request_params(self) -> list[Any]:
        return [("server_no_context_takeover", None)]

    def process_response_params(self, params: Any, accepted_extensions: Any) -> Extension:
        return self

    def decode(self, frame: Frame, *, max_size: int | None = None) -> Frame:
        self.received_bytes += len(frame.data)
        if not frame.rsv1:
            return frame
        head = zlib.decompressobj(-zlib.MAX_WBITS).decompress(frame.data[:4096], _HEAD_BYTES)
        return Frame(frame.opcode, head)

    def encode(self, frame: Frame) -> Frame:
        return frame


@dataclass(frozen=True)
class _Watched:
    lags_seconds: list[float]
    megabytes_each: float
    web_megabytes: float


def viewers(setting: Setting) -> Iterator[Figure]:
    many, stalled = setting.scaled(200), setting.scaled(50)

    def watch(queries: list[str], stalled: int = 0, *, compressed: bool = True) -> _Watched:
        with setting.server() as server:
            return asyncio.run(_watch(setting, server, queries, stalled, compressed))

    alone = watch([""])
    yield Figure("1 viewer of everything: p99 lag", percentile_ms(alone.lags_seconds, 99), "ms")
    yield Figure("  it is sent, compressed", alone.megabytes_each, "MB")
    crowds = {
        "in the dashboard": [_AS_THE_DASHBOARD] * many,
        "of 20 nodes each": [_window_of(viewer) for viewer in range(many)],
        "of everything": [""] * many,
    }
    for title, queries in crowds.items():
        lag_ms = percentile_ms(watch(queries).lags_seconds, 99)
        yield Figure(f"{many} viewers {title}: p99 lag", lag_ms, "ms", ("at most", 500))
    lag_ms = percentile_ms(watch([""] * many, compressed=False).lags_seconds, 99)
    yield Figure("  the same, refusing compression", lag_ms, "ms")
    more_megabytes = watch([""], stalled).web_megabytes - alone.web_megabytes
    yield Figure("web process with 1 viewer", alone.web_megabytes, "MB")
    yield Figure(
        f"  more for each of {stalled} stalled", more_megabytes / stalled, "MB", ("at most", 1)
    )


def _window_of(viewer: int) -> str:
    return "nodes=" + ",".join(f"c16-{node}" for node in range(viewer, viewer + 20))


async def _watch(
    setting: Setting, server: Server, queries: list[str], stalled: int, compressed: bool
) -> _Watched:
    async with AsyncExitStack() as sockets, asyncio.timeout(_PATIENCE_SECONDS):
        # The run stays queued until everyone is there, so that all of it is seen live.
        with ExitStack() as until_connected:
            until_connected.enter_context(all_slots_busy(server))
            run_id = launch(server, setting.batch())
            url = f"{server.url.replace('http', 'ws', 1)}/ws/runs/{run_id}"
            headers = {"Authorization": f"Bearer {server.token}"}

            async def join(query: str, deflate: _HeadOnlyDeflate | None) -> ClientConnection:
                opening = connect(
                    f"{url}?{query}",
                    additional_headers=headers,
                    proxy=None,
                    ping_interval=None,
                    compression=None,
                    extensions=[deflate] if deflate else None,
                )
                websocket = await opening
                sockets.callback(websocket.transport.abort)
                return websocket

            meter = _HeadOnlyDeflate()
            deflate = meter if compressed else None
            following = [asyncio.create_task(_follow(await join(q, deflate))) for q in queries]
            # Without compression, which is when they could hold the most.
            for _ in range(stalled):
                (await join("", None)).transport.pause_reading()
        web, peak_bytes = child(server, "daphne"), 0
        while (await asyncio.wait(following, timeout=0.5))[1]:
            peak_bytes = max(peak_bytes, web.memory_info().rss)

    chunks = server.finished(f"/runs/{run_id}")["chunks"]
    commits = _commit_times(setting, run_id)
    lags: list[float] = []
    for arrivals in (task.result() for task in following):
        if [chunk for chunk, _ in arrivals] != list(range(chunks)):
            raise RuntimeError("a viewer missed a chunk, or saw one twice")
        lags += (arrived - commits[chunk] for chunk, arrived in arrivals)
    return _Watched(lags, meter.received_bytes / len(queries) / 1e6, peak_bytes / 1e6)


async def _follow(websocket: ClientConnection) -> list[tuple[int, float]]:
    """When each chunk's last message came."""
    arrivals: list[tuple[int, float]] = []
    while True:
        message = await websocket.recv(decode=False)
        head = _HEAD.match(message)
        assert head, message[:100]
        if head[1] == b"end":
            return arrivals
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
