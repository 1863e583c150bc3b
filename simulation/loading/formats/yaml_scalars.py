"""What a YAML scalar means to kubectl.

That is YAML 1.1 as Go reads it. Unlike in PyYAML, `y` is true, `1e3` is a number, and dates
and `1:30` stay strings.
"""

import re
from base64 import b64decode
from functools import lru_cache
from math import isfinite

from simulation.loading.formats.parsed import number

Scalar = str | int | float | bool | None

_WORDS: dict[str, bool | None] = {
    spelling: meaning
    for words, meaning in (("y yes on true", True), ("n no off false", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
} | {"": None}
_OCTAL = re.compile(r"[+-]?0[0-7]{1,20}")
_INTEGER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,18}|0x[0-9a-f]{1,16}|0o[0-7]+|0b[01]+)", re.I)
_FLOAT = re.compile(r"[+-]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][+-]?[0-9]+)?")
_LONGEST_NUMBER = 100
BINARY_TAG = "tag:yaml.org,2002:binary"
_RESOLVED_TAGS = tuple(f"tag:yaml.org,2002:{name}" for name in ("bool", "float", "int", "null"))
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def tagged(tag: str, text: str) -> Scalar:
    """The value of a scalar with a tag, such as `!!binary`. Raises ValueError."""
    if tag == BINARY_TAG:
        data = b64decode(text.replace("\n", "").replace("\r", ""), validate=True)
        # Go replaces each byte that is not UTF-8, where Python would replace a run of them.
        return _UNDECODED_BYTE.sub(
            "\N{REPLACEMENT CHARACTER}", data.decode(errors="surrogateescape")
        )
    return resolve(text) if tag in _RESOLVED_TAGS else text


@lru_cache(maxsize=8192)
def resolve(text: str) -> Scalar:
    """The value of an unquoted scalar. Equal strings come out as one object, to save memory."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "0123456789+-." or len(text) > _LONGEST_NUMBER:
        return text
    digits = text.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        whole = int(digits, 0)
        return whole if abs(whole) < 2**63 else float(whole)
    if _FLOAT.fullmatch(digits) and isfinite(float(digits)):
        return number(float(digits))
    return text
