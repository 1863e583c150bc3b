"""How daphne receives a request's body, which it does whole before Django sees the request."""

from io import BytesIO
from typing import Any

from daphne import http_protocol
from django.conf import settings


class _Request(http_protocol.WebRequest):  # type: ignore[misc]
    """Keeps a body in memory, where no Secret reaches the disk, and only up to the limit.

    Django then refuses it by its Content-Length, or by the byte that is past the limit.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse every form too, in the thread that serves all other clients.
        super().__init__(*args, **{**kwargs, "parsePOSTFormSubmission": False})

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        limit = settings.KUBESIM_LIMITS.input_bytes
        self._room_bytes = 0 if length and length > limit else limit + 1
        self.content = BytesIO()

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._room_bytes -= self.content.write(data[: self._room_bytes])


def bound_request_bodies() -> None:
    http_protocol.WebRequest = _Request
