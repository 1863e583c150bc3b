"""What controllers say about objects: events, warnings, and what is stuck."""

from simulation.cluster.core.clock import Clock
from simulation.journal import NONE, JournalWriter, RowKind
from simulation.model.times import format_duration


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Reports:
    def __init__(self, journal: JournalWriter, clock: Clock) -> None:
        self._journal = journal
        self._clock = clock
        self._warned: set[str] = set()
        self._stuck: dict[tuple[str, str], int] = {}

    def record(self, kind: int, key: str, a: int = NONE, b: int = NONE, node: int = NONE) -> None:
        """Write a row whose subject is an object's key."""
        self._journal.write((self._clock.now_ms, kind, self._journal.value(key), node, a, b))

    def record_for_run(self, kind: int, entry: object = None) -> None:
        value = NONE if entry is None else self._journal.value(entry)
        self._journal.write((self._clock.now_ms, kind, NONE, NONE, value, NONE))

    def warn(self, text: str) -> None:
        """Add to the run's warnings, once for each text."""
        if text not in self._warned:
            self._warned.add(text)
            self.record_for_run(RowKind.WARNING, text)

    def change_refused(self, key: str, why: str) -> None:
        self.warn(
            f"The change to {key} at {format_duration(self._clock.now_ms)} was refused: {why}"
        )

    def event(
        self, key: str, reason: str, message: str, *, source: str, warning: bool = False
    ) -> None:
        self.record(RowKind.EVENT, key, self.event_value(reason, message, source, warning))

    def event_value(self, reason: str, message: str, source: str, warning: bool) -> int:
        kind = "Warning" if warning else "Normal"
        entry = {"type": kind, "reason": reason, "message": message, "source": source}
        return self._journal.value(entry)

    def stuck(self, key: str, what: str, reason: str, message: str) -> None:
        """Say in plain words why `what` of an object, such as its rollout, cannot go on."""
        value = self._journal.value({"reason": reason, "message": message})
        if self._stuck.get((key, what)) != value:
            self._stuck[key, what] = value
            self.record(RowKind.STUCK, key, value, self._journal.value(what))

    def unstuck(self, key: str, what: str) -> None:
        if self._stuck.pop((key, what), None) is not None:
            self.record(RowKind.STUCK, key, NONE, self._journal.value(what))
