import asyncio
import zlib
from collections.abc import AsyncIterable, AsyncIterator
from http import HTTPStatus

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from django.utils.deprecation import MiddlewareMixin

from kubesimweb.common.errors import too_large
from kubesimweb.common.status import status_response


def is_api(request: HttpRequest) -> bool:
    """For programs: it takes a token, and its errors are a `Status`."""
    return request.path_info.startswith("/api/") or request.path_info in ("/readyz", "/metrics")


class StatusMiddleware(MiddlewareMixin):
    """Makes a `Status` of the errors that Django answers before or after a route runs."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        length = request.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > settings.KUBESIM_LIMITS.input_bytes:
            return too_large()
        return None

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        code = response.status_code
        if code < 400 or not is_api(request) or response.get("Content-Type") == "application/json":
            return response
        status = status_response(code, f"{HTTPStatus(code).description}.")
        if "Allow" in response:
            status["Allow"] = response["Allow"]
        return status


class ReleaseConnectionMiddleware(MiddlewareMixin):
    """Django would keep a pool's connection until the client has read the whole reply."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        if getattr(connection, "pool", None):
            connection.close()
        return response


class RemoteGZipMiddleware(GZipMiddleware):
    """On loopback, compressing a reply takes longer than sending it whole."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        is_local = request.META.get("REMOTE_ADDR") in ("127.0.0.1", "::1")
        if is_local or response.status_code != 200:
            return response
        if not isinstance(response, StreamingHttpResponse) or "Content-Encoding" in response:
            return super().process_response(request, response)
        pieces = response.streaming_content
        super().process_response(request, response)
        if "Content-Encoding" in response and isinstance(pieces, AsyncIterable):
            response.streaming_content = _gzipped(pieces)
        return response


async def _gzipped(pieces: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """One gzip member. Django 5.2 makes one of each piece, and most clients read only the first."""
    compressor = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    async for piece in pieces:
        if compressed := await asyncio.to_thread(compressor.compress, piece):
            yield compressed
    yield compressor.flush()
