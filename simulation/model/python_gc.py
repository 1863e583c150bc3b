"""Tunes Python's garbage collector, which slows code that creates many long-lived objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# A few hundred megabytes of garbage at worst. A run of 150,000 pods ends before the first.
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
_OBJECTS_WORTH_COLLECTING = 100_000


def collect_rarely() -> None:
    """For a process that exists to simulate: what it makes mostly lasts to the end."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, 1, 1)


def free_finished_runs() -> None:
    """A cluster is one large reference cycle, which a process that collects rarely would keep.

    Call it before the next one is built, since a collection walks all that is alive too.
    """
    made, *partial_collections = gc.get_count()
    is_much = made > _OBJECTS_WORTH_COLLECTING or any(partial_collections)
    if is_much and gc.get_threshold()[0] == _OBJECTS_BETWEEN_COLLECTIONS:
        gc.collect()


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    # Only a thread that will turn it on again turns it off, so it is never left off.
    if was_enabled:
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
