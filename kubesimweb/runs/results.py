"""The `Result`s that this web process has open. That of a live run grows with each chunk."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from django.conf import settings

from kubesimweb.common.replies import found
from kubesimweb.runs.models import JournalChunk, Run
from kubesimweb.runs.passwords import redacted_chunk
from simulation import Chunk, Result


@dataclass
class _Entry:
    result: Result = field(default_factory=Result)
    loading: threading.Lock = field(default_factory=threading.Lock)


# After a database is restored from a backup an id may be reused, so the key has the time too.
_Key = tuple[int, datetime, int, bool, bool]
_entries: OrderedDict[_Key, _Entry] = OrderedDict()
_lock = threading.Lock()
_MOST_RUNS = 32


def result_of(run_id: int, *, whole: bool = False) -> Result:
    """All that is stored of a run, whether or not it has ended.

    Only with `whole` does it have the passwords that an earlier release stored.
    """
    fields = ("created_at", "epoch", "chunk_count", "input__holds_passwords")
    run = found(Run.objects.select_related("input").only(*fields), run_id)
    holds_passwords = run.input.holds_passwords
    redacts = holds_passwords and not whole
    entry = _entry((run.pk, run.created_at, run.epoch, holds_passwords, redacts))
    with entry.loading:
        if entry.result.chunk_count < run.chunk_count:
            new_chunks = JournalChunk.objects.filter(
                run=run, run__epoch=run.epoch, index__gte=entry.result.chunk_count
            )
            for data in new_chunks.values_list("data", flat=True):
                chunk = Chunk.from_bytes(bytes(data))
                entry.result.append(redacted_chunk(chunk) if redacts else chunk)
    return entry.result


def _entry(key: _Key) -> _Entry:
    with _lock:
        entry = _entries.setdefault(key, _Entry())
        _entries.move_to_end(key)
        # The two latest stay whatever their size, so that a pair of runs can be compared.
        while len(_entries) > 2 and _over_budget():
            _entries.popitem(last=False)
        return entry


def _over_budget() -> bool:
    size_bytes = sum(entry.result.nbytes for entry in _entries.values())
    return len(_entries) > _MOST_RUNS or size_bytes > settings.KUBESIM_RESULT_CACHE_BYTES
