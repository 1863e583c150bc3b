"""Typed reading of the environment variables that docs/server.md lists."""

import os

from django.core.exceptions import ImproperlyConfigured
from pydantic import TypeAdapter, ValidationError

from simulation import InvalidInput, Limits
from simulation.loading import limits_from_environment


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def names(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def paths(name: str) -> list[str]:
    return [path for path in text(name).split(os.pathsep) if path]


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number above 0, not {value!r}")
    return int(value)


def flag(name: str) -> bool:
    value = text(name, "false")
    try:
        return TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ImproperlyConfigured(f"{name} must be true or false, not {value!r}") from None


def limits() -> Limits:
    try:
        return limits_from_environment(os.environ)
    except InvalidInput as error:
        raise ImproperlyConfigured(str(error)) from None
