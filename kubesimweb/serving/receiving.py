"""How daphne receives a request's body, which it does whole before Django sees the request."""

import asyncio
from contextlib import suppress
from io import BytesIO
from typing import Any

from daphne import http_protocol
from django.conf import settings
from django.db import Error as DatabaseError

from kubesimweb.accounts.sockets import has_credentials
from kubesimweb.common.database import off_thread
from kubesimweb.serving.sending import PacedRequest

# Of a bigger body, we want to know the sender before we have kept it all.
_ANYONE_MAY_SEND_BYTES = 1024 * 1024


class _Request(PacedRequest):
    """Keeps a body in memory, where no Secret reaches the disk, and only up to the limit.

    Of a longer one Django gets just the Content-Length, and refuses it by that.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._sender_check: asyncio.Task[None] | None = None
        self._body: bytearray | None = None
        self._size_bytes = 0
        # Without this, the second packet of each reply waits 40 ms for an ACK.
        if set_no_delay := getattr(self.channel.transport, "setTcpNoDelay", None):
            with suppress(OSError):  # A UNIX socket has no such option.
                set_no_delay(True)

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        self.content = BytesIO()  # It stays empty, since daphne would copy it in small pieces.
        self._body = None if (length or 0) > settings.KUBESIM_LIMITS.input_bytes else bytearray()

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._size_bytes += len(data)
        if self._body is None or self._size_bytes > settings.KUBESIM_LIMITS.input_bytes:
            self._body = None
            return
        self._body += data
        if self._size_bytes > _ANYONE_MAY_SEND_BYTES and not self._sender_check:
            self._sender_check = asyncio.create_task(self._drop_a_strangers_body())

    def requestReceived(self, *line: bytes) -> None:  # noqa: N802
        body, self._body = self._body, None
        if self._size_bytes:
            # A chunked request has no length, and Django takes such a form to be empty.
            self.requestHeaders.removeHeader(b"Transfer-Encoding")
            self.requestHeaders.setRawHeaders(b"Content-Length", [b"%d" % self._size_bytes])
        super().requestReceived(*line)
        if body and self.application_queue:
            # The application has yet to start, so the message with the empty body is still there.
            self.application_queue.put_nowait(self.application_queue.get_nowait() | {"body": body})

    def connectionLost(self, reason: object) -> None:  # noqa: N802
        self._body = None
        super().connectionLost(reason)

    async def _drop_a_strangers_body(self) -> None:
        """This only saves memory. Django still decides who gets in, and gives the answer."""
        headers = [self.getHeader(name) or b"" for name in (b"authorization", b"cookie")]
        with suppress(DatabaseError):
            is_known = await off_thread(has_credentials, *(h.decode("latin-1") for h in headers))
            if not is_known:
                self._body = None


def bound_request_bodies() -> None:
    http_protocol.WebRequest = _Request
