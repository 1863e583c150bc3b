"""Field selectors, such as `spec.nodeName=general-0,status.phase!=Running`."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from kubesimweb.common import paths
from kubesimweb.common.status import Refusal
from simulation.model.objects import Json

# Besides the name and the namespace, each kind's fields with the value that an absent one has.
_FIELDS: dict[str, dict[str, str]] = {
    "Pod": {
        "spec.nodeName": "",
        "spec.restartPolicy": "Always",
        "spec.schedulerName": "default-scheduler",
        "spec.serviceAccountName": "default",
        "spec.hostNetwork": "false",
        "status.phase": "",
        "status.podIP": "",
        "status.nominatedNodeName": "",
    },
    "Event": dict.fromkeys(
        [
            *("reason", "reportingComponent", "source", "type"),
            *(f"involvedObject.{each}" for each in ("apiVersion", "kind", "namespace", "name")),
            *(f"involvedObject.{each}" for each in ("uid", "resourceVersion", "fieldPath")),
        ],
        "",
    ),
    "Node": {"spec.unschedulable": "false"},
    "Service": {"spec.clusterIP": "", "spec.type": "ClusterIP"},
    "Namespace": {"status.phase": ""},
    "ReplicaSet": {"status.replicas": "0"},
    "ReplicationController": {"status.replicas": "0"},
    "Job": {"status.successful": "0"},
}
_PATHS = {"source": "source.component", "status.successful": "status.succeeded"}
_MIRROR_HASH = re.compile(r"[0-9a-f]{32}")
_TERM = re.compile(r"([^!=]+)(!=|==|=)([^=]*)")


class Term(NamedTuple):
    field: str
    equal: bool
    value: str
    default: str

    def holds(self, obj: Json) -> bool:
        found = paths.get(obj, _PATHS.get(self.field, self.field))
        text = "true" if found is True else str(found or self.default)
        return (text == self.value) == self.equal


@dataclass(frozen=True)
class FieldSelector:
    terms: tuple[Term, ...] = ()

    @classmethod
    def parse(cls, text: str, kind: str) -> "FieldSelector":
        known = {"metadata.name": "", "metadata.namespace": "", **_FIELDS.get(kind, {})}
        terms = []
        for part in filter(None, text.split(",")):
            if not (term := _TERM.fullmatch(part)):
                raise Refusal(400, f"invalid field selector {part!r}: write FIELD=X or FIELD!=X")
            field, operator, value = term.groups()
            if field not in known:
                raise Refusal(400, f"field label not supported: {field} (use {', '.join(known)})")
            # `describe` asks for a mirror pod's events by its annotation's hash, not by its uid.
            if field == "involvedObject.uid" and _MIRROR_HASH.fullmatch(value):
                continue
            terms.append(Term(field, operator != "!=", value, known[field]))
        return cls(tuple(terms))

    def matches(self, obj: Json) -> bool:
        return all(term.holds(obj) for term in self.terms)

    def required(self, field: str) -> str | None:
        """The one value that this field may have, if there is one."""
        return next((t.value for t in self.terms if t.field == field and t.equal), None)

    def allows(self, field: str, value: str) -> bool:
        return all((t.value == value) == t.equal for t in self.terms if t.field == field)
