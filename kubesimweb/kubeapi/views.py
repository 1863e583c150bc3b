"""The Kubernetes API of one run at one time, under /api/kube/RUN/TIME/."""

import re
from collections.abc import Callable
from dataclasses import replace

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from kubesimweb.common.errors import database_failed
from kubesimweb.common.replies import plain_json
from kubesimweb.common.status import Refusal, status_response
from kubesimweb.kubeapi import credentials, describe, discovery, tables
from kubesimweb.kubeapi.field_selectors import FieldSelector, Term
from kubesimweb.kubeapi.listing import ListRequest, list_objects
from kubesimweb.kubeapi.run_at import RunAt
from kubesimweb.kubeapi.slices import endpoint_slices
from kubesimweb.kubeapi.usage import node_usage, pod_usage
from simulation import InvalidInput
from simulation.kinds import Kind
from simulation.model.objects import Json
from simulation.model.python_gc import collector_paused

_RESOURCE = re.compile(
    r"(?:api/(?P<core>v1)|apis/(?P<grouped>[^/]+/[^/]+))"
    r"(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<plural>[^/]+)(?:/(?P<name>[^/]+)(?:/(?P<part>.+))?)?"
)
_NUMBER = re.compile(r"[0-9]{1,15}")
_CONTINUATION = re.compile(r"([0-9]{1,15})-([0-9]{1,15})")
_COMPUTED_KINDS: dict[Kind, Callable[[RunAt, ListRequest], list[Json]]] = {
    discovery.ENDPOINT_SLICES: endpoint_slices,
    discovery.POD_METRICS: pod_usage,
    discovery.NODE_METRICS: node_usage,
}
_NEEDS_A_PROCESS = ("log", "exec", "attach", "portforward", "proxy")
# These look the pod up first. Over plain HTTP kubectl then fails by itself, with no good reason.
_CONNECTING_COMMANDS = ("exec", "attach", "port-forward", "cp")
_NO_PROCESS = (
    "Simulated pods run no processes, so there are no logs and nothing to connect to. "
    "`kubectl describe pod` shows what happened to one."
)
_READ_ONLY = "A simulated run is read-only. To try a change, launch a what-if of the run."
_NO_WATCH = (
    "A kubeconfig shows a run at one time, so there is nothing to watch. "
    "Get one for another time with `kubesim kubeconfig RUN --at TIME`."
)


# Sessions and personal tokens count for nothing here: only the kubeconfig's credential does.
@login_not_required
@csrf_exempt
@never_cache
def serve(request: HttpRequest, run_id: int, at: str, path: str) -> HttpResponse:
    try:
        run = credentials.authorized_run(request.headers.get("Authorization", ""), run_id)
        path = path.rstrip("/")
        if request.method == "GET" and (document := discovery.documents().get(path)):
            return plain_json(document)
        if request.method == "GET" and path == "openapi/v2":
            # An empty schema, in protobuf. With none, `apply` would blame validation.
            return HttpResponse(content_type="application/octet-stream")
        query, name = _parse(request, path)
        run_at = RunAt.of(run, at)
        with collector_paused():
            response = plain_json(_read(request, run_at, query, name))
        return _with_warnings(response, run_at.warnings)
    except Refusal as refusal:
        response = status_response(refusal.code, str(refusal))
        # During discovery, kubectl prints its own words for a 401 in place of the message.
        return _with_warnings(response, [str(refusal)] if refusal.code == 401 else [])
    except InvalidInput as error:
        return status_response(400, str(error))
    except OperationalError as error:
        return database_failed(request, error)


def _parse(request: HttpRequest, path: str) -> tuple[ListRequest, str | None]:
    match = _RESOURCE.fullmatch(path)
    part = match and match["part"]
    command = _command(request)
    if (part or "").partition("/")[0] in _NEEDS_A_PROCESS or command in _CONNECTING_COMMANDS:
        raise Refusal(405, _NO_PROCESS)
    if request.method != "GET" or command == "edit":
        raise Refusal(405, _READ_ONLY)
    if not match or part not in (None, "status"):
        raise Refusal(404, "This part of the Kubernetes API is not simulated.")
    if request.GET.get("watch") in ("true", "1") or match["plural"] == "watch":
        raise Refusal(405, _NO_WATCH)
    kind = discovery.kind_at(match["core"] or match["grouped"], match["plural"])
    if kind is None or (match["namespace"] and not kind.namespaced):
        raise Refusal(404, f"{match['plural']} are not simulated")
    if match["name"]:
        by_name = FieldSelector((Term("metadata.name", True, match["name"], ""),))
        return ListRequest(kind, match["namespace"] or "default", "", by_name), match["name"]
    selected_as = kind.id.removesuffix("Metrics")
    fields = FieldSelector.parse(request.GET.get("fieldSelector", ""), selected_as)
    labels = request.GET.get("labelSelector", "")
    return ListRequest(kind, match["namespace"] or "", labels, fields), None


def _read(request: HttpRequest, run_at: RunAt, query: ListRequest, name: str | None) -> Json:
    kind = query.kind
    run_at, offset = _resumed(run_at, request.GET.get("continue", ""))
    if kind in _COMPUTED_KINDS:
        items, next_offset = _COMPUTED_KINDS[kind](run_at, query), None
    else:
        items, next_offset = list_objects(run_at, query, offset, _limit(request))
    if name and not items:
        raise Refusal(404, f"{kind.plural}.{kind.group}".rstrip(".") + f' "{name}" not found')
    metadata = {"resourceVersion": str(run_at.at_ms)}
    if next_offset is not None:
        metadata["continue"] = f"{run_at.at_ms}-{next_offset}"
    if tables.is_wanted(request.headers.get("Accept", "")):
        include = request.GET.get("includeObject", "Metadata")
        return tables.as_table(kind, items, run_at.now, include) | {"metadata": metadata}
    if _command(request) in describe.COMMANDS:
        items = describe.prepare_objects(items, run_at.now)
    if name:
        return items[0]
    head = {"apiVersion": kind.api_version, "kind": f"{kind.name}List"}
    return head | {"metadata": metadata, "items": items}


def _command(request: HttpRequest) -> str:
    """kubectl names what it is doing, as in `Kubectl-Command: kubectl top pod`."""
    return "".join(request.headers.get("Kubectl-Command", "").split()[1:2])


def _limit(request: HttpRequest) -> int | None:
    text = request.GET.get("limit") or "0"
    if not _NUMBER.fullmatch(text):
        raise Refusal(400, "limit must be a whole number")
    return int(text) or None


def _resumed(run_at: RunAt, continuation: str) -> tuple[RunAt, int]:
    """Later chunks are of the first one's time, though a live run has moved on since."""
    if not continuation:
        return run_at, 0
    if not (match := _CONTINUATION.fullmatch(continuation)):
        raise Refusal(400, "continue must be what the last chunk gave")
    return replace(run_at, at_ms=min(int(match[1]), run_at.at_ms)), int(match[2])


def _with_warnings(response: HttpResponse, warnings: list[str]) -> HttpResponse:
    if warnings:
        response["Warning"] = ", ".join(f'299 - "{each}"' for each in warnings)
    return response
