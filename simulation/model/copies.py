"""A quicker `dataclasses.replace`, for what is copied once for each job of a run."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def copy_with(original: T, **changes: object) -> T:
    """For a frozen dataclass with slots, whose constructor does nothing but set them."""
    cls: Any = type(original)
    copy: T = _copier(cls, *changes)(original, changes)
    return copy


@cache
def _copier(cls: Any, *changed: str) -> Callable[[Any, dict[str, object]], Any]:
    """Plain assignments are ten times as quick as any loop over the fields. So the function is
    written out, as dataclasses do with theirs, and fills a subclass that is not frozen."""
    thawing = {
        "__slots__": (),
        "__setattr__": object.__setattr__,
        "__delattr__": object.__delattr__,
    }
    scope: dict[str, Any] = {"Thawed": type(cls.__name__, (cls,), thawing), "Frozen": cls}
    lines = [
        "def copy(old, changes):",
        "new = object.__new__(Thawed)",
        *(f"new.{each.name} = old.{each.name}" for each in fields(cls) if each.name not in changed),
        *(f"new.{name} = changes['{name}']" for name in changed),
        "new.__class__ = Frozen",
        "return new",
    ]
    exec("\n    ".join(lines), scope)
    copier: Callable[[Any, dict[str, object]], Any] = scope["copy"]
    return copier
