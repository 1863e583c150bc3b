"""What controllers say about objects: events, warnings, what is stuck, missing or assumed."""

from collections.abc import Sequence
from typing import NamedTuple

from simulation.cluster.core.clock import Clock
from simulation.cluster.core.signal import Signal
from simulation.journal import NONE, JournalWriter, RowKind
from simulation.model.not_simulated import NotSimulated
from simulation.model.times import format_duration


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Refusal(NamedTuple):
    """A manifest or an event's action that the API server did not accept, and its reason."""

    key: str
    why: str
    at_ms: int


class Reports:
    def __init__(self, journal: JournalWriter, clock: Clock) -> None:
        self._journal = journal
        self._clock = clock
        self._said: set[tuple[int, str, str]] = set()
        self._events: dict[tuple[str, str, str, bool], int] = {}
        self._stuck: dict[tuple[str, str], int] = {}
        self.on_refusal: Signal[Refusal] = Signal()

    def record(self, kind: int, key: str, a: int = NONE, b: int = NONE, node: int = NONE) -> None:
        """Write a row whose subject is an object's key."""
        self._journal.write((self._clock.now_ms, kind, self._journal.text(key), node, a, b))

    def record_for_run(self, kind: int, entry: object = None, about: object = None) -> None:
        a, b = (NONE if each is None else self._journal.value(each) for each in (entry, about))
        self._journal.write((self._clock.now_ms, kind, NONE, NONE, a, b))

    def warn(self, text: str, key: str = "") -> None:
        """Add to the run's warnings. One text is one line, which ends with the keys given."""
        if self._is_new(RowKind.WARNING, text, key):
            self.record_for_run(RowKind.WARNING, text, key or None)

    def not_simulated(self, key: str, what: str, instead: str) -> None:
        """The run met something that would add, resize or hold back pods or nodes, and went on
        without it. That makes the result incomplete."""
        text = NotSimulated(what, instead, None).sentence
        if self._is_new(RowKind.MISSING, text, key):
            self.warn(text, key)
            self.missing(text, [key])

    def scheduler_lacks(self, text: str) -> None:
        """A profile, plugin or extender that the input names."""
        self.warn(text)
        self.missing(text, ["KubeSchedulerConfiguration"])

    def missing(self, text: str, keys: Sequence[str]) -> None:
        self.record_for_run(RowKind.MISSING, text, keys)

    def assume(self, name: str, text: str, key: str = "") -> None:
        """A figure has just come to rest on a value that the input did not give."""
        if self._is_new(RowKind.ASSUMED, text, key):
            self.record_for_run(RowKind.ASSUMED, {"name": name, "text": text}, key or None)

    def _is_new(self, kind: int, text: str, key: str) -> bool:
        is_new = (kind, text, key) not in self._said
        self._said.add((kind, text, key))
        return is_new

    def change_refused(self, key: str, why: str) -> None:
        self.warn(
            f"The change to {key} at {format_duration(self._clock.now_ms)} was refused: {why}"
        )
        self.on_refusal.notify(Refusal(key, why, self._clock.now_ms))

    def creation_refused(self, key: str, why: str) -> None:
        """Of an object of the input. No controller tries again, so it stays stuck."""
        self.stuck(key, "create", "FailedCreate", why)
        self.on_refusal.notify(Refusal(key, why, self._clock.now_ms))

    def event(
        self, key: str, reason: str, message: str, *, source: str, warning: bool = False
    ) -> None:
        self.record(RowKind.EVENT, key, self.event_value(reason, message, source, warning))

    def unique_event(self, key: str, reason: str, message: str, source: str) -> None:
        """A Normal event whose message will not come again, so that it need not be remembered."""
        self.record(RowKind.EVENT, key, self._store_event(reason, message, source, False))

    def event_value(self, reason: str, message: str, source: str, warning: bool) -> int:
        number = self._events.get(key := (reason, message, source, warning))
        if number is None:
            number = self._events[key] = self._store_event(*key)
        return number

    def _store_event(self, reason: str, message: str, source: str, warning: bool) -> int:
        kind = "Warning" if warning else "Normal"
        entry = {"type": kind, "reason": reason, "message": message, "source": source}
        return self._journal.unique_value(entry)

    def stuck(self, key: str, what: str, reason: str, message: str) -> None:
        """Say in plain words why `what` of an object, such as its rollout, cannot go on."""
        value = self._journal.value({"reason": reason, "message": message})
        if self._stuck.get((key, what)) != value:
            self._stuck[key, what] = value
            self.record(RowKind.STUCK, key, value, self._journal.value(what))

    def unstuck(self, key: str, what: str) -> None:
        if self._stuck.pop((key, what), None) is not None:
            self.record(RowKind.STUCK, key, NONE, self._journal.value(what))
