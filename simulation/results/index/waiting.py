"""Why pods wait for a node. Equivalent pods wait in a group, which has one message at a time."""

import numpy as np

from simulation.journal import NONE, RowKind
from simulation.results.index.arrays import Ints
from simulation.results.index.intervals import Intervals
from simulation.results.index.journal import Journal
from simulation.results.index.pods import Pods

UNSCHEDULABLE = "Unschedulable"


class Waiting:
    """`members` says when each pod was in which group, and `messages` when each group had which
    WAIT_MESSAGE row.
    """

    def __init__(self, journal: Journal, pods: Pods) -> None:
        self.journal = journal
        rows = journal.rows(RowKind.POD_UNSCHEDULABLE, RowKind.POD_ASSUMED)
        pod = journal.subject[rows]
        every = Intervals.until_next(journal, pod, rows, journal.a[rows])
        self.members = every[journal.kind[rows] == RowKind.POD_UNSCHEDULABLE].within(
            pods.created, np.minimum(pods.bound, pods.ending)
        )
        rows = journal.rows(RowKind.WAIT_MESSAGE)
        group = journal.subject[rows]
        self.messages = Intervals.until_next(journal, group, rows, rows)
        self._span = journal.never + 1
        self._keys = np.sort(np.append(group * self._span + rows, NONE))

    def message_rows(self, groups: Ints, stops: Ints | int) -> Ints:
        """Each group's latest WAIT_MESSAGE before its stop, or NONE."""
        base = groups * self._span
        rows = self._keys[np.searchsorted(self._keys, base + stops) - 1] - base
        return np.where(rows >= 0, rows, NONE)

    def text(self, message_row: int) -> tuple[str, str]:
        """The reason and the message in a WAIT_MESSAGE row."""
        if message_row == NONE:
            return UNSCHEDULABLE, ""
        journal = self.journal
        reason = journal.value(journal.b[message_row]) or UNSCHEDULABLE
        return reason, journal.value(journal.a[message_row]) or ""

    def text_at(self, group: int, stop: int) -> tuple[str, str]:
        return self.text(int(self.message_rows(np.array([group]), stop)[0]))
