"""A range of time, cut into buckets."""

from dataclasses import dataclass

import numpy as np

from simulation.model.times import MAX_MS
from simulation.results.index.arrays import Ints
from simulation.results.index.journal import Journal
from simulation.results.query import invalid

MOST_BUCKETS = 10_000


@dataclass(frozen=True)
class Window:
    """`buckets` counts only those that the journal reaches, and `last_ms` is where they end."""

    start_ms: int
    end_ms: int
    bucket_ms: int
    buckets: int
    last_ms: int

    @classmethod
    def of(cls, journal: Journal, start_ms: int, end_ms: int | None, buckets: int) -> "Window":
        end_ms = max(journal.end_ms, start_ms) if end_ms is None else end_ms
        if not 0 <= start_ms <= 2 * MAX_MS:
            raise invalid("start_ms", f"{start_ms} is not a time of the run: it starts at 0")
        if not start_ms <= end_ms <= 2 * MAX_MS:
            raise invalid("end_ms", f"{end_ms} is not between start_ms and {2 * MAX_MS}")
        if not 1 <= buckets <= MOST_BUCKETS:
            raise invalid("buckets", f"{buckets} is not between 1 and {MOST_BUCKETS:,}")
        bucket_ms = max(-(-(end_ms - start_ms) // buckets), 1)
        asked = max(-(-(end_ms - start_ms) // bucket_ms), 1)
        reached = max(min(asked, (journal.end_ms - start_ms) // bucket_ms + 1), 0)
        last_ms = min(start_ms + reached * bucket_ms, journal.end_ms)
        return cls(start_ms, end_ms, bucket_ms, reached, last_ms)

    @property
    def starts(self) -> Ints:
        return self.start_ms + self.bucket_ms * np.arange(self.buckets)

    def bucket_of(self, times: Ints) -> Ints:
        """The last instant belongs to the last bucket."""
        return np.minimum((times - self.start_ms) // self.bucket_ms, self.buckets - 1)
