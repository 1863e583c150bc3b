"""What the routes' replies have in common."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import Annotated, Any, TypeVar

import orjson
import zstandard
from asgiref.sync import sync_to_async
from django.db.models import Model, QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Schema
from pydantic import BeforeValidator, Field

from kubesimweb.common.database import off_thread
from kubesimweb.common.status import REASONS, Refusal, Status
from simulation.model.times import SECOND_MS, parse_duration

M = TypeVar("M", bound=Model)

ERRORS: dict[Any, Any] = {frozenset(REASONS): Status}
_POLL_SECONDS = 0.1
_BATCH_BYTES = 256 * 1024

WaitSeconds = Annotated[
    float,
    Field(ge=0, le=3600, description="Wait this long for it to finish"),
    BeforeValidator(lambda duration: parse_duration(duration) / SECOND_MS),
]


class Paging(Schema):
    limit: int = Field(100, ge=0, le=5000)
    offset: int = Field(0, ge=0, lt=2**31)

    def cut(self, rows: QuerySet[M]) -> list[M]:
        return list(rows[self.offset : self.offset + self.limit])


def found(rows: QuerySet[M], pk: int) -> M:
    row = rows.filter(pk=pk).first()
    if row is None:
        raise Refusal(404, f"There is no {rows.model._meta.verbose_name} {pk}.")
    return row


async def wait_until_gone(unfinished: QuerySet[Any], seconds: float) -> None:
    """Returns once the query finds nothing, holding no database connection in between."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and await off_thread(unfinished.exists):
        await asyncio.sleep(_POLL_SECONDS)


def plain_json(data: object) -> HttpResponse:
    """For results, which are large and already have their schema's shape: no second validation."""
    content = orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)
    return HttpResponse(content, content_type="application/json")


def download(
    content: bytes | Iterable[bytes], *, filename: str, content_type: str
) -> StreamingHttpResponse:
    """Pieces are made as the client takes them, and must not need the database."""
    if isinstance(content, bytes):
        # A file that is made whole waits compressed, since a slow client may take minutes.
        content = zstandard.ZstdDecompressor().read_to_iter(zstandard.compress(content, 1))
    remaining = iter(content)

    def next_batch() -> bytes:
        batch = bytearray()
        for piece in remaining:
            batch += piece
            if len(batch) >= _BATCH_BYTES:
                break
        return bytes(batch)

    async def batches() -> AsyncIterator[bytes]:
        while batch := await sync_to_async(next_batch)():
            yield batch

    disposition = content_disposition_header(as_attachment=True, filename=filename)
    return StreamingHttpResponse(
        batches(), content_type=content_type, headers={"Content-Disposition": disposition}
    )


def download_spec(*content_types: str) -> dict[str, Any]:
    content = {kind: {"schema": {"type": "string"}} for kind in content_types}
    return {"responses": {200: {"description": "A file", "content": content}}}
