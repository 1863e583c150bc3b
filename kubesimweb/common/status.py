"""Errors as a Kubernetes `Status`."""

from collections.abc import Iterable, Sequence
from typing import Literal

from django.http import HttpResponse
from pydantic import BaseModel

from simulation import InvalidInput

REASONS = {
    400: "BadRequest",
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    405: "MethodNotAllowed",
    409: "Conflict",
    413: "RequestEntityTooLarge",
    422: "Invalid",
    429: "TooManyRequests",
    503: "ServiceUnavailable",
    507: "InsufficientStorage",
}
_CAUSES_IN_MESSAGE = 3


class Cause(BaseModel):
    reason: str
    field: str
    message: str
    file: str | None
    line: int | None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        return ": ".join(filter(None, (place, self.field, self.message)))


class StatusDetails(BaseModel):
    causes: list[Cause]


class Status(BaseModel):
    kind: Literal["Status"]
    apiVersion: Literal["v1"]  # noqa: N815
    status: Literal["Failure"]
    reason: str
    code: int
    message: str
    details: StatusDetails


class Refusal(Exception):
    """A request that cannot be met. Services raise it, and the API and the admin show it."""

    def __init__(
        self, code: int, message: str, *, reason: str = "", causes: Sequence[Cause] = ()
    ) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.causes = causes


def cause(field: str, message: str, reason: str = "FieldValueInvalid") -> Cause:
    return Cause(reason=reason, field=field, message=message, file=None, line=None)


def invalid(*causes: Cause) -> Refusal:
    return Refusal(422, headline(causes), causes=causes)


def causes_of(error: InvalidInput) -> list[Cause]:
    return [
        Cause(
            reason=problem.reason,
            field=problem.field or "",
            message=problem.message,
            file=problem.file or None,
            line=problem.line or None,
        )
        for problem in error.problems
    ]


def headline(causes: Sequence[Cause]) -> str:
    shown = "; ".join(map(str, causes[:_CAUSES_IN_MESSAGE]))
    more = len(causes) - _CAUSES_IN_MESSAGE
    return f"{shown} (and {more} more)" if more > 0 else shown


def status_response(
    code: int, message: str, *, reason: str = "", causes: Iterable[Cause] = ()
) -> HttpResponse:
    status = Status(
        kind="Status",
        apiVersion="v1",
        status="Failure",
        reason=reason or REASONS.get(code, "InternalError"),
        code=code,
        message=message,
        details=StatusDetails(causes=list(causes)),
    )
    response = HttpResponse(status.model_dump_json(), status=code, content_type="application/json")
    if code == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response
