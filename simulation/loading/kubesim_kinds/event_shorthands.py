"""Rewrites an event's shorthands, such as kubectl's `a=b old-`, in their full form."""

from typing import Any

from simulation.model.objects import Json

_TAINT_FIELDS = ("key", "value", "effect")
_PATCHED_FIELDS = ("metadata", "spec")


def normalize_event(event: Any) -> Any:
    if not isinstance(event, dict):
        return event
    # Nulls mean something deeper in an event: they remove a label or a patched field.
    normalized = {key: value for key, value in event.items() if value is not None}
    if "patch" in normalized:
        _normalize_patch(normalized)
    elif "taint" in normalized:
        _normalize_taint(normalized)
    elif "label" in normalized:
        _normalize_label(normalized)
    return normalized


def _take(event: Json, keys: tuple[str, ...]) -> Json:
    return {key: event.pop(key) for key in keys if key in event}


def _normalize_patch(event: Json) -> None:
    if "with" not in event and (patch := _take(event, _PATCHED_FIELDS)):
        event["with"] = patch


def _normalize_taint(event: Json) -> None:
    if "taints" not in event and "key" in event:
        event["taints"] = [_take(event, _TAINT_FIELDS)]
    elif isinstance(taints := event.get("taints"), str):
        event["taints"] = taints.split()
    elif isinstance(taints, dict):
        event["taints"] = [taints]


def _normalize_label(event: Json) -> None:
    labels = event.get("labels")
    if labels is None and isinstance(event.get("key"), str) and "value" in event:
        event["labels"] = {event.pop("key"): event.pop("value")}
        return
    words = labels.replace(",", " ").split() if isinstance(labels, str) else labels
    if isinstance(words, list) and all(map(_is_label_change, words)):
        parts = (word.partition("=") for word in words)
        event["labels"] = dict(
            (key, value) if equals else (key[:-1], None) for key, equals, value in parts
        )


def _is_label_change(word: Any) -> bool:
    """As kubectl label takes it: key=value, or key- to remove."""
    return isinstance(word, str) and ("=" in word or word.endswith("-"))
