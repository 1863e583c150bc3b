"""The conditions in an object's status."""

from simulation.cluster.core import Cluster
from simulation.model.objects import Json
from simulation.model.times import timestamp


class Conditions:
    """`changed` is for the owner to clear once it has published them."""

    __slots__ = ("_by_type", "_cluster", "_updated_field", "changed")

    def __init__(self, cluster: Cluster, updated_field: str | None = None) -> None:
        self._cluster = cluster
        self._updated_field = updated_field
        self._by_type: dict[str, Json] = {}
        self.changed = False

    def reason(self, kind: str) -> str | None:
        condition = self._by_type.get(kind)
        return condition["reason"] if condition else None

    def set(self, kind: str, status: bool | None, reason: str, message: str) -> None:
        """A status of `None` is Unknown."""
        old = self._by_type.get(kind)
        if old and old["reason"] == reason and old["message"] == message:
            return
        text = "Unknown" if status is None else str(status)
        now = timestamp(self._cluster.settings.start, self._cluster.clock.now_ms)
        since = old["lastTransitionTime"] if old and old["status"] == text else now
        condition = self._by_type[kind] = {"type": kind, "status": text}
        if self._updated_field:
            condition[self._updated_field] = now
        condition |= {"lastTransitionTime": since, "reason": reason, "message": message}
        self.changed = True

    def remove(self, kind: str) -> None:
        if self._by_type.pop(kind, None):
            self.changed = True

    def to_list(self) -> list[Json] | None:
        return list(self._by_type.values()) or None
