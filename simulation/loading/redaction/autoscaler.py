"""Keeps those flags of a cluster autoscaler that a run follows, and nothing else of its command."""

from collections.abc import Callable, Iterator

from simulation.loading.redaction.detection import without_inner_credentials
from simulation.model.autoscaler_flags import PROGRAM, flag_name, is_readable, takes_next_word
from simulation.model.placeholders import has_placeholder, is_only_placeholders


def with_only_flags(previous: str, text: str, hide: Callable[[str], str]) -> str:
    """For one item of `command` or `args`, which may be a whole line for a shell.

    `previous` is the item before it. Whatever is dropped leaves a placeholder for the whole item.
    """
    if takes_next_word(previous):
        return text if _is_kept(flag_name(previous) or "", text) else hide(text)
    words = text.split()
    kept = list(_flags_among(words))
    if PROGRAM.fullmatch(text) or kept == [
        each for each in words if not is_only_placeholders(each)
    ]:
        return text
    return " ".join([hide(text), *kept])


def _flags_among(words: list[str]) -> Iterator[str]:
    """A flag whose value is not understood is left with `?`, so that a run can say so."""
    remaining = iter(words)
    for word in remaining:
        if name := flag_name(word):
            flag, equals, value = word.partition("=")
            if not equals and takes_next_word(word) and (value := next(remaining, "")):
                equals = "="
            value = value.strip("\"';")
            yield f"{flag}={value if _is_kept(name, value) else '?'}" if equals else flag


def _is_kept(name: str, value: str) -> bool:
    return is_readable(name, value) and not has_placeholder(without_inner_credentials(value))
