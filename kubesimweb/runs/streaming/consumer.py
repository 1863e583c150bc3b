"""One viewer of a run. docs/api.md describes the protocol."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson
from channels.consumer import get_handler_name
from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error as DatabaseError
from django.http import QueryDict
from pydantic import BaseModel

from kubesimweb.accounts.sockets import is_signed_in
from kubesimweb.common.database import off_thread
from kubesimweb.common.logs import about_run
from kubesimweb.runs import display
from kubesimweb.runs.streaming.messages import Cursor, Subscription
from kubesimweb.runs.streaming.tailer import Tailer, tailing
from kubesimweb.serving.deflating import deflated_bytes, will_deflate

logger = logging.getLogger(__name__)

DONE, BAD_MESSAGE, SIGNED_OUT, NOT_FOUND, INTERNAL_ERROR = 1000, 4400, 4401, 4404, 4500

# Daphne buffers without bound for a client that does not read, so we stop sending instead.
UNACKNOWLEDGED_BYTES = 512 * 1024
_RECHECK_ACCESS_SECONDS = 15
_IDLE_SECONDS = 1
_LAST_ACK_SECONDS = 3
_CLOSING_SECONDS = 0.003


class _FromClient(BaseModel):
    ack: str | None = None
    subscribe: Subscription | None = None


class RunConsumer(AsyncWebsocketConsumer):
    """The tailer listens to the channel layer for all viewers, so a viewer needs no channel."""

    def __init__(self) -> None:
        super().__init__()
        self._next: Cursor | None = None
        self._from_latest = False
        self._subscription = Subscription()
        self._unacknowledged: dict[str, int] = {}
        self._unacknowledged_bytes = 0
        self._sent_bytes: Callable[[str], int] = len
        self._shown: display.Run | None = None
        self._wake = asyncio.Event()
        self._sender: asyncio.Task[None] | None = None
        self._access_checked = time.monotonic()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # For each message, Channels would make two tasks and go to a thread to close connections
        # that a viewer never opens. For many viewers' acknowledgements, that is most of the work.
        self.scope, self.base_send = scope, send
        try:
            with suppress(StopConsumer):
                while True:
                    message = await receive()
                    await getattr(self, get_handler_name(message))(message)
        finally:
            if self._sender:
                self._sender.cancel()

    async def connect(self) -> None:
        if will_deflate(self.scope["headers"]):
            self._sent_bytes = deflated_bytes
        await self.accept()
        try:
            self._read_query(QueryDict(self.scope["query_string"]))
        except ValueError:
            await self.close(BAD_MESSAGE, "The cursor or the window is not valid.")
            return
        run_id = self.scope["url_route"]["kwargs"]["run_id"]
        with about_run(run_id):
            self._sender = asyncio.create_task(self._send_all(run_id))

    async def disconnect(self, code: int) -> None:
        if self._sender:
            self._sender.cancel()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            message = _FromClient.model_validate_json(text_data or bytes_data or "")
        except ValueError:
            await self.disconnect(BAD_MESSAGE)
            await self.close(BAD_MESSAGE, "Send JSON with `ack` or `subscribe`.")
            return
        if message.subscribe is not None:
            self._subscription = message.subscribe
        was_backlogged = self._is_backlogged()
        # An acknowledgement covers all that was sent before it.
        while message.ack in self._unacknowledged:
            self._unacknowledged_bytes -= self._unacknowledged.pop(next(iter(self._unacknowledged)))
        if was_backlogged or not self._unacknowledged:
            self._wake.set()

    def _read_query(self, query: QueryDict) -> None:
        after = query.get("after")
        self._from_latest = after == "latest"
        if after and not self._from_latest:
            cursor = Cursor.parse(after)
            self._next = cursor._replace(part=cursor.part + 1)
        wanted: dict[str, Any] = {key: query.get(key) for key in ("start_ms", "end_ms")}
        if (nodes := query.get("nodes")) is not None:
            wanted["nodes"] = nodes.split(",")
        self._subscription = Subscription(**wanted)

    async def _send_all(self, run_id: int) -> None:
        try:
            with tailing(run_id, self._wake) as tailer:
                code = await self._stream(tailer)
        except Exception:
            logger.exception("a viewer's stream failed")
            code = INTERNAL_ERROR
        await self.close(code)

    async def _stream(self, tailer: Tailer) -> int:
        while not tailer.deleted:
            if not await self._still_signed_in():
                return SIGNED_OUT
            self._wake.clear()
            run = tailer.run
            if run and await self._catch_up(tailer, run) and run["finished_at"]:
                await self._send_json({"type": "end", "run": run})
                await self._wait_for_last_ack()
                # Closing is work too, which can wait until the others have had the last chunk.
                await asyncio.sleep(min(len(tailer.viewers) * _CLOSING_SECONDS, _IDLE_SECONDS))
                return DONE
            with suppress(TimeoutError):
                async with asyncio.timeout(_IDLE_SECONDS):
                    await self._wake.wait()
        return NOT_FOUND

    async def _catch_up(self, tailer: Tailer, run: display.Run) -> bool:
        """Sends until too much is unacknowledged. True if nothing is left to send."""
        if self._is_backlogged():
            return False
        if run != self._shown:
            self._shown = run
            await self._send_json({"type": "status", "run": run})
        if self._next is None:
            self._next = Cursor(run["epoch"], run["chunks"] if self._from_latest else 0, 0)
        elif self._next.epoch > run["epoch"] and not run["finished_at"]:
            return False  # The viewer comes from a web process that has newer data.
        elif self._next.epoch != run["epoch"]:
            self._next = Cursor(run["epoch"], 0, 0)
            await self._send_json({"type": "reset"})

        while self._next.chunk < run["chunks"]:
            epoch, chunk, part = self._next
            messages = await tailer.messages(epoch, chunk)
            if messages is None:
                return False
            while part < len(messages):
                if self._is_backlogged():
                    return False
                last_part, text = self._subscription.next_message(messages, part)
                await self._send_part(Cursor(epoch, chunk, last_part), text)
                part = last_part + 1
                self._next = Cursor(epoch, chunk, part)
            self._next = Cursor(epoch, chunk + 1, 0)
        return True

    def _is_backlogged(self) -> bool:
        return self._unacknowledged_bytes >= UNACKNOWLEDGED_BYTES

    async def _send_part(self, cursor: Cursor, text: str) -> None:
        size_bytes = self._unacknowledged[str(cursor)] = self._sent_bytes(text)
        self._unacknowledged_bytes += size_bytes
        await self.send(text)

    async def _send_json(self, message: object) -> None:
        await self.send(orjson.dumps(message).decode())

    async def _wait_for_last_ack(self) -> None:
        """Daphne forces a close after a second, which would cut off a slow client."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_ACK_SECONDS):
                while self._unacknowledged:
                    self._wake.clear()
                    await self._wake.wait()

    async def _still_signed_in(self) -> bool:
        if time.monotonic() - self._access_checked < _RECHECK_ACCESS_SECONDS:
            return True
        self._access_checked = time.monotonic()
        try:
            return await off_thread(is_signed_in, self.scope)
        except DatabaseError:
            return True  # Nothing can be read meanwhile, and access is checked again later.
