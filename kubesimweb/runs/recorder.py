"""Stores a run's journal, each chunk in a transaction that first renews the lease."""

import logging
from dataclasses import dataclass
from operator import itemgetter
from typing import Self

from django.db import transaction

from kubesimweb.common.database import insert
from kubesimweb.runs.models import JournalChunk, Run, RunPod
from kubesimweb.runs.streaming.messages import pack_frame
from kubesimweb.runs.streaming.notices import notify_viewers
from simulation import Chunk
from simulation.results import LiveFeed
from simulation.results.views.instants import PodChange
from simulation.version import ENGINE_VERSION

logger = logging.getLogger(__name__)

_POD_FIELDS = ("namespace", "name", "node", "state", "created_ms", "bound_ms", "ended_ms")
_POD_COLUMNS = ("run_id", "number", *_POD_FIELDS)


class JournalDiffers(Exception):
    """A retry gave other chunks than those stored: kubesim was upgraded, or a plugin is random."""


@dataclass(frozen=True)
class PackedChunk:
    """A chunk as the simulating process sends it to the worker."""

    data: bytes
    digest: str
    progress: float

    @classmethod
    def of(cls, chunk: Chunk, progress: float) -> Self:
        return cls(chunk.to_bytes(), chunk.digest(), progress)


class Recorder:
    """Takes every chunk of an attempt, and skips those that an earlier attempt stored."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._stored_digests = list(run.chunks.values_list("digest", flat=True))
        self._seen = 0
        self._feed = LiveFeed()

    def record(self, packed: PackedChunk) -> None:
        chunk = Chunk.from_bytes(packed.data)
        if self._seen >= len(self._stored_digests):
            self._store(chunk, packed)
        elif packed.digest == self._stored_digests[self._seen]:
            self._feed.skip(chunk)
        else:
            raise JournalDiffers
        self._seen += 1

    def check_complete(self) -> None:
        if self._seen < len(self._stored_digests):
            raise JournalDiffers

    def restart_journal(self) -> None:
        run = self._run
        with transaction.atomic():
            run.renew(epoch=run.epoch + 1, chunk_count=0, progress=0, now_ms=0)
            run.chunks.all().delete()
            run.pods.all().delete()
        run.epoch += 1
        self._stored_digests, self._seen, self._feed = [], 0, LiveFeed()
        notify_viewers(run.pk)

    def _store(self, chunk: Chunk, packed: PackedChunk) -> None:
        run = self._run
        frame = self._feed.feed(chunk)
        messages = pack_frame(frame, epoch=run.epoch)
        pod_rows = _pod_rows(run.pk, frame["pods"])
        with transaction.atomic():
            run.renew(
                chunk_count=chunk.index + 1,
                progress=packed.progress,
                now_ms=chunk.end_ms,
                engine_version=ENGINE_VERSION,
                # A run that makes progress is not what kills its workers, so the count starts
                # again. Once the journal has restarted, a new chunk may be no real progress.
                losses=0 if run.epoch == 0 else run.losses,
            )
            JournalChunk.objects.create(
                run=run,
                index=chunk.index,
                digest=packed.digest,
                data=packed.data,
                messages=messages,
            )
            insert(RunPod, _POD_COLUMNS, pod_rows, replace_on=("run_id", "number"))
        logger.debug("stored chunk %s", chunk.index)
        notify_viewers(run.pk)


def _pod_rows(run_id: int, pods: list[PodChange]) -> list[tuple[object, ...]]:
    run = (run_id,)
    return [run + row for row in map(itemgetter("id", *_POD_FIELDS), pods)]
