"""How daphne sends a reply. By itself it takes all at once, however slowly the client reads."""

import asyncio
from typing import Any

from daphne import http_protocol
from daphne.server import Server

_handle_reply = Server.handle_reply


class PacedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    """One of Twisted's push producers, which are paused while the socket's buffer is full."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.has_room = asyncio.Event()
        self.has_room.set()
        self.pauseProducing = self.has_room.clear
        self.resumeProducing = self.stopProducing = self.has_room.set

    def handle_reply(self, message: dict[str, Any]) -> None:
        if message.get("more_body") and not self.producer and self.channel:
            self.registerProducer(self, True)
        super().handle_reply(message)

    def finish(self) -> None:
        if self.producer:
            self.unregisterProducer()
        super().finish()

    def handle_exception(self, exception: Exception) -> None:
        if self.startedWriting:
            # It is too late for a 500. A broken connection tells the client that a part is missing.
            self.transport.abortConnection()
        else:
            super().handle_exception(exception)


async def _handle_reply_and_wait(server: Server, protocol: Any, message: dict[str, Any]) -> None:
    await _handle_reply(server, protocol, message)
    if message.get("more_body"):
        await protocol.has_room.wait()


def pace_replies() -> None:
    Server.handle_reply = _handle_reply_and_wait
