"""Loaded by schemathesis, whose own reader of YAML replies stops at a second document."""

import schemathesis


@schemathesis.deserializer(
    "text/yaml", "text/x-yaml", "text/vnd.yaml", "application/x-yaml", "application/yaml"
)
def as_text(context: object, response: schemathesis.Response) -> str:
    return response.content.decode()
