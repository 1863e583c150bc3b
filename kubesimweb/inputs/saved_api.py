"""The routes that /clusters and /workloads share."""

from datetime import datetime
from typing import Annotated, Any, Literal

from django.db import transaction
from django.http import HttpRequest, StreamingHttpResponse
from ninja import Query, Router, Schema, Status
from pydantic import Field, model_validator

from kubesimweb.accounts.auth import actor
from kubesimweb.accounts.roles import can_edit
from kubesimweb.common.bodies import FORM_WITH_FILES, Name, Phrase, TextIn
from kubesimweb.common.database import off_thread
from kubesimweb.common.replies import (
    ERRORS,
    Paging,
    WaitSeconds,
    download,
    download_spec,
    found,
    wait_until_gone,
)
from kubesimweb.common.status import Cause
from kubesimweb.inputs import reading, saving
from kubesimweb.inputs.models import SavedInput
from kubesimweb.inputs.text import as_a_run_keeps
from simulation.loading import Description
from simulation.loading.redaction.saved_text import Redaction


class SavedIn(TextIn):
    name: Name


class ReplacementIn(SavedIn):
    version: Annotated[str | int | None, Field(alias="resourceVersion")] = None

    @model_validator(mode="before")
    @classmethod
    def _ignore_what_a_read_adds(cls, body: object) -> object:
        """So that a reply can be edited and sent back."""
        if not isinstance(body, dict):
            return body
        read_only = SavedItem.model_fields.keys() - {"name", "resourceVersion"}
        return {field: value for field, value in body.items() if field not in read_only}


class SavedItem(Schema):
    id: int
    name: str
    resourceVersion: str  # noqa: N815
    status: Literal["ready", "parsing", "invalid"]
    problems: list[Cause]
    description: Description | None
    redacted: list[Redaction] = Field(description="The first 500 credentials that were replaced")
    size_bytes: int
    created_at: datetime
    updated_at: datetime


class Saved(SavedItem):
    manifests: str | None = Field(description="Null if it is big: GET its /manifests instead")


class SavedList(Schema):
    items: list[SavedItem]
    count: int


class SavedQuery(Paging):
    search: Phrase = ""


def saved_input_router(kind: type[SavedInput]) -> Router:
    router = Router()
    noun = kind._meta.verbose_name
    rows = kind._default_manager

    def named(verb: str, suffix: str = "") -> dict[str, Any]:
        summary = f"{verb} {noun}{suffix}"
        return {"operation_id": summary.replace(" ", "_"), "summary": summary.capitalize()}

    @router.get("", response={200: SavedList, **ERRORS}, **named("list", "s"))
    def list_all(request: HttpRequest, query: Query[SavedQuery]) -> dict[str, Any]:
        matching = rows.filter(name__icontains=query.search)
        return {"items": [_item(saved) for saved in query.cut(matching)], "count": matching.count()}

    @router.post(
        "",
        response={201: Saved, 202: Saved, **ERRORS},
        openapi_extra=FORM_WITH_FILES,
        **named("create"),
    )
    def create(request: HttpRequest, body: SavedIn) -> Status[dict[str, Any]]:
        """Big files answer 202 with the status `parsing`, which becomes `ready` or `invalid`."""
        saved = saving.create_input(kind, name=body.name, sources=body.sources())
        return Status(201 if saved.status == saved.Status.READY else 202, _whole(request, saved))

    @router.get("/{int:id}", response={200: Saved, **ERRORS}, **named("read"))
    async def read(request: HttpRequest, id: int, wait: WaitSeconds = 0) -> dict[str, Any]:
        await wait_until_gone(rows.filter(pk=id, status=kind.Status.PARSING), wait)
        return await off_thread(lambda: _whole(request, found(rows.all(), id)))

    @router.put(
        "/{int:id}",
        response={200: Saved, 202: Saved, **ERRORS},
        openapi_extra=FORM_WITH_FILES,
        **named("replace"),
    )
    def replace(request: HttpRequest, id: int, body: ReplacementIn) -> Status[dict[str, Any]]:
        """With a `resourceVersion` that is no longer the current one, this answers 409."""
        version = None if body.version is None else str(body.version)
        saved = saving.replace_input(
            kind, id, name=body.name, sources=body.sources(), version=version
        )
        return Status(200 if saved.status == saved.Status.READY else 202, _whole(request, saved))

    @router.delete("/{int:id}", response={204: None, **ERRORS}, **named("delete"))
    def delete(request: HttpRequest, id: int) -> Status[None]:
        """Its runs stay, since each has its own copy of the input."""
        with transaction.atomic():
            saving.lock_version(kind, id, None).delete()
        return Status(204, None)

    @router.get(
        "/{int:id}/manifests",
        response={200: None, **ERRORS},
        openapi_extra=download_spec("text/plain"),
        **named("download"),
    )
    def download_text(request: HttpRequest, id: int) -> StreamingHttpResponse:
        saved = found(rows.all(), id)
        filename = saved.name if "." in saved.name else f"{saved.name}.yaml"
        return download(
            _text(request, saved), filename=filename, content_type="text/plain; charset=utf-8"
        )

    return router


def _item(saved: SavedInput) -> dict[str, Any]:
    fields = {name: getattr(saved, name, None) for name in SavedItem.model_fields}
    return fields | {"resourceVersion": str(saved.version)}


def _whole(request: HttpRequest, saved: SavedInput) -> dict[str, Any]:
    has_content = saved.description is not None or saved.status == saved.Status.READY
    shown = has_content and reading.is_small(saved.size_bytes)
    return _item(saved) | {"manifests": _text(request, saved).decode() if shown else None}


def _text(request: HttpRequest, saved: SavedInput) -> bytes:
    source = saved.source()
    return source.data if can_edit(actor(request)) else as_a_run_keeps(source)
