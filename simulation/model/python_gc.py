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


def collect_if_much_was_made() -> None:
    """Since the last full collection, which walks all that is kept too."""
    made, *partial_collections = gc.get_count()
    if made > _OBJECTS_WORTH_COLLECTING or any(partial_collections):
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
