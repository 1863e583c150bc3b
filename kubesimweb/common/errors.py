"""Turns each exception that a route may raise into a `Status`."""

import logging
from collections.abc import Callable
from json import JSONDecodeError
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.db import OperationalError
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError

from kubesimweb.common.bodies import plain_words
from kubesimweb.common.database import DISK_FULL, drop_dead_connections, is_disk_full
from kubesimweb.common.large_bodies import HOW_TO_SEND, UnreadableBody
from kubesimweb.common.status import Cause, Refusal, cause, causes_of, invalid, status_response
from simulation import InvalidInput, NotFound

logger = logging.getLogger(__name__)

_CAUSE_REASONS = {
    "missing": "FieldValueRequired",
    "extra_forbidden": "FieldValueNotSupported",
    "not_found": "FieldValueNotFound",
    "enum": "FieldValueNotSupported",
    "literal_error": "FieldValueNotSupported",
}


def install_handlers(api: NinjaAPI) -> None:
    handlers: dict[type[Exception], Callable[[HttpRequest, Any], HttpResponse]] = {
        Refusal: _refused,
        InvalidInput: _invalid_input,
        ValidationError: _malformed,
        HttpError: _http_error,
        Http404: lambda request, error: status_response(404, str(error)),
        NotFound: lambda request, error: status_response(404, str(error)),
        RequestDataTooBig: lambda request, error: too_large(),
        OperationalError: database_failed,
    }
    for kind, handler in handlers.items():
        api.add_exception_handler(kind, handler)


def too_large() -> HttpResponse:
    limit = f"{settings.KUBESIM_LIMITS.input_bytes:,} bytes (KUBESIM_MAX_INPUT_BYTES)"
    return status_response(413, f"The request is larger than the limit of {limit}.")


def _refused(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    return status_response(refusal.code, str(refusal), reason=refusal.reason, causes=refusal.causes)


def _invalid_input(request: HttpRequest, error: InvalidInput) -> HttpResponse:
    causes = causes_of(error)
    for each in causes:
        if each.field == "selector" and "labelSelector" in request.GET:
            each.field = "labelSelector"
    return _refused(request, invalid(*causes))


def _http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    if isinstance(error.__cause__, RequestDataTooBig):
        return too_large()
    if isinstance(error.__cause__, UnreadableBody):
        return status_response(400, str(error.__cause__))
    if isinstance(error.__cause__, JSONDecodeError):
        return status_response(400, f"The body is not JSON: {error.__cause__}. {HOW_TO_SEND}")
    return status_response(error.status_code, str(error))


def _malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    return _refused(request, invalid(*map(_cause, error.errors)))


def _cause(error: dict[str, Any]) -> Cause:
    # A location starts with the part of the request and, for a body, the argument's name.
    source, *path = error["loc"]
    steps = path[1:] if source == "body" else path[-1:]
    field = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    reason = _CAUSE_REASONS.get(error["type"], "FieldValueInvalid")
    return cause(field.lstrip(".") or source, plain_words(error), reason)


def database_failed(request: HttpRequest, error: OperationalError) -> HttpResponse:
    logger.error("the database failed: %s", error)
    if is_disk_full(error):
        return status_response(507, DISK_FULL)
    drop_dead_connections()
    return status_response(503, "The database is not available. Try again in a moment.")
