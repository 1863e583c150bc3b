"""Dotted paths into a manifest. Nothing here changes its argument."""

from typing import Any

Json = dict[str, Any]


def get(document: Any, path: str) -> Any:
    for key in path.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def having(document: Json, path: str, value: object) -> Json:
    key, _, deeper = path.partition(".")
    return document | {key: having(document.get(key, {}), deeper, value) if deeper else value}


def without(document: Json, path: str) -> Json:
    """Also drops the mappings that this leaves empty."""
    key, _, deeper = path.partition(".")
    if deeper and (inner := without(document[key], deeper)):
        return document | {key: inner}
    return {name: value for name, value in document.items() if name != key}


def filled_from(document: Json, rest: Json) -> Json:
    """`document` with whatever only `rest` has."""
    filled = dict(document)
    for key, value in rest.items():
        if isinstance(value, dict) and isinstance(filled.get(key), dict):
            filled[key] = filled_from(filled[key], value)
        else:
            filled.setdefault(key, value)
    return filled
