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

    Django then refuses it by its Content-Length, or by the byte that is past the limit.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse every form too, in the thread that serves all other clients.
        super().__init__(*args, **{**kwargs, "parsePOSTFormSubmission": False})
        self._sender_check: asyncio.Task[None] | None = None
        self._is_whole = False
        # Without this, the second packet of each reply waits 40 ms for an ACK.
        if set_no_delay := getattr(self.channel.transport, "setTcpNoDelay", None):
            with suppress(OSError):  # A UNIX socket has no such option.
                set_no_delay(True)

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        limit = settings.KUBESIM_LIMITS.input_bytes
        self._room_bytes = 0 if length and length > limit else limit + 1
        self.content = BytesIO()

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self._room_bytes -= self.content.write(data[: self._room_bytes])
        if self.content.tell() > _ANYONE_MAY_SEND_BYTES and not self._sender_check:
            self._sender_check = asyncio.create_task(self._drop_a_strangers_body())

    def requestReceived(self, *line: bytes) -> None:  # noqa: N802
        self._is_whole = True
        super().requestReceived(*line)

    async def _drop_a_strangers_body(self) -> None:
        """This only saves memory. Django still decides who gets in, and gives the answer."""
        headers = [self.getHeader(name) or b"" for name in (b"authorization", b"cookie")]
        with suppress(DatabaseError):
            is_known = await off_thread(has_credentials, *(h.decode("latin-1") for h in headers))
            if not (is_known or self._is_whole):
                self._room_bytes, self.content = 0, BytesIO()


def bound_request_bodies() -> None:
    http_protocol.WebRequest = _Request
