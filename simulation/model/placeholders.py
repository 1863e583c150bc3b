"""What a run keeps in the place of a value that may be a password.

Equal values get equal placeholders, so a changed password still causes a rollout.

A plain placeholder is a short hash. It needs no key, so a snapshot can be compared with manifests
on any machine. A server turns it into a keyed one before it stores it, so that nobody who reads
it there can test guesses against it.
"""

import hashlib
import hmac
import re

import orjson

# Few enough that countless values share each hash, and enough that a change is missed only once
# in four thousand million.
_PLAIN_DIGITS = 8
_KEY_ID_DIGITS = 4
_KEYED_DIGITS = 12

_PLAIN = re.compile(rb"<redacted:[0-9a-f]{%d}>" % _PLAIN_DIGITS)
_ANY_TEXT = re.compile(r"<redacted:(?:[0-9a-f]+-)?[0-9a-f]+>")
_KEY_ID = re.compile(rb"<redacted:([0-9a-f]+-|)[0-9a-f]+>")
_ANY = re.compile(_ANY_TEXT.pattern.encode())


def placeholder(value: str) -> str:
    digest = hashlib.sha256(b"kubesim placeholder\0" + value.encode(errors="replace")).hexdigest()
    return f"<redacted:{digest[:_PLAIN_DIGITS]}>"


def has_placeholder(text: str) -> bool:
    return "<redacted:" in text and bool(_ANY_TEXT.search(text))


def is_only_placeholders(text: str) -> bool:
    return not _ANY_TEXT.sub("", text)


def as_placeholders(text: str) -> str:
    """Nothing but placeholders: one for the text around those that it has, and then those."""
    if is_only_placeholders(text):
        return text
    return "".join([placeholder(_ANY_TEXT.sub("<redacted>", text)), *_ANY_TEXT.findall(text)])


def with_key(text: bytes, key: bytes) -> bytes:
    """The text with its plain placeholders made into keyed ones."""

    def keyed(plain: re.Match[bytes]) -> bytes:
        key_id, digest = (hmac.digest(key, each, "sha256").hex() for each in (b"", plain[0]))
        return f"<redacted:{key_id[:_KEY_ID_DIGITS]}-{digest[:_KEYED_DIGITS]}>".encode()

    return _PLAIN.sub(keyed, text)


def keys_of(manifest: object) -> set[bytes]:
    """Tells apart the keys of a manifest's placeholders. That of a plain one is empty."""
    return set(_KEY_ID.findall(orjson.dumps(manifest)))


def without_hashes(text: bytes) -> bytes:
    """What is the same under every key."""
    return _ANY.sub(b"<redacted>", text)
