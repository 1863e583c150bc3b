"""EndpointSlices, computed from the run's Endpoints."""

from dataclasses import replace

from kubesimweb.common.status import Refusal
from kubesimweb.kubeapi.discovery import ENDPOINT_SLICES
from kubesimweb.kubeapi.field_selectors import FieldSelector
from kubesimweb.kubeapi.listing import ListRequest, list_objects
from kubesimweb.kubeapi.run_at import RunAt
from simulation.kinds import KINDS
from simulation.model.objects import Json
from simulation.model.selectors import Selector
from simulation.results.objects.common import uid
from simulation.results.tables.cells import AGE, NAME, derived, field, joined

_SERVICE_LABEL = "kubernetes.io/service-name"
_ADDRESSES_SHOWN = 3
# A Service with no endpoints still has a slice.
_NO_SUBSETS: list[Json] = [{}]


def _addresses(obj: Json) -> str:
    every = [each["addresses"][0] for each in obj["endpoints"]]
    more = len(every) - _ADDRESSES_SHOWN
    return joined(every[:_ADDRESSES_SHOWN], "<unset>") + (f" + {more} more..." if more > 0 else "")


COLUMNS = (
    NAME,
    field("AddressType", "addressType"),
    derived("Ports", lambda obj: joined((each["port"] for each in obj["ports"]), "<unset>")),
    derived("Endpoints", _addresses),
    AGE,
)


def endpoint_slices(run_at: RunAt, query: ListRequest) -> list[Json]:
    try:
        selector = Selector.parse(query.labels)
    except ValueError as error:
        raise Refusal(400, str(error)) from None
    every = replace(query, kind=KINDS["Endpoints"], labels="", fields=FieldSelector())
    slices = (
        _slice(endpoints["metadata"], number, subset)
        for endpoints in list_objects(run_at, every)[0]
        for number, subset in enumerate(endpoints.get("subsets") or _NO_SUBSETS)
    )
    return [
        each
        for each in slices
        if selector.matches(each["metadata"]["labels"]) and query.fields.matches(each)
    ]


def _slice(metadata: Json, number: int, subset: Json) -> Json:
    return {
        **ENDPOINT_SLICES.type_meta,
        "metadata": {
            **metadata,
            "name": f"{metadata['name']}-{number}",
            "uid": uid(f"slice {metadata['uid']} {number}"),
            "labels": {**metadata.get("labels", {}), _SERVICE_LABEL: metadata["name"]},
        },
        "addressType": "IPv4",
        "ports": [{"name": "", "protocol": "TCP", **each} for each in subset.get("ports") or ()],
        "endpoints": [
            {
                "addresses": [address["ip"]],
                "conditions": {"ready": True},
                **{key: address[key] for key in ("nodeName", "targetRef") if key in address},
            }
            for address in subset.get("addresses") or ()
        ],
    }
