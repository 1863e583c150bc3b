"""The server's way into the loader, under the limits that its settings give."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings

from simulation import Scenario, Source, loading


def load(sources: Sequence[Source | list[Any]], **options: Any) -> Scenario:
    """`options` are those of `simulation.load`."""
    return loading.load(*sources, limits=settings.KUBESIM_LIMITS, **options)


def documents(sources: Sequence[Source | list[Any]]) -> list[dict[str, Any]]:
    return loading.documents(*sources, limits=settings.KUBESIM_LIMITS)


def redact(source: Source) -> str:
    return loading.redact(source, settings.KUBESIM_LIMITS)


def size_of(sources: Sequence[Source]) -> int:
    return sum(len(source.data) for source in sources)


def is_small(size_bytes: int) -> bool:
    """Whether a web process may parse this much itself. YAML takes about 0.5 s a megabyte."""
    return size_bytes <= settings.KUBESIM_INLINE_INPUT_BYTES
