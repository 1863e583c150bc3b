"""The rows of a steady crash loop, which a journal leaves out because they repeat exactly."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulation.journal.chunk import AT, COLUMNS, KIND, A, B
from simulation.journal.kinds import RowKind


@dataclass(frozen=True, slots=True)
class Loop:
    """A POD_LOOP row. It stands for rows after `start_ms`, up to and including `end_ms`.

    `turn` has the rows of the first turn, with times from 1 to `period_ms`. Each later turn is
    the same, except that restart counts keep rising. At any instant, these rows come before the
    written ones. `end_ms` is that of POD_LOOP_ENDED, or else the journal's end.
    """

    start_ms: int
    end_ms: int
    period_ms: int
    turn: Sequence[Sequence[int]]

    def times(self, row: Sequence[int], until_ms: int | None = None) -> range:
        """The instants at which a row of `turn` happens."""
        last_ms = self.end_ms if until_ms is None else min(until_ms, self.end_ms)
        return range(self.start_ms + row[AT], last_ms + 1, self.period_ms)

    def columns(
        self,
        kinds: Collection[int] | None = None,
        from_ms: int = 0,
        until_ms: int | None = None,
    ) -> NDArray[np.int64]:
        """The rows of these kinds between two instants, both included, laid out as in a chunk."""
        wanted = [row for row in self.turn if kinds is None or row[KIND] in kinds]
        turn = np.array(wanted, dtype=np.int64).reshape(-1, COLUMNS).T
        last_ms = self.end_ms if until_ms is None else min(until_ms, self.end_ms)
        first = max(from_ms - self.start_ms - 1, 0) // self.period_ms
        numbers = np.arange(first, (last_ms - self.start_ms) // self.period_ms + 1)

        step = np.zeros_like(turn)
        step[AT] = self.period_ms
        starts = turn[KIND] == RowKind.CONTAINER_STARTED
        step[B, starts] = np.bincount(turn[A, starts])[turn[A, starts]]
        turn[AT] += self.start_ms
        rows = (turn[:, None, :] + numbers[:, None] * step[:, None, :]).reshape(COLUMNS, -1)
        low, high = np.searchsorted(rows[AT], (from_ms, last_ms + 1))
        return rows[:, low:high]
