"""The objects that a request asks for, a chunk at a time."""

from dataclasses import dataclass

from kubesimweb.kubeapi.fields import FieldSelector
from kubesimweb.kubeapi.snapshot import Snapshot
from simulation.kinds import Kind
from simulation.model.objects import Json
from simulation.results.query import QueryOptions
from simulation.results.selection import PHASES


@dataclass(frozen=True)
class Wanted:
    kind: Kind
    namespace: str = ""
    labels: str = ""
    fields: FieldSelector = FieldSelector()

    def candidates(self, snapshot: Snapshot) -> QueryOptions:
        """All that the journal's indexes can check, so that few objects are built in vain."""
        fields = self.fields
        options = QueryOptions(
            at=snapshot.at,
            selector=self.labels,
            namespace=self.namespace or fields.required("metadata.namespace"),
        )
        if self.kind.id == "Event":
            name = fields.required("involvedObject.name")
            # An event's own name is its object's, a dot and a suffix.
            options["search"] = name or (fields.required("metadata.name") or "").rpartition(".")[0]
            if (severity := fields.required("type")) in ("Normal", "Warning"):
                options["state"] = severity
        else:
            options["name"] = fields.required("metadata.name")
        if self.kind.id == "Pod":
            options["node"] = fields.required("spec.nodeName")
            options["phases"] = [each for each in PHASES if fields.allows("status.phase", each)]
            if fields.required("spec.nodeName") == "":
                options["phases"] = [each for each in options["phases"] or () if each != "Running"]
        return options


def chunk(
    snapshot: Snapshot, wanted: Wanted, offset: int = 0, limit: int | None = None
) -> tuple[list[Json], int | None]:
    """Up to `limit` objects, and the offset of the next chunk if there may be one."""
    options = wanted.candidates(snapshot)
    items: list[Json] = []
    while True:
        page = snapshot.result.page(
            wanted.kind.resource, **options | {"offset": offset, "limit": limit}
        )
        for obj in page["items"]:
            if len(items) == limit:
                return items, offset
            offset += 1
            if wanted.fields.matches(obj):
                items.append(obj)
        if offset >= page["count"]:
            return items, None
        if len(items) == limit:
            return items, offset
