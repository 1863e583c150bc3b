"""Which of a Scenario's events have a time, and which still wait for another event."""

from collections import defaultdict
from collections.abc import Iterator

from simulation.cluster.core import Cluster
from simulation.model.scenario import ScenarioEvent
from simulation.model.times import format_duration


class Timetable:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.events: list[ScenarioEvent] = []  # Past and future, each with its real time.
        self.outages: list[ScenarioEvent] = []  # Those of them that fail or recover nodes.
        self.waiting: defaultdict[str, list[ScenarioEvent]] = defaultdict(list)  # By `after`.
        self.failed: set[str] = set()  # The names of those that ended without finishing.

    def add(self, event: ScenarioEvent) -> None:
        self.events.append(event)
        if event.action in ("fail", "recover"):
            self.outages.append(event)

    def last_chained_ms(self) -> int:
        """The latest time that an event with `after` has been given so far."""
        return max((event.at_ms for event in self.events if event.after), default=0)

    def report_unrun(self) -> None:
        """Call this as the run ends."""
        now_ms = self._cluster.clock.now_ms
        for event in self.events:
            if event.at_ms <= now_ms:
                has_failed = event.name in self.failed
                self._report_followers(
                    event, "did not finish" if has_failed else "had not finished when the run ended"
                )
                continue
            if event.after:
                self._warn(event, f"it was due at {format_duration(event.at_ms)}, after the end")
            self._report_followers(event, "never ran")

    def _report_followers(self, first: ScenarioEvent, why: str) -> None:
        for event in self._followers(first):
            outcome = why if event.after == first.name else "never ran"
            self._warn(event, f'it waited for "{event.after}", which {outcome}')

    def _followers(self, first: ScenarioEvent) -> Iterator[ScenarioEvent]:
        chain = [first]
        for event in chain:
            followers = self.waiting.get(event.name or "", [])
            chain += followers
            yield from followers

    def _warn(self, event: ScenarioEvent, why: str) -> None:
        self._cluster.reports.warn(f'The event "{event}" never ran: {why}')
