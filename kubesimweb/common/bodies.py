"""Request bodies. Any route takes its fields as JSON or as a form with files."""

from io import BytesIO
from typing import Annotated, Any

import orjson
from django.http import HttpRequest
from ninja.parser import Parser
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from pydantic.json_schema import SkipJsonSchema

from simulation import Source

# Databases refuse a NUL, and no other control character belongs in a name either.
PRINTABLE = r"^[^\x00-\x1f\x7f]*$"
NAME_LENGTH = 200
Name = Annotated[
    str,
    StringConstraints(
        strip_whitespace=True, min_length=1, max_length=NAME_LENGTH, pattern=PRINTABLE
    ),
]
Phrase = Annotated[str, StringConstraints(max_length=2000, pattern=PRINTABLE)]
Id = Annotated[int, Field(ge=1, lt=2**63)]

FORM_WITH_FILES: dict[str, Any] = {
    "requestBody": {
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "description": "The fields of the JSON body, and any number of files.",
                    "properties": {
                        "files": {"type": "array", "items": {"type": "string", "format": "binary"}}
                    },
                    "additionalProperties": True,
                }
            }
        }
    }
}


class Body(BaseModel):
    """A misspelt field is an error, since ignoring it would run something else than was meant."""

    model_config = ConfigDict(extra="forbid")


class FileIn(Body):
    name: Annotated[str, StringConstraints(max_length=1000, pattern=PRINTABLE)]
    # An uploaded file stays bytes: the loader knows the encodings that people save files in.
    text: str | SkipJsonSchema[bytes]


class TextIn(Body):
    manifests: str | None = Field(None, description="YAML or JSON text")
    files: list[FileIn] | None = None

    def sources(self) -> list[Source]:
        texts = [(file.name, file.text) for file in self.files or ()]
        if self.manifests is not None:
            texts.append(("manifests", self.manifests))
        return [
            Source(name, text.encode() if isinstance(text, str) else text) for name, text in texts
        ]


class BodyParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        if request.content_type != "multipart/form-data":
            body: dict[str, Any] = orjson.loads(request.body)
            return body
        fields, uploads = (
            (request.POST, request.FILES)
            if request.method == "POST"
            else request.parse_file_upload(request.META, BytesIO(request.body))
        )
        files = [
            {"name": upload.name, "text": upload.read()}
            for field in uploads
            for upload in uploads.getlist(field)
        ]
        return {**fields.dict(), "files": files} if files else dict(fields.dict())
