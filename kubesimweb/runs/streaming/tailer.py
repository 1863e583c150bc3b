"""Follows one run in the database on behalf of all its viewers in this process."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error as DatabaseError
from zstandard import ZstdError

from kubesimweb.common.database import off_thread
from kubesimweb.common.status import Refusal
from kubesimweb.runs import display
from kubesimweb.runs.models import JournalChunk
from kubesimweb.runs.streaming import notices
from kubesimweb.runs.streaming.messages import unpack_frame

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.05
_POLL_SECONDS_WITH_NOTICES = 0.5
_CACHED_CHUNKS = 8


class Tailer:
    """`run` is `None` until the first poll, and `deleted` is set if a poll finds no run."""

    def __init__(self, run_id: int) -> None:
        self.run: display.Run | None = None
        self.deleted = False
        self.viewers: set[asyncio.Event] = set()
        self._run_id = run_id
        self._noticed = asyncio.Event()
        self._chunks: OrderedDict[tuple[int, int], list[str]] = OrderedDict()
        self._reading = asyncio.Lock()
        self._tasks = [
            asyncio.create_task(self._follow()),
            asyncio.create_task(notices.listen(run_id, self._noticed.set)),
        ]

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def messages(self, epoch: int, index: int) -> list[str] | None:
        """A chunk's messages, or `None` if the journal began again or cannot be read just now."""
        key = (epoch, index)
        if key in self._chunks:
            return self._chunks[key]
        async with self._reading:
            if key not in self._chunks:
                messages = await off_thread(self._read_chunk, epoch, index)
                if messages is None:
                    return None
                self._chunks[key] = messages
                if len(self._chunks) > _CACHED_CHUNKS:
                    self._chunks.popitem(last=False)
            return self._chunks[key]

    def _read_chunk(self, epoch: int, index: int) -> list[str] | None:
        chunks = JournalChunk.objects.filter(run=self._run_id, run__epoch=epoch, index=index)
        try:
            packed = chunks.values_list("messages", flat=True).first()
        except DatabaseError:
            return None
        return None if packed is None else unpack_frame(bytes(packed))

    async def _follow(self) -> None:
        pause = _POLL_SECONDS_WITH_NOTICES if notices.notices_work() else _POLL_SECONDS
        while not self.deleted:
            self._noticed.clear()
            await self._poll()
            with suppress(TimeoutError):
                async with asyncio.timeout(pause):
                    await self._noticed.wait()

    async def _poll(self) -> None:
        try:
            run = await off_thread(display.show_run, self._run_id)
        except Refusal:
            self.deleted = True
        except DatabaseError as error:
            logger.warning("the database is not available: %s", error)
            return
        else:
            if run == self.run:
                return
            if self.run and run["chunks"] > self.run["chunks"]:
                # Read it before the viewers wake, so that each sends status and chunk together.
                with suppress(ZstdError):  # Each viewer gets the error again, and reports it.
                    await self.messages(run["epoch"], self.run["chunks"])
            self.run = run
        for viewer in self.viewers:
            viewer.set()


_tailers: dict[int, Tailer] = {}


def viewer_count() -> int:
    # A copy, since viewers are added and removed in another thread.
    return sum(len(tailer.viewers) for tailer in list(_tailers.values()))


@contextmanager
def tailing(run_id: int, viewer: asyncio.Event) -> Iterator[Tailer]:
    """Sets `viewer` whenever the run changes."""
    tailer = _tailers[run_id] = _tailers.get(run_id) or Tailer(run_id)
    tailer.viewers.add(viewer)
    try:
        yield tailer
    finally:
        tailer.viewers.remove(viewer)
        if not tailer.viewers:
            _tailers.pop(run_id).stop()
