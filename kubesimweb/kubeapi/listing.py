"""The objects that a request asks for, a chunk at a time."""

from dataclasses import dataclass

from kubesimweb.kubeapi.field_selectors import FieldSelector
from kubesimweb.kubeapi.run_at import RunAt
from simulation.kinds import Kind
from simulation.model.objects import Json
from simulation.results.query import QueryOptions
from simulation.results.selection import PHASES


@dataclass(frozen=True)
class ListRequest:
    kind: Kind
    namespace: str = ""
    labels: str = ""
    fields: FieldSelector = FieldSelector()

    def candidates(self, run_at: RunAt) -> QueryOptions:
        """The filters that the journal's indexes can apply, before any object is built."""
        fields = self.fields
        options = QueryOptions(
            at=run_at.at,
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


def list_objects(
    run_at: RunAt, query: ListRequest, offset: int = 0, limit: int | None = None
) -> tuple[list[Json], int | None]:
    """Up to `limit` objects, and the offset of the next chunk if there may be one."""
    options = query.candidates(run_at)
    items: list[Json] = []
    while True:
        page = run_at.result.page(
            query.kind.resource, **options | {"offset": offset, "limit": limit}
        )
        for obj in page["items"]:
            if len(items) == limit:
                return items, offset
            offset += 1
            if query.fields.matches(obj):
                items.append(obj)
        if offset >= page["count"]:
            return items, None
        if len(items) == limit:
            return items, offset
