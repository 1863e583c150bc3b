"""permessage-deflate (RFC 7692) for daphne's websockets, which it does not offer by itself.

A run's messages shrink to an eighth. Each is compressed without reference to those before it,
so one frame serves every viewer.
"""

import zlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from autobahn.websocket.compress import PerMessageDeflateOffer, PerMessageDeflateOfferAccept
from autobahn.websocket.protocol import PreparedMessage
from daphne import ws_protocol

# Smaller messages are mostly for one viewer alone, and quicker sent than compressed.
_SMALLEST_COMPRESSED = 32 * 1024
# The messages of several big chunks.
_REMEMBERED_MESSAGES = 32
_MOST_RECEIVED_BYTES = 1024 * 1024
_LEVEL = 4
_COMPRESSED_BIT = 0x40


@lru_cache(maxsize=_REMEMBERED_MESSAGES)
def _deflated_frame(text: str) -> bytes:
    compressor = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
    flushed = compressor.compress(text.encode()) + compressor.flush(zlib.Z_SYNC_FLUSH)
    payload = flushed.removesuffix(b"\0\0\xff\xff")
    message = PreparedMessage(payload, isBinary=False, applyMask=False, doNotCompress=True)
    frame: bytes = message.payloadHybi
    return bytes([frame[0] | _COMPRESSED_BIT]) + frame[1:]


def will_deflate(headers: Iterable[tuple[bytes, bytes]]) -> bool:
    """Whether a handshake with these headers is sure to get compression."""
    offered = b",".join(value for name, value in headers if name == b"sec-websocket-extensions")
    return b"permessage-deflate" in offered and b"server_max_window_bits" not in offered


def deflated_bytes(text: str) -> int:
    """What is sent for this message to a client that gets compression."""
    return len(text) if len(text) < _SMALLEST_COMPRESSED else len(_deflated_frame(text))


class _Protocol(ws_protocol.WebSocketProtocol):  # type: ignore[misc]
    _received_bytes = 0

    @staticmethod
    def perMessageCompressionAccept(offers: list[Any]) -> Any:  # noqa: N802
        for offer in offers:
            # A client that asks for a smaller window could not read what the others are sent.
            if isinstance(offer, PerMessageDeflateOffer) and not offer.request_max_window_bits:
                return PerMessageDeflateOfferAccept(
                    offer,
                    request_no_context_takeover=offer.accept_no_context_takeover,
                    max_message_size=_MOST_RECEIVED_BYTES + 1,
                )
        return None

    def serverSend(self, content: Any, binary: bool = False) -> None:  # noqa: N802
        if self.state != self.STATE_OPEN or not self.websocket_extensions_in_use:
            super().serverSend(content, binary)
        elif binary or len(content) < _SMALLEST_COMPRESSED:
            self.sendMessage(content if binary else content.encode(), binary, doNotCompress=True)
        else:
            self.sendData(_deflated_frame(content))

    def dataReceived(self, data: bytes) -> None:  # noqa: N802
        try:
            super().dataReceived(data)
        except zlib.error:
            self._fail_connection(self.CLOSE_STATUS_CODE_INVALID_PAYLOAD, "This is not deflate.")

    def onMessageBegin(self, is_binary: bool) -> None:  # noqa: N802
        self._received_bytes = 0
        super().onMessageBegin(is_binary)

    def onMessageFrameData(self, payload: bytes) -> None:  # noqa: N802
        # Daphne's own limit counts what was sent, and not what that expands to.
        self._received_bytes += len(payload)
        if self._received_bytes > _MOST_RECEIVED_BYTES:
            self._fail_connection(self.CLOSE_STATUS_CODE_MESSAGE_TOO_BIG, "The message is too big.")
        else:
            super().onMessageFrameData(payload)


def offer_compression() -> None:
    ws_protocol.WebSocketFactory.protocol = _Protocol
